// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/cache.h"
#include "fw/cache/memory.h"
#include "fw/proxy/answer.h"
#include "fw/proxy/cache_purge.h"

#define MOST_SWEEPS 256

/* The purge of a prefix, which takes too long for softirq. */
struct gale_sweep {
	struct work_struct work;
	refcount_t users; /* the work and the exchange */
	bool is_done;
	u64 purged;
	struct gale_url_pattern pattern;
	u8 bytes[];
};

static atomic_t sweeps;

static void sweep_put(struct gale_sweep *sweep)
{
	if (refcount_dec_and_test(&sweep->users))
		gale_cache_free(sweep, sizeof(*sweep) + gale_url_length(&sweep->pattern.url));
}

static void run_sweep(struct work_struct *work)
{
	struct gale_sweep *sweep = container_of(work, struct gale_sweep, work);

	sweep->purged = gale_cache_purge(&sweep->pattern);
	smp_store_release(&sweep->is_done, true);
	sweep_put(sweep);
	atomic_dec(&sweeps);
}

static enum gale_reason begin_sweep(struct gale_exchange *exchange,
				    const struct gale_url_pattern *pattern)
{
	struct gale_sweep *sweep;

	if (atomic_read(&sweeps) >= MOST_SWEEPS)
		return GALE_TOO_MANY_PURGES;
	sweep = gale_cache_alloc(sizeof(*sweep) + gale_url_length(&pattern->url));
	if (!sweep)
		return GALE_NO_MEMORY;
	*sweep = (struct gale_sweep){ .users = REFCOUNT_INIT(2), .pattern.is_prefix = true };
	sweep->pattern.url = gale_url_copy(sweep->bytes, &pattern->url);
	INIT_WORK(&sweep->work, run_sweep);
	atomic_inc(&sweeps);
	queue_work(gale_cache_worker, &sweep->work);
	exchange->cache.state = GALE_CACHE_PURGING;
	exchange->cache.sweep = sweep;
	exchange->polls = true;
	return GALE_OK;
}

static enum gale_reason report(struct gale_exchange *exchange, u64 purged)
{
	char text[32];
	struct gale_page page = { "text/plain", text, sprintf(text, "purged %llu\n", purged) };
	struct gale_reply reply = { .status = purged ? 200 : 404, .page = &page };

	return gale_answer_prepare(exchange, &reply, NULL) ? GALE_OK : GALE_NO_MEMORY;
}

enum gale_reason gale_purge_open(struct gale_exchange *exchange, const struct gale_query *query)
{
	struct gale_url_pattern pattern = gale_url_pattern_of(query->key.url);
	const struct gale_config *config = exchange->generation->config;

	if (!gale_cidr_set_has(&config->cache.purgers, &query->request->client))
		return GALE_PURGE_DENIED;
	if (!gale_text_length(pattern.url.host))
		return GALE_NO_HOST;
	/* A body is not waited for, which only an answer at once can do. */
	if (pattern.is_prefix && query->parcel->head->framing)
		return GALE_PURGE_BODY;
	if (!config->cache.scopes)
		return report(exchange, 0);
	return pattern.is_prefix ? begin_sweep(exchange, &pattern) :
				   report(exchange, gale_cache_purge_url(&pattern.url));
}

void gale_purge_advance(struct gale_exchange *exchange)
{
	struct gale_sweep *sweep = exchange->cache.sweep;

	exchange->deadline = gale_exchange_loop(exchange)->now + GALE_WHEEL_TICK;
	if (smp_load_acquire(&sweep->is_done) && report(exchange, sweep->purged))
		gale_exchange_give_up(exchange, GALE_NO_MEMORY);
}

void gale_purge_close(struct gale_exchange *exchange)
{
	sweep_put(exchange->cache.sweep);
}

/* RFC 9111, section 4.4. */
static void invalidate(const struct gale_url *url, const struct gale_head *response)
{
	static const char *const names[] = { "location", "content-location" };
	struct gale_url other;

	gale_cache_purge_url(url);
	for (u32 i = 0; i < ARRAY_SIZE(names); i++) {
		const struct gale_field *field =
			gale_head_find(response, names[i], strlen(names[i]));

		if (field && gale_url_resolve(&other, url, gale_text_of(response, field->value),
					      gale_cache_scratch()->url))
			gale_cache_purge_url(&other);
	}
}

static void watch(struct gale_consumer *consumer, struct gale_message *message)
{
	struct gale_exchange *exchange = container_of(consumer, struct gale_exchange, consumer);
	const struct gale_head *head = gale_message_final_head(message);

	if (head) {
		if (head->status < 400)
			invalidate(&exchange->cache.ticket->query.key.url, head);
		gale_ticket_free(exchange);
		exchange->cache.state = GALE_CACHE_UNUSED;
		consumer->receive = gale_forward_receive;
	}
	gale_forward_receive(consumer, message);
}

enum gale_reason gale_watch_open(struct gale_exchange *exchange, const struct gale_query *query)
{
	bool watches = gale_ticket_of(exchange, query);

	if (!gale_forward_open(exchange, query->parcel, query->request, query->route)) {
		gale_ticket_free(exchange);
		return GALE_NO_MEMORY;
	}
	/* Without memory to remember the URL, it is purged ahead of the response. */
	if (!watches) {
		gale_cache_purge_url(&query->key.url);
		return GALE_OK;
	}
	exchange->cache.state = GALE_CACHE_WATCHING;
	exchange->consumer.receive = watch;
	return GALE_OK;
}

/* No response came. Unless no server was reached, the request may still have had its effect. */
void gale_watch_close(struct gale_exchange *exchange)
{
	if (exchange->failure != GALE_NO_SERVER && exchange->failure != GALE_WAIT_TIMEOUT &&
	    exchange->request_ended)
		gale_cache_purge_url(&exchange->cache.ticket->query.key.url);
}
