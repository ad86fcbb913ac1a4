// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/cache.h"
#include "fw/net/budget.h"
#include "fw/proxy/cache_filler.h"

/* It bounds the time of a wake-up. Those who come later share another fill. */
#define MOST_FOLLOWERS 8192

static void follow(struct gale_fill *fill, struct gale_exchange *exchange,
		   struct gale_ticket *ticket, bool leads)
{
	ticket->follower = (struct gale_follower){ fill, .task = &exchange->client->conn.task };
	ticket->leads = leads;
	if (leads) {
		fill->leader = exchange;
		fill->was_led = true;
	}
	refcount_inc(&fill->users);
	spin_lock(&fill->lock);
	list_add_tail(&ticket->follower.link, &fill->followers);
	if (++fill->follower_count == MOST_FOLLOWERS)
		fill->claim.open = false;
	spin_unlock(&fill->lock);
}

static bool is_overtaken(const struct gale_order *order, u64 now)
{
	const struct gale_query *query = order->query;
	struct gale_finding finding;

	gale_shelf_find(query->shelf, &query->key, query->parcel->head, now, &finding);
	return finding.object != order->seen;
}

static enum gale_fill_result order_locked(struct gale_exchange *exchange,
					  struct gale_ticket *ticket,
					  const struct gale_order *order)
{
	struct gale_cache_claim like = { .key = order->query->key,
					 .shelf = order->query->shelf,
					 .variant = order->variant,
					 .open = order->open };
	struct gale_cache_claim *claim = like.open ? gale_claims_find(&like) : NULL;
	struct gale_fill *fill;

	if (claim) {
		fill = container_of(claim, struct gale_fill, claim);
	} else {
		if (like.open && is_overtaken(order, gale_exchange_loop(exchange)->now))
			return GALE_FILL_OVERTAKEN;
		fill = gale_pressure() ? NULL : gale_fill_new(exchange, order);
		if (!fill)
			return GALE_FILL_REFUSED;
		like.key = fill->fetch.key;
		fill->claim = like;
		gale_claims_add(&fill->claim);
	}
	if (ticket)
		follow(fill, exchange, ticket, !claim);
	return GALE_FILL_FOLLOWED;
}

enum gale_fill_result gale_fill_order(struct gale_exchange *exchange, struct gale_ticket *ticket,
				      const struct gale_order *order)
{
	spinlock_t *lock = gale_claims_lock(&order->query->key);
	enum gale_fill_result result;

	spin_lock(lock);
	result = order_locked(exchange, ticket, order);
	spin_unlock(lock);
	return result;
}

void gale_fill_read_news(struct gale_follower *follower, u64 position, struct gale_news *news)
{
	struct gale_fill *fill = follower->fill;

	spin_lock(&fill->lock);
	if (fill->is_relaying && position != follower->position)
		gale_task_wake(gale_fill_task(fill));
	follower->position = position;
	follower->listens = true;
	*news = fill->news;
	spin_unlock(&fill->lock);
}

void gale_fill_leave(struct gale_ticket *ticket)
{
	struct gale_fill *fill = ticket->follower.fill;

	if (ticket->leads)
		fill->leader = NULL;
	spin_lock(&fill->lock);
	list_del(&ticket->follower.link);
	if (!--fill->follower_count || fill->is_relaying)
		gale_task_wake(gale_fill_task(fill));
	spin_unlock(&fill->lock);
	ticket->follower.fill = NULL;
	gale_fill_put(fill);
}

static void abort_one(struct gale_cache_claim *claim, const void *unused)
{
	struct gale_fill *fill = container_of(claim, struct gale_fill, claim);

	WRITE_ONCE(fill->aborted, true);
	gale_task_wake(gale_fill_task(fill));
}

void gale_fills_abort(void)
{
	if (gale_shelves)
		gale_claims_visit(abort_one, NULL);
}
