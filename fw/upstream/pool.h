/* SPDX-License-Identifier: GPL-2.0 */
/* The connections to one server that one loop owns. */
#ifndef GALE_UPSTREAM_POOL_H
#define GALE_UPSTREAM_POOL_H

#include "fw/observe/histogram.h"
#include "fw/observe/latency.h"
#include "fw/upstream/server.h"

enum gale_pool_shelf {
	GALE_SHELF_NONE,
	GALE_SHELF_IDLE,
	GALE_SHELF_SHARING, /* busy, with room in its queue */
	GALE_SHELF_STALLED, /* detached, and waiting for its client */
};

struct gale_pool {
	/* Other loops read these to find a connection, or one to close. */
	struct hlist_head idle; /* the last to come free is first, so that spare ones expire */
	struct list_head sharing; /* the last to be given a request is first */
	u64 fresh_until; /* of the first idle one */
	u64 stalled_since; /* of the first stalled one */

	struct gale_server *server;
	struct list_head stalled;
	u32 strays; /* connects for this loop since one last landed on it */
	u64 attracted_at;

	/* Under the group's lock. A kick holds a reference to the server until the task has run. */
	bool kicked, make_room;
	struct gale_task task;

	u64 responses[5];
	struct gale_latency latency;
	struct gale_histogram times;
};

static inline struct gale_pool *gale_pool_of(struct gale_server *server, struct gale_loop *loop)
{
	return per_cpu_ptr(server->pools, loop->cpu);
}

void gale_pool_init(struct gale_pool *pool, struct gale_server *server, struct gale_loop *loop);
/* Returns a connection on which the attempt may go now without jumping a queue, or NULL. */
struct gale_link *gale_pool_take(struct gale_pool *pool, const struct gale_attempt *attempt);
void gale_pool_shelve(struct gale_link *link, enum gale_pool_shelf shelf);
void gale_pool_serve(struct gale_pool *pool);
/* The loop had to use another's connection: dial, in the hope that the new one lands here. */
void gale_pool_attract(struct gale_pool *pool);
/* Needs the group's lock. */
void gale_pool_kick(struct gale_pool *pool);

/* From any loop. What they find may be gone by the time that its own loop looks. */
struct gale_pool *gale_server_find_room(struct gale_server *server,
					const struct gale_attempt *attempt, u64 now);
struct gale_pool *gale_server_find_victim(struct gale_server *server, bool or_stalled);

/* After a connection has been put on a shelf. */
static inline void gale_pool_offer(struct gale_pool *pool)
{
	/* Pairs with gale_waiters_join(). */
	smp_mb();
	if (unlikely(gale_server_has_waiters(pool->server)))
		gale_pool_serve(pool);
}

#endif
