// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/answer.h"
#include "fw/proxy/cache_stage.h"
#include "fw/proxy/dispatch.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/forward.h"
#include "fw/proxy/forwarded.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/scrape.h"
#include "fw/proxy/secure.h"
#include "fw/proxy/sticky.h"

static void describe(struct gale_request *request, struct gale_exchange *exchange,
		     const struct gale_head *head)
{
	const struct gale_config *config = exchange->generation->config;
	struct gale_client *client = exchange->client;

	request->head = head;
	request->listener = client->listener;
	request->mark = client->mark;
	request->https = gale_forwarded_https(client, config, head);
	gale_forwarded_client(client, config, head, &request->client);
	if (config->uses_request_id)
		gale_story_identify(&exchange->story, request->id);
}

static enum gale_reason run_stages(struct gale_exchange *exchange, const struct gale_parcel *parcel,
				   u8 *scratch)
{
	struct gale_request request gale_uninitialized;
	struct gale_route route;
	enum gale_reason reason;

	describe(&request, exchange, parcel->head);
	reason = gale_route(exchange->generation->config, &request, scratch, &route);
	exchange->site = route.site;
	trace_gale_route(exchange, route.site->vhost);
	if (route.site->response_rules.count && !gale_edits_prepare_response(exchange, &request))
		return GALE_NO_MEMORY;
	if (unlikely(exchange->generation->config->tls.verifies_clients) && !reason) {
		reason = gale_secure_admit(exchange->client, &route);
		gale_secure_mark(parcel->head);
	}
	if (exchange->generation->config->protection.guards || READ_ONCE(gale_blocking))
		reason = gale_guard_request(exchange, &request) ?: reason;
	if (!reason && route.site->sticky)
		reason = gale_sticky_request(exchange, &request);
	if (reason || exchange->done)
		return reason;
	if (route.reply && route.reply->is_metrics)
		return gale_scrape_open(exchange);
	if (route.reply)
		return gale_answer_prepare(exchange, route.reply, &request) ? GALE_OK :
									      GALE_NO_MEMORY;
	if (exchange->generation->config->cache.is_a_stage)
		return gale_cache_open(exchange, parcel, &request, &route);
	return gale_forward_open(exchange, parcel, &request, &route) ? GALE_OK : GALE_NO_MEMORY;
}

static gale_flat noinline enum gale_reason dispatch_by_rules(struct gale_exchange *exchange,
							     const struct gale_parcel *parcel)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	size_t size = GALE_ROUTE_SCRATCH(parcel->head->target.length);
	enum gale_reason reason;
	u8 *scratch = loop->scratch;

	if (unlikely(size > sizeof(loop->scratch)))
		scratch = gale_store_alloc(&loop->store, size, GALE_FAULT_LINES);
	if (!scratch)
		return GALE_NO_MEMORY;
	reason = run_stages(exchange, parcel, scratch);
	if (unlikely(scratch != loop->scratch))
		gale_store_free(&loop->store, scratch, size);
	return reason;
}

void gale_dispatch(struct gale_exchange *exchange, const struct gale_parcel *parcel)
{
	static const struct gale_route unchanged;
	enum gale_reason reason = GALE_OK;

	gale_client_listener(exchange->client, exchange->generation);
	if (!exchange->generation->is_plain || READ_ONCE(gale_blocking))
		reason = dispatch_by_rules(exchange, parcel);
	else if (!gale_forward_open(exchange, parcel, NULL, &unchanged))
		reason = GALE_NO_MEMORY;
	if (unlikely(reason))
		gale_exchange_give_up(exchange, reason);
}
