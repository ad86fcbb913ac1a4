// SPDX-License-Identifier: GPL-2.0
#include "fw/http/writer.h"
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/proxy/answer.h"
#include "fw/proxy/cache_stage.h"
#include "fw/proxy/cache_ticket.h"
#include "fw/proxy/dispatch.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/forward.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/http1.h"
#include "fw/proxy/scrape.h"
#include "fw/proxy/secure.h"

static_assert(sizeof(struct gale_exchange) <= GALE_CELL_SIZE);

static void forget_request(struct gale_exchange *exchange)
{
	exchange->whole = false;
	gale_chain_clear(&gale_exchange_loop(exchange)->store, &exchange->request);
}

static noinline void cancel(struct gale_exchange *exchange, enum gale_reason reason)
{
	gale_story_note_attempt(&exchange->story, exchange, NULL);
	gale_attempt_cancel(exchange->consumer.attempt, reason);
}

noinline void gale_exchange_fail(struct gale_exchange *exchange, enum gale_reason reason)
{
	if (exchange->consumer.attempt)
		cancel(exchange, reason);
	exchange->done = true;
	exchange->failure = reason;
}

noinline void gale_exchange_give_up(struct gale_exchange *exchange, enum gale_reason reason)
{
	gale_report(reason, "client", &exchange->client->peer);
	gale_exchange_fail(exchange, reason);
}

static bool send_head(struct gale_exchange *exchange, const struct gale_parcel *parcel)
{
	return exchange->front ? exchange->front->send_head(exchange->front, parcel) :
				 gale_http1_send_head(exchange->client, parcel);
}

static bool send_body(struct gale_exchange *exchange, struct gale_message *message)
{
	return exchange->front ? exchange->front->send_body(exchange->front, message) :
				 gale_http1_send_body(exchange->client, message);
}

static bool pass_head(struct gale_exchange *exchange, const struct gale_parcel *parcel)
{
	u16 status = parcel->head->status;

	if (unlikely(exchange->watch) && !gale_guard_response(exchange, status))
		return false;
	gale_edits_mark(&exchange->site->response_rules, parcel->head);
	if (!send_head(exchange, parcel))
		return false;
	trace_gale_response(exchange, status);
	exchange->owed += parcel->head->length;
	if (unlikely(status < 200) && status != 101) {
		exchange->expecting &= status != 100;
		return true;
	}
	gale_story_note_head(&exchange->story, gale_exchange_loop(exchange), status);
	exchange->story.sent = parcel->body_length;
	exchange->responding = true;
	exchange->expecting = false;
	forget_request(exchange);
	if (unlikely(status == 101)) {
		exchange->request_ended = false;
		exchange->credited = true;
		exchange->unreturned = 0;
	}
	return true;
}

bool gale_exchange_respond(struct gale_exchange *exchange, struct gale_message *message)
{
	const struct gale_parcel *parcel;

	if (exchange->front)
		exchange->front->wake(exchange->front);
	else
		gale_conn_flush(&exchange->client->conn);
	for (parcel = message->heads; parcel; parcel = parcel->next)
		if (!pass_head(exchange, parcel))
			return false;
	if (unlikely(message->trailer))
		gale_edits_mark(&exchange->site->response_rules, message->trailer->head);
	exchange->owed += message->data.bytes;
	exchange->story.sent += message->data.bytes;
	if (message->events & (GALE_EVENT_DATA | GALE_EVENT_END) && !send_body(exchange, message))
		return false;
	exchange->response_ended |= !!(message->events & GALE_EVENT_END);
	return true;
}

noinline gale_flat struct gale_exchange *gale_exchange_open(struct gale_client *client,
							    struct gale_generation *generation,
							    const struct gale_parcel *parcel)
{
	struct gale_loop *loop = gale_client_loop(client);
	struct gale_exchange *exchange = gale_cell_get(&loop->store, GALE_FAULT_EXCHANGE);

	if (!exchange)
		return NULL;
	exchange->expecting = exchange->responding = exchange->response_ended = false;
	exchange->done = exchange->wants_head = exchange->polls = false;
	exchange->adds_via = true;
	exchange->failure = GALE_OK;
	exchange->watch = 0;
	exchange->answer = 0;
	exchange->added = (struct gale_lines){};
	exchange->generation = generation;
	exchange->client = client;
	exchange->front = NULL;
	exchange->cache.state = GALE_CACHE_UNUSED;
	exchange->site = &generation->config->top;
	exchange->consumer = (struct gale_consumer){};
	exchange->choice = (struct gale_choice){ .loop = loop };
	exchange->request = (struct gale_chain){};
	exchange->scrape = NULL;
	exchange->story = (struct gale_story){};
	percpu_ref_get(&generation->users);
	gale_count(GALE_COUNT_EXCHANGES);
	if (likely(parcel)) {
		exchange->wants_head = parcel->head->method == GALE_METHOD_HEAD;
		exchange->expecting =
			parcel->head->flags & GALE_HEAD_EXPECT && parcel->head->framing;
		trace_gale_request(exchange, &client->peer, parcel->head);
		gale_story_begin(&exchange->story, client, generation->config, parcel->head);
		gale_dispatch(exchange, parcel);
	}
	return exchange;
}

