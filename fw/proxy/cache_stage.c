// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/cache.h"
#include "fw/cache/conditions.h"
#include "fw/cache/memory.h"
#include "fw/observe/counters.h"
#include "fw/proxy/cache_fetch.h"
#include "fw/proxy/cache_fill.h"
#include "fw/proxy/cache_purge.h"
#include "fw/proxy/cache_send.h"
#include "fw/proxy/cache_stage.h"

/* The first fill may bring another variant, and so show what the response varies by. */
#define MOST_WAITS 2

static noinline enum gale_reason forward(struct gale_exchange *exchange,
					 const struct gale_query *query,
					 enum gale_cache_verdict verdict)
{
	bool opened = gale_cache_label(exchange, verdict, -1) &&
		      gale_forward_open(exchange, query->parcel, query->request, query->route);

	gale_ticket_free(exchange);
	exchange->cache.state = GALE_CACHE_UNUSED;
	exchange->polls = false;
	return opened ? GALE_OK : GALE_NO_MEMORY;
}

/* Takes the pin. */
static __always_inline void choose(struct gale_exchange *exchange, const struct gale_query *query,
				   const struct gale_object *object, int pin,
				   enum gale_cache_verdict verdict)
{
	struct gale_cache_use *use = &exchange->cache;

	use->state = GALE_CACHE_FOUND;
	use->verdict = verdict;
	use->object = object;
	use->pin = pin;
	use->cut = (struct gale_cut){ .end = object->length };
	if (unlikely(query->wishes.flags & (GALE_WISH_CONDITIONAL | GALE_WISH_RANGE)))
		use->cut = gale_conditions_apply(query->parcel->head, gale_object_lines(object),
						 object->status, object->length);
	exchange->polls = true;
	exchange->deadline = GALE_NEVER;
	exchange->owed = 0;
}

static struct gale_order order_for(const struct gale_query *query,
				   const struct gale_finding *finding)
{
	const struct gale_object *model = finding->object ?: finding->sibling;
	const struct gale_control *asked = &query->wishes.control;
	struct gale_order order = { query, .seen = finding->object, .is_noted = finding->passes };

	if (finding->object && gale_policy_shares(&finding->object->terms, query->wishes.flags))
		order.stale = finding->object;
	if (model)
		order.variant =
			gale_selector_digest(gale_object_selector(model), query->parcel->head);
	/* Nobody waits for a response that is unlikely to serve them. */
	order.open =
		!finding->passes && !gale_control_has(asked, NO_CACHE) &&
		!(gale_control_has(asked, MAX_AGE) && !asked->seconds[GALE_CC_MAX_AGE]) &&
		(order.stale ? order.stale->terms.lifetime :
			       !finding->object && !(query->wishes.flags & GALE_WISH_AUTHORIZED));
	return order;
}

/* A fill asks for a whole body, which is a waste if that is not wanted and may not be stored. */
static bool is_worth_a_fill(const struct gale_order *order)
{
	u32 wishes = order->query->wishes.flags;

	if (order->query->parcel->head->method != GALE_METHOD_GET)
		return false;
	return order->stale ||
	       !(wishes & GALE_WISH_RANGE || (wishes & GALE_WISH_CONDITIONAL && !order->open));
}

static enum gale_fill_result await_fill(struct gale_exchange *exchange,
					const struct gale_order *order)
{
	struct gale_ticket *ticket = gale_ticket_of(exchange, order->query);
	enum gale_fill_result result;

	if (!ticket || ticket->waits++ == MOST_WAITS)
		return GALE_FILL_REFUSED;
	result = gale_fill_order(exchange, ticket, order);
	if (result != GALE_FILL_FOLLOWED)
		return result;
	ticket->stale = gale_object_get(order->stale);
	ticket->since = gale_exchange_loop(exchange)->now;
	exchange->cache.state = GALE_CACHE_WAITING;
	exchange->polls = true;
	exchange->deadline = GALE_NEVER;
	exchange->owed = 0;
	return result;
}

static noinline void revalidate_meanwhile(struct gale_exchange *exchange,
					  const struct gale_query *query,
					  const struct gale_finding *finding)
{
	struct gale_order order = order_for(query, finding);

	order.open = true;
	if (query->parcel->head->method == GALE_METHOD_GET)
		gale_fill_order(exchange, NULL, &order);
}

static __always_inline bool try_hit(struct gale_exchange *exchange, const struct gale_query *query,
				    struct gale_finding *finding, int pin)
{
	s64 now = gale_exchange_loop(exchange)->now;
	enum gale_usability usability;
	struct gale_object *object;

