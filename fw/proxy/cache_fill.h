/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fetch for the cache. It runs as an exchange of its own on the loop of the request that began
 * it, and outlives that request. Followers on any loop read what it has so far.
 */
#ifndef GALE_PROXY_CACHE_FILL_H
#define GALE_PROXY_CACHE_FILL_H

#include "fw/cache/claims.h"
#include "fw/proxy/cache_ticket.h"

struct gale_news {
	struct gale_object *object; /* lasts as long as the fill */
	u64 length; /* of the body so far */
	u64 answered_at;
	u16 status; /* of the server's response, or 0 */
	u8 failure;
	bool is_over;
	bool is_private; /* the object is for the leader alone */
};

/* What a miss asks for. */
struct gale_order {
	const struct gale_query *query;
	struct gale_object *stale; /* pinned; the fill revalidates it */
	const struct gale_object *seen; /* what the look-up found, usable or not */
	u32 variant;
	bool open; /* it may share a fill with others */
	bool is_noted; /* the shelf knows that the last response could not be stored */
};

enum gale_fill_result {
	GALE_FILL_FOLLOWED,
	GALE_FILL_OVERTAKEN, /* a response was stored since the look-up */
	GALE_FILL_REFUSED,
};

/* Joins a fill, or begins one. Without a ticket nobody waits for it. */
enum gale_fill_result gale_fill_order(struct gale_exchange *exchange, struct gale_ticket *ticket,
				      const struct gale_order *order);
/* The follower's task is woken when there is more. */
void gale_fill_read_news(struct gale_follower *follower, u64 position, struct gale_news *news);
void gale_fill_leave(struct gale_ticket *ticket);
/* Has all of them end, once no client is left. It sleeps. */
void gale_fills_abort(void);

#endif
