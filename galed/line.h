/* SPDX-License-Identifier: GPL-2.0 */
/* An entry of the log as one line of printable ASCII, whatever bytes the client has sent. */
#ifndef GALED_LINE_H
#define GALED_LINE_H

#include "fw/log/entry.h"

#define GALED_LONGEST_LINE (6 * GALE_LARGEST_ENTRY + 1024)

/* Both return the end of the line, behind its line feed. */
char *galed_line_combined(char *to, const struct gale_log_entry *entry);
char *galed_line_json(char *to, const struct gale_log_entry *entry);

const u8 *galed_entry_text(const struct gale_log_entry *entry, enum gale_entry_text which);
/* Without a response, that is 499 if the client has left, and 444 if Gale has dropped it. */
u32 galed_entry_status(const struct gale_log_entry *entry);

#endif