	gale_shelf_find(query->shelf, &query->key, query->parcel->head, now, finding);
	object = finding->object;
	if (!object || !gale_policy_shares(&object->terms, query->wishes.flags))
		return false;
	gale_item_touch(&object->item);
	usability = gale_policy_usability(&object->terms, &query->wishes.control, now);
	if (usability == GALE_UNUSABLE)
		return false;
	if (unlikely(usability == GALE_USABLE_MEANWHILE))
		revalidate_meanwhile(exchange, query, finding);
	gale_count(GALE_COUNT_CACHE_HITS);
	choose(exchange, query, object, pin,
	       now < gale_terms_expiry(&object->terms) ? GALE_VERDICT_HIT : GALE_VERDICT_STALE_HIT);
	return true;
}

/* Takes the pin. sibling is a variant that is not on the shelf yet, or NULL. */
static noinline enum gale_reason miss(struct gale_exchange *exchange,
				      const struct gale_query *query, struct gale_finding *finding,
				      int pin, struct gale_object *sibling)
{
	bool may_ask = !gale_control_has(&query->wishes.control, ONLY_IF_CACHED);
	enum gale_fill_result result;

	do {
		struct gale_order order;

		finding->sibling = finding->sibling ?: sibling;
		order = order_for(query, finding);
		result = may_ask && is_worth_a_fill(&order) ? await_fill(exchange, &order) :
							      GALE_FILL_REFUSED;
		if (result == GALE_FILL_OVERTAKEN && try_hit(exchange, query, finding, pin))
			return GALE_OK;
	} while (result == GALE_FILL_OVERTAKEN);
	gale_cache_unpin(pin);
	gale_count_add(GALE_COUNT_CACHE_MISSES, !sibling);
	if (result == GALE_FILL_FOLLOWED)
		return GALE_OK;
	return may_ask ? forward(exchange, query, GALE_VERDICT_MISS) : GALE_NOT_CACHED;
}

static bool is_purge(const struct gale_config *config, const struct gale_head *head)
{
	return config->cache.purges && head->method_name.length == strlen("PURGE") &&
	       !memcmp(head->data + head->method_name.offset, "PURGE", strlen("PURGE"));
}

static noinline enum gale_reason open_uncached(struct gale_exchange *exchange,
					       const struct gale_query *query)
{
	const struct gale_config *config = exchange->generation->config;
	const struct gale_head *head = query->parcel->head;
	bool is_on = exchange->site->cache.scope;

	if (is_purge(config, head))
		return gale_purge_open(exchange, query);
	if (is_on && !gale_cache_label(exchange,
				       head->method > GALE_METHOD_HEAD ? GALE_VERDICT_METHOD :
									 GALE_VERDICT_BYPASS,
				       -1))
		return GALE_NO_MEMORY;
	if (!gale_method_is_safe(head->method) && config->cache.scopes && head->host.length)
		return gale_watch_open(exchange, query);
	return gale_forward_open(exchange, query->parcel, query->request, query->route) ?
		       GALE_OK :
		       GALE_NO_MEMORY;
}

/* A server that has logged a connection in answers by who that is, and no field shows it. */
static __always_inline bool is_cacheable(const struct gale_exchange *exchange,
					 const struct gale_head *head,
					 const struct gale_route *route)
{
	const struct gale_cache_rules *rules = &exchange->site->cache;
	const struct gale_attempt *kept = exchange->client->kept;

	return rules->scope && head->method <= GALE_METHOD_HEAD && !head->framing &&
	       !(head->flags & (GALE_HEAD_UPGRADE | GALE_HEAD_BOUND_AUTH)) &&
	       !(kept && kept->flags & GALE_ATTEMPT_LOGIN) && !route->is_uncached &&
	       head->host.length && head->target.length && head->data[head->target.offset] == '/' &&
	       head->host.length + head->target.length <= GALE_LONGEST_URL &&
	       (!rules->paths || gale_cache_rules_allow(rules, head));
}

enum gale_reason gale_cache_open(struct gale_exchange *exchange, const struct gale_parcel *parcel,
				 const struct gale_request *request, const struct gale_route *route)
{
	const struct gale_cache_rules *rules = &exchange->site->cache;
	struct gale_finding finding gale_uninitialized;
	const struct gale_head *head = parcel->head;
	struct gale_query query = { parcel, request, route, .key.url = gale_url_of(head) };
	int pin;

	exchange->cache.ticket = NULL;
	if (unlikely(!is_cacheable(exchange, head, route)))
		return open_uncached(exchange, &query);
	gale_wishes_read(&query.wishes, head);
	if (unlikely(query.wishes.flags & GALE_WISH_SERVER))
		return open_uncached(exchange, &query);
	query.key.hash = gale_url_hash(&query.key.url);
	query.key.scope = rules->scope->number | request->https;
	query.shelf = gale_shelf_for(rules);
	pin = gale_cache_pin();
	return likely(try_hit(exchange, &query, &finding, pin)) ?
		       GALE_OK :
		       miss(exchange, &query, &finding, pin, NULL);
}