gale_flat void gale_exchange_close(struct gale_exchange *exchange)
{
	struct gale_client *client = exchange->client;
	struct gale_store *store = &gale_exchange_loop(exchange)->store;

	if (unlikely(exchange->consumer.attempt))
		cancel(exchange, GALE_OK);
	gale_story_end(exchange);
	if (unlikely(exchange->scrape))
		gale_scrape_close(exchange);
	if (exchange->cache.state)
		gale_cache_close(exchange);
	if (unlikely(exchange->consumer.kept)) {
		if (client->kept)
			gale_attempt_release(client->kept);
		client->kept = exchange->consumer.kept;
		client->kept_at = gale_exchange_loop(exchange)->now;
	}
	if (exchange->added.text)
		gale_lines_free(store, &exchange->added);
	gale_chain_clear(store, &exchange->request);
	percpu_ref_put(&exchange->generation->users);
	gale_cell_put(store, exchange);
	gale_count_add(GALE_COUNT_EXCHANGES, -1);
}

/*
 * Until a server has taken some of it, no more is read than can be kept. What has already come
 * of a body that Gale will answer itself is read too, so that the connection can go on.
 */
noinline u32 gale_exchange_room(const struct gale_exchange *exchange)
{
	u32 window;

	if (unlikely(exchange->done))
		return exchange->responding ? 0 : GALE_KEPT_BODY;
	window = exchange->credited && exchange->consumer.attempt ? gale_window() :
								    exchange->most_kept;
	if (exchange->consumer.attempt)
		return window - min(window, exchange->unreturned);
	return exchange->whole ? window - min(window, exchange->request.bytes) : 0;
}

/* Short pieces of a slow upload would each pin a page for as long as they are kept. */
static bool keep(struct gale_exchange *exchange, const struct gale_chain *data)
{
	struct gale_store *store = &gale_exchange_loop(exchange)->store;
	struct gale_chain *request = &exchange->request;

	if (exchange->credited && exchange->consumer.attempt &&
	    request->bytes + data->bytes > exchange->most_kept) {
		forget_request(exchange);
		return true;
	}
	if (!gale_chain_clone(store, request, data))
		return false;
	gale_loop_tighten(gale_exchange_loop(exchange), request, 4, 32);
	return true;
}

bool gale_exchange_write(struct gale_exchange *exchange, struct gale_chain *data, bool end,
			 struct gale_head *trailer)
{
	struct gale_store *store = &gale_exchange_loop(exchange)->store;
	struct gale_message message = { .events = GALE_EVENT_DATA | (end ? GALE_EVENT_END : 0) };
	struct gale_pen pen;
	bool written;

	if (exchange->story.entry)
		exchange->story.entry->received += data->bytes;
	if (unlikely(exchange->done ||
		     (exchange->watch && !gale_guard_body(exchange, data->bytes)))) {
		gale_chain_clear(store, data);
		return true;
	}
	if (unlikely(trailer)) {
		gale_edits_mark(&exchange->site->request_rules, trailer);
		if (exchange->generation->config->tls.verifies_clients)
			gale_secure_mark(trailer);
	}
	gale_pen_open(&pen, store);
	if (exchange->chunked && data->bytes)
		gale_write_chunk(&pen, data);
	gale_pen_move(&pen, data);
	if (exchange->chunked && end)
		gale_write_last_chunk(&pen, trailer);
	written = gale_pen_close(&pen, &message.data) &&
		  (!exchange->whole || keep(exchange, &message.data));
	exchange->expecting = false;
	exchange->request_ended = end;
	exchange->sent_at = gale_exchange_loop(exchange)->now;
	exchange->unreturned += message.data.bytes;
	if (written && exchange->consumer.attempt)
		gale_attempt_send(exchange->consumer.attempt, &message);
	gale_chain_clear(store, &message.data);
	return written;
}

/* A body that Gale has itself goes on when the front end next advances the exchange. */
static void credit_own_body(struct gale_exchange *exchange, u32 backlog)
{
	if ((exchange->cache.state != GALE_CACHE_SENDING && !exchange->scrape) ||
	    exchange->owed <= backlog)
		return;
	exchange->owed = backlog;
	if (exchange->front)
		exchange->front->wake(exchange->front);
}

noinline void gale_exchange_taken(struct gale_exchange *exchange, u32 backlog)
{
	struct gale_message message = { .events = GALE_EVENT_CREDIT };

	if (!exchange->consumer.attempt) {
		credit_own_body(exchange, backlog);
		return;
	}
	if (exchange->owed <= backlog)
		return;
	message.credit = exchange->owed - backlog;
	exchange->owed = backlog;
	gale_attempt_send(exchange->consumer.attempt, &message);
}

void gale_exchange_advance(struct gale_exchange *exchange)
{
	if (likely(!exchange->done && !exchange->cache.state && !exchange->scrape))
		gale_forward_advance(exchange);
	else if (!exchange->done && exchange->scrape)
		gale_scrape_advance(exchange);
	else if (!exchange->done)
		gale_cache_advance(exchange);
	if (unlikely(exchange->done && !exchange->responding))
		gale_answer_send(exchange);
}

bool gale_exchange_is_at_server(struct gale_exchange *exchange)
{
	if (exchange->done || exchange->responding)
		return false;
	if (exchange->cache.state == GALE_CACHE_WAITING)
		return exchange->cache.ticket->leads;
	return exchange->consumer.attempt && !gale_attempt_is_waiting(exchange->consumer.attempt);
}
