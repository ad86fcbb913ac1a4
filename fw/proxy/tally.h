/* SPDX-License-Identifier: GPL-2.0 */
/* What a vhost has served. A tally is found by its name, and so outlives reloads. */
#ifndef GALE_PROXY_TALLY_H
#define GALE_PROXY_TALLY_H

#include <linux/percpu.h>

#include "fw/observe/histogram.h"

struct gale_tally_counts {
	u64 requests[6]; /* by the class of their status; first those that got none */
	u64 sent;
	struct gale_histogram durations;
};

struct gale_tally {
	struct gale_tally_counts __percpu *counts;
	struct hlist_node named;
	u32 users;
	char name[];
};

/* Both sleep. What no vhost claims has the empty name. */
struct gale_tally *gale_tally_use(const char *name);
void gale_tally_leave(struct gale_tally *tally);

#endif
