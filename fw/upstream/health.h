/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a server is up. It is down while any of these causes holds. */
#ifndef GALE_UPSTREAM_HEALTH_H
#define GALE_UPSTREAM_HEALTH_H

#include "fw/upstream/server.h"

enum gale_down {
	GALE_DOWN_CONNECT, /* until a connect succeeds */
	GALE_DOWN_CHECK, /* until enough active checks pass */
	GALE_DOWN_PASSIVE, /* for a time */
};

/* The end of a request: the server's status, or the one that its failure earns. Takes the lock. */
void gale_health_note(struct gale_server *server, u16 status, bool timed_out, u64 now);

/* These need the group's lock, and the caller then tends the server. why is NULL for up. */
void gale_health_set(struct gale_server *server, enum gale_down cause, const char *why, u64 now);
void gale_health_connected(struct gale_server *server, u64 now);
void gale_health_connect_failed(struct gale_server *server, int error, u64 now);
void gale_health_review(struct gale_server *server, u64 now);
/* Why the server is down, or NULL. */
const char *gale_health_cause(const struct gale_server *server);

#endif
