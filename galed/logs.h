/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parent's side of the access log: it opens the file, and keeps a scribe running for it. While
 * a reload is being decided there may be two logs. The module ends the one that is not wanted.
 */
#ifndef GALED_LOGS_H
#define GALED_LOGS_H

#include "fw/config/config.h"

/*
 * Fills error if the configuration names a new file that cannot be opened. One that is in force
 * already is not refused for that, since its handshakes need galed too.
 */
bool galed_log_start(const struct gale_bundle *bundle, bool is_running,
		     struct gale_config_error *error);
/* Has the next tending open each file anew. */
void galed_logs_reopen(void);
/* Starts the scribes that are due. True if some file is still to be opened. */
bool galed_logs_tend(void);
/* The scribes write what is left, and end. */
void galed_logs_stop(void);

#endif
