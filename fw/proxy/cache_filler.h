/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a fill: its task takes the server's response, stores it, and publishes the news. */
#ifndef GALE_PROXY_CACHE_FILLER_H
#define GALE_PROXY_CACHE_FILLER_H

#include "fw/proxy/cache_fetch.h"
#include "fw/proxy/cache_fill.h"

struct gale_fill {
	struct gale_cache_claim claim;
	refcount_t users; /* its task and its followers */
	bool aborted;

	/* Its loop's. */
	struct gale_client
		stand_in; /* the exchange's client: the first one's addresses, no socket */
	struct gale_front front;
	struct gale_fetch fetch;
	struct gale_exchange *leader; /* NULL once it has left */
	struct gale_news own; /* as it will be published */
	struct gale_chain pending; /* received, and not yet in the body */
	u64 longest, reserved;
	u64 starved_since;
	bool is_noted, was_led;

	spinlock_t lock; /* for the rest; it comes after that of the claim */
	struct gale_news news;
	struct list_head followers;
	u32 follower_count;
	/* The body will not be stored, so only what some follower has yet to read is kept. */
	bool is_relaying;
};

/* Its task is scheduled. The caller adds its claim. Returns NULL without memory. */
struct gale_fill *gale_fill_new(struct gale_exchange *exchange, const struct gale_order *order);
void gale_fill_put(struct gale_fill *fill);

static inline struct gale_task *gale_fill_task(struct gale_fill *fill)
{
	return &fill->stand_in.conn.task;
}

#endif
