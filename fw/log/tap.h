/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tap is one reader's copy of the log: a ring of entries for each loop. Loops write to every
 * open tap and never wait, so a slow reader loses its own entries and nobody else's.
 */
#ifndef GALE_LOG_TAP_H
#define GALE_LOG_TAP_H

#include <linux/list.h>

#include "fw/log/entry.h"

struct gale_loop;
struct gale_tap;

extern struct list_head gale_open_taps;

static inline bool gale_log_is_on(void)
{
	return !list_empty(&gale_open_taps);
}

/* On the loop. A NULL entry counts as lost. */
void gale_log_put(struct gale_loop *loop, const struct gale_log_entry *entry);

/* The rest may sleep. A tap with an id is for a file. memory_limit may be 0 for the default. */
struct gale_tap *gale_tap_new(u64 id, u64 memory_limit);
u64 gale_tap_id(const struct gale_tap *tap);
/* Closes one and opens the other; either may be NULL. A closed tap can still be read to its end. */
void gale_tap_replace(struct gale_tap *old, struct gale_tap *new);
struct gale_tap *gale_tap_get(struct gale_tap *tap);
void gale_tap_put(struct gale_tap *tap);
ssize_t gale_tap_read(struct gale_tap *tap, char __user *to, size_t size, bool waits);
/* No read waits any more. */
void gale_taps_exit(void);

#endif