/* The pin keeps the sibling when the fill is gone. */
static enum gale_reason seek_own_variant(struct gale_exchange *exchange,
					 struct gale_object *sibling)
{
	struct gale_ticket *ticket = exchange->cache.ticket;
	struct gale_finding finding;
	int pin = gale_cache_pin();

	gale_ticket_clear(ticket);
	return try_hit(exchange, &ticket->query, &finding, pin) ?
		       GALE_OK :
		       miss(exchange, &ticket->query, &finding, pin, sibling);
}

static bool serves_follower(const struct gale_ticket *ticket, const struct gale_news *news)
{
	const struct gale_wishes *wishes = &ticket->query.wishes;
	const struct gale_terms *terms = &news->object->terms;

	return !news->is_private && gale_policy_shares(terms, wishes->flags) &&
	       gale_policy_usability(terms, &wishes->control,
				     max(ticket->since, news->answered_at)) != GALE_UNUSABLE;
}

static enum gale_reason take_object(struct gale_exchange *exchange, const struct gale_news *news)
{
	struct gale_ticket *ticket = exchange->cache.ticket;
	enum gale_cache_verdict verdict = GALE_VERDICT_COLLAPSED;

	if (ticket->leads)
		verdict = news->status == 304 ? GALE_VERDICT_REVALIDATED :
			  ticket->stale	      ? GALE_VERDICT_REPLACED :
						GALE_VERDICT_STORED;
	else if (!serves_follower(ticket, news))
		return forward(exchange, &ticket->query, GALE_VERDICT_MISS);
	else if (!gale_selector_matches(gale_object_selector(news->object), ticket->parcel->head))
		return seek_own_variant(exchange, news->object);
	gale_count_add(GALE_COUNT_CACHE_COLLAPSED, !ticket->leads);
	choose(exchange, &ticket->query, news->object, gale_cache_pin(), verdict);
	return GALE_OK;
}

static noinline void follow_fill(struct gale_exchange *exchange)
{
	struct gale_ticket *ticket = exchange->cache.ticket;
	enum gale_reason reason = GALE_OK;
	struct gale_news news;

	gale_fill_read_news(&ticket->follower, 0, &news);
	if (news.object) {
		reason = take_object(exchange, &news);
	} else if (!news.is_over) {
		return;
	} else if (gale_stale_covers(exchange, ticket->stale, &ticket->query.wishes, news.status,
				     news.failure)) {
		choose(exchange, &ticket->query, ticket->stale, gale_cache_pin(),
		       GALE_VERDICT_COVERED);
		gale_ticket_clear(ticket);
	} else if (news.failure && (ticket->leads || news.failure != GALE_SESSION_DOWN)) {
		gale_exchange_fail(exchange, news.failure);
	} else {
		reason = forward(exchange, &ticket->query, GALE_VERDICT_MISS);
	}
	if (reason)
		gale_exchange_give_up(exchange, reason);
	else if (exchange->cache.state == GALE_CACHE_WAITING && !exchange->done)
		gale_task_wake(&exchange->client->conn.task);
}

noinline gale_flat void gale_cache_advance(struct gale_exchange *exchange)
{
	struct gale_cache_use *use = &exchange->cache;

	if (unlikely(use->state == GALE_CACHE_WAITING))
		follow_fill(exchange);
	if (likely(use->state == GALE_CACHE_FOUND))
		gale_cache_send_head(exchange);
	if (likely(exchange->done))
		return;
	if (use->state == GALE_CACHE_SENDING)
		gale_cache_send_body(exchange);
	else if (use->state == GALE_CACHE_PURGING)
		gale_purge_advance(exchange);
	else if (use->state != GALE_CACHE_WAITING)
		gale_forward_advance(exchange);
}

noinline void gale_cache_close(struct gale_exchange *exchange)
{
	struct gale_cache_use *use = &exchange->cache;

	if (use->state == GALE_CACHE_FOUND)
		gale_cache_unpin(use->pin);
	else if (use->state == GALE_CACHE_SENDING)
		gale_body_put(use->body);
	else if (use->state == GALE_CACHE_PURGING)
		gale_purge_close(exchange);
	else if (use->state == GALE_CACHE_WATCHING)
		gale_watch_close(exchange);
	gale_ticket_free(exchange);
}
