/* SPDX-License-Identifier: GPL-2.0 */
/* Each loop's list of its clients, which is walked to stop serving and to shed load. */
#ifndef GALE_PROXY_ROSTER_H
#define GALE_PROXY_ROSTER_H

#include "fw/proxy/client.h"

enum gale_service {
	GALE_SERVING,
	GALE_DRAINING, /* each client's next response is its last */
	GALE_STOPPING, /* every client is dropped */
};

extern enum gale_service gale_service_state;

static inline enum gale_service gale_service(void)
{
	return READ_ONCE(gale_service_state);
}

u64 gale_service_since(void);
/* Has every client look at the new state. */
void gale_service_set(enum gale_service state);

void gale_rosters_init(void);
/* Has every loop shed load for as long as memory is short. From any context. */
void gale_rosters_relieve(void);

void gale_roster_add(struct gale_client *client);
void gale_roster_remove(struct gale_client *client);
/* For a client that has lost a stream for hoarding. Its address stays suspect for a while. */
void gale_roster_suspect(const struct gale_client *client);
/*
 * A walk may take many runs of the loop, and meets once each client that stays all that time.
 * It ends with NULL, or when the next one begins.
 */
void gale_roster_begin_walk(struct gale_loop *loop);
struct gale_client *gale_roster_walk(struct gale_loop *loop);
/*
 * Once there is memory for its request, the client is marked as admitted and runs. Returns false
 * if it holds too much to wait, and is gone.
 */
bool gale_roster_hold_back(struct gale_client *client);

#endif
