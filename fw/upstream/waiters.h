/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Attempts that found no connection wait in turn, for one server or for any of the group. The
 * loop on which a connection comes free takes the first. All of it needs the group's lock,
 * which only gale_waiters_join() takes itself.
 */
#ifndef GALE_UPSTREAM_WAITERS_H
#define GALE_UPSTREAM_WAITERS_H

#include "fw/upstream/server.h"

void gale_waiters_init(struct gale_waiters *waiters);
/* attempt->server is the scheduler's choice. */
void gale_waiters_join(struct gale_attempt *attempt);
void gale_waiters_leave(struct gale_attempt *attempt);
/* The attempt that the server should take next, or NULL. */
struct gale_attempt *gale_waiters_first(struct gale_server *server);
/* How many new connections would carry all that waits for the server. */
u32 gale_waiters_need(struct gale_server *server);
/* Looks for a server that can do something for the group's waiters. */
void gale_waiters_offer(struct gale_group *group, u64 now);

#endif
