/* SPDX-License-Identifier: GPL-2.0 */
/* A request as the cache sees it, and the copy that an exchange keeps while it waits. */
#ifndef GALE_PROXY_CACHE_TICKET_H
#define GALE_PROXY_CACHE_TICKET_H

#include "fw/cache/shelf.h"
#include "fw/proxy/forward.h"

struct gale_query {
	const struct gale_parcel *parcel;
	const struct gale_request *request;
	const struct gale_route *route;
	struct gale_wishes wishes;
	struct gale_key key;
	struct gale_shelf *shelf;
};

struct gale_fill;

/* Someone who reads from a fill. While it does, the fill's lock guards the rest. */
struct gale_follower {
	struct gale_fill *fill; /* or NULL */
	struct list_head link;
	struct gale_task *task;
	u64 position; /* it needs no byte before this */
	bool listens;
};

/* The exchange's loop owns it. The query points to the copies. */
struct gale_ticket {
	struct gale_query query;
	struct gale_parcel *parcel;
	struct gale_request request;
	struct gale_route route;
	struct gale_follower follower;
	struct gale_object *stale; /* referenced, or NULL */
	u64 since;
	u8 waits; /* how many fills it has followed */
	bool leads; /* the fill sent this very request */
	u8 target[]; /* of the route */
};

/* The exchange's own, which is made if it has none. Returns NULL without memory. */
struct gale_ticket *gale_ticket_of(struct gale_exchange *exchange, const struct gale_query *query);
/* Lets go of its fill and its stale object. */
void gale_ticket_clear(struct gale_ticket *ticket);
void gale_ticket_free(struct gale_exchange *exchange);

#endif
