/* SPDX-License-Identifier: GPL-2.0 */
/* One look-up of a name: in the hosts file, or else by A and AAAA queries. */
#ifndef GALED_LOOKUP_H
#define GALED_LOOKUP_H

#include <ares.h>
#include <poll.h>

#include "lib/resolution.h"

#define GALED_LOOKUP_SOCKETS ARES_GETSOCK_MAXNUM

struct galed_lookup;

/* It reads the system's settings anew. Returns NULL if it cannot begin. */
struct galed_lookup *galed_lookup_start(const char *name);
void galed_lookup_free(struct galed_lookup *lookup);

/* Fills in what to poll, and returns how many. */
u32 galed_lookup_watch(struct galed_lookup *lookup, struct pollfd *events);
/* After the poll, or a tenth of a second. */
void galed_lookup_advance(struct galed_lookup *lookup);
bool galed_lookup_is_done(const struct galed_lookup *lookup);

/*
 * What is known now, with the last addresses of a family that has no answer. Returns false while
 * that is nothing new.
 */
bool galed_lookup_result(const struct galed_lookup *lookup, const struct gale_resolution *last,
			 struct gale_resolution *result);
/* Seconds until the name should be looked up again. */
u32 galed_lookup_lifetime(const struct galed_lookup *lookup);

#endif
