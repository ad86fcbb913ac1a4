/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the module's log, many entries at a time. */
#ifndef GALED_BATCH_H
#define GALED_BATCH_H

#include <sys/types.h>

#include "fw/log/entry.h"

#define GALED_BATCH_SIZE (1 << 20)

struct galed_batch {
	u32 count;
	u32 missed; /* entries that the module had no room for, since the last batch */
	const struct gale_log_entry *entries[GALED_BATCH_SIZE / sizeof(struct gale_log_entry)];
	u64 bytes[GALED_BATCH_SIZE / sizeof(u64)];
};

/* Returns a descriptor, or -1 with errno. id is as in struct gale_subscription. */
int galed_log_subscribe(u64 id);
/* Returns what read() does. The entries are in the order in which their requests ended. */
ssize_t galed_batch_read(struct galed_batch *batch, int log);

#endif
