// SPDX-License-Identifier: GPL-2.0
#include "fw/http/writer.h"
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/proxy/exchange.h"
#include "fw/proxy/forwarded.h"
#include "fw/proxy/http1.h"

/* So much of a body is kept, so that the request can be sent again. */
#define KEPT_BODY SZ_64K

static_assert(sizeof(struct gale_exchange) <= GALE_CELL_SIZE);

static struct gale_loop *loop_of(const struct gale_exchange *exchange)
{
	return exchange->choice.loop;
}

static void forget_request(struct gale_exchange *exchange)
{
	exchange->whole = false;
	gale_chain_clear(&loop_of(exchange)->store, &exchange->request);
}

static void finish(struct gale_exchange *exchange, enum gale_reason failure)
{
	exchange->done = true;
	exchange->failure = failure;
}

/* For failures that the exchange finds itself. A link reports its own. */
static noinline void give_up(struct gale_exchange *exchange, enum gale_reason reason)
{
	gale_report(reason, "client", &exchange->client->peer);
	if (exchange->consumer.attempt)
		gale_attempt_cancel(exchange->consumer.attempt, reason);
	finish(exchange, reason);
}

static bool pass_head(struct gale_exchange *exchange, const struct gale_parcel *parcel)
{
	u16 status = parcel->head->status;

	if (!gale_http1_send_head(exchange->client, parcel))
		return false;
	exchange->owed += parcel->head->length;
	if (unlikely(status < 200) && status != 101) {
		exchange->expecting &= status != 100;
		return true;
	}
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

static bool pass_on(struct gale_exchange *exchange, struct gale_message *message)
{
	const struct gale_parcel *parcel;

	for (parcel = message->heads; parcel; parcel = parcel->next)
		if (!pass_head(exchange, parcel))
			return false;
	if (!(message->events & (GALE_EVENT_DATA | GALE_EVENT_END)))
		return true;
	exchange->owed += message->data.bytes;
	if (!gale_http1_send_body(exchange->client, message))
		return false;
	exchange->response_ended = message->events & GALE_EVENT_END;
	return true;
}

static void receive(struct gale_consumer *consumer, struct gale_message *message)
{
	struct gale_exchange *exchange = container_of(consumer, struct gale_exchange, consumer);

	gale_conn_flush(&exchange->client->conn);
	if (unlikely(!pass_on(exchange, message))) {
		give_up(exchange, GALE_NO_MEMORY);
		return;
	}
	if (unlikely(message->events & GALE_EVENT_CREDIT)) {
		exchange->credited = true;
		exchange->unreturned -= min(message->credit, exchange->unreturned);
		exchange->sent_at = loop_of(exchange)->now;
	}
	if (!(message->events & GALE_EVENT_DONE))
		return;
	exchange->failure = message->reason;
	exchange->done = exchange->responding;
	if (unlikely(message->reason)) {
		exchange->outcome = consumer->attempt->outcome;
		if (message->reason != GALE_REQUEUED)
			exchange->choice.avoid = consumer->attempt->server;
	}
}

/* A request without the header or cookie is placed by its client's address. */
static noinline u64 key_of(const struct gale_exchange *exchange,
			   const struct gale_group_config *group, const struct gale_head *head)
{
	const struct gale_field *field;
	struct gale_address address;
	struct gale_span span = {};

	if (group->hash_key == GALE_HASH_URI) {
		span = head->target;
	} else if (group->hash_key == GALE_HASH_HEADER) {
		field = gale_head_find(head, group->hash_name, strlen(group->hash_name));
		span = field ? field->value : span;
	} else if (group->hash_key == GALE_HASH_COOKIE) {
		gale_head_cookie(head, group->hash_name, &span);
	}
	if (span.length)
		return gale_sched_key(head->data + span.offset, span.length);
	gale_forwarded_client(exchange->client, exchange->generation->config, head, &address);
	return gale_sched_key(&address, sizeof(address));
}

static void classify(struct gale_exchange *exchange, const struct gale_group_config *group,
		     const struct gale_head *head)
{
	bool idempotent =
		gale_method_is_safe(head->method) &&
		!(group->nonidempotent_count && gale_group_config_is_nonidempotent(group, head));
	u16 flags = 0;

	exchange->repeatable = idempotent || group->queue.retry_nonidempotent;
	if (!idempotent)
		flags |= GALE_ATTEMPT_ALONE;
	if (head->method == GALE_METHOD_HEAD)
		flags |= GALE_ATTEMPT_HEAD | GALE_ATTEMPT_LAST;
	if (head->framing)
		flags |= GALE_ATTEMPT_BODY | GALE_ATTEMPT_ALONE;
	if (unlikely(head->flags & (GALE_HEAD_UPGRADE | GALE_HEAD_EXPECT | GALE_HEAD_BOUND_AUTH))) {
		flags |= GALE_ATTEMPT_ALONE;
		flags |= head->flags & GALE_HEAD_UPGRADE ? GALE_ATTEMPT_UPGRADE : 0;
		flags |= head->flags & GALE_HEAD_BOUND_AUTH ? GALE_ATTEMPT_BOUND : 0;
	}
	exchange->flags = flags;
	exchange->chunked = head->framing == GALE_BODY_CHUNKED;
	exchange->request_ended = !head->framing;
	exchange->expecting = head->flags & GALE_HEAD_EXPECT && head->framing;
}

struct gale_exchange *gale_exchange_open(struct gale_client *client,
					 struct gale_generation *generation,
					 const struct gale_parcel *parcel)
{
	struct gale_loop *loop = gale_client_loop(client);
	struct gale_exchange *exchange = gale_cell_get(&loop->store, GALE_FAULT_EXCHANGE);
	const struct gale_config *config = generation->config;
	const struct gale_group_config *group = &config->groups[config->default_group];
	struct gale_pen pen;

	if (!exchange)
		return NULL;
	exchange->responding = exchange->response_ended = exchange->done = false;
	exchange->failure = GALE_OK;
	exchange->generation = generation;
	exchange->client = client;
	exchange->consumer = (struct gale_consumer){ .receive = receive };
	exchange->group = generation->groups[config->default_group];
	exchange->queue = &group->queue;
	exchange->choice = (struct gale_choice){ .loop = loop };
	exchange->request = (struct gale_chain){};
	exchange->whole = true;
	exchange->retries = exchange->refusals = 0;
	exchange->waits_since = exchange->sent_at = loop->now;
	if (unlikely(group->sched == GALE_SCHED_HASH))
		exchange->choice.key = key_of(exchange, group, parcel->head);
	classify(exchange, group, parcel->head);
	gale_pen_open(&pen, &loop->store);
	gale_forwarded_write(&pen, client, generation, parcel);
	gale_pen_literal(&pen, "\r\n");
	if (!gale_pen_close(&pen, &exchange->request)) {
		gale_cell_put(&loop->store, exchange);
		return NULL;
	}
	exchange->credited = false;
	exchange->unreturned = exchange->request.bytes;
	exchange->most_kept = exchange->request.bytes + KEPT_BODY;
	percpu_ref_get(&generation->users);
	gale_count(GALE_COUNT_EXCHANGES);
	return exchange;
}

void gale_exchange_close(struct gale_exchange *exchange)
{
	struct gale_client *client = exchange->client;
	struct gale_store *store = &loop_of(exchange)->store;

	if (unlikely(exchange->consumer.attempt))
		gale_attempt_cancel(exchange->consumer.attempt, GALE_OK);
	if (unlikely(exchange->consumer.kept)) {
		if (client->kept)
			gale_attempt_release(client->kept);
		client->kept = exchange->consumer.kept;
	}
	gale_chain_clear(store, &exchange->request);
	percpu_ref_put(&exchange->generation->users);
	gale_cell_put(store, exchange);
	gale_count_add(GALE_COUNT_EXCHANGES, -1);
}

/* Until a server has taken some of it, no more is read than can be kept. */
u32 gale_exchange_room(const struct gale_exchange *exchange)
{
	u32 window = exchange->credited && exchange->consumer.attempt ? gale_window() :
									exchange->most_kept;

	if (exchange->done || (!exchange->whole && !exchange->consumer.attempt))
		return 0;
	if (!exchange->consumer.attempt)
		return window - min(window, exchange->request.bytes);
	return window - min(window, exchange->unreturned);
}

/* Short pieces of a slow upload would each pin a page for as long as they are kept. */
static bool keep(struct gale_exchange *exchange, const struct gale_chain *data)
{
	struct gale_store *store = &loop_of(exchange)->store;
	struct gale_chain *request = &exchange->request;

	if (exchange->credited && exchange->consumer.attempt &&
	    request->bytes + data->bytes > exchange->most_kept) {
		forget_request(exchange);
		return true;
	}
	if (!gale_chain_clone(store, request, data))
		return false;
	if (request->pinned > 4 * (request->bytes / PAGE_SIZE) + 32)
		gale_chain_compact(store, request);
	return true;
}

bool gale_exchange_write(struct gale_exchange *exchange, struct gale_chain *data, bool end,
			 const struct gale_head *trailer)
{
	struct gale_store *store = &loop_of(exchange)->store;
	struct gale_message message = { .events = GALE_EVENT_DATA | (end ? GALE_EVENT_END : 0) };
	struct gale_pen pen;
	bool written;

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
	exchange->sent_at = loop_of(exchange)->now;
	exchange->unreturned += message.data.bytes;
	if (written && exchange->consumer.attempt)
		gale_attempt_send(exchange->consumer.attempt, &message);
	gale_chain_clear(store, &message.data);
	return written;
}

void gale_exchange_taken(struct gale_exchange *exchange, u32 backlog)
{
	struct gale_message message = { .events = GALE_EVENT_CREDIT };

	if (!exchange->consumer.attempt || exchange->owed <= backlog)
		return;
	message.credit = exchange->owed - backlog;
	exchange->owed = backlog;
	gale_attempt_send(exchange->consumer.attempt, &message);
}

static void start_attempt(struct gale_exchange *exchange)
{
	struct gale_attempt *kept = exchange->client->kept;
	struct gale_attempt *attempt =
		gale_attempt_new(loop_of(exchange), &exchange->consumer, exchange->group,
				 &exchange->request, exchange->request_ended);

	if (unlikely(!attempt)) {
		give_up(exchange, GALE_NO_MEMORY);
		return;
	}
	attempt->flags = exchange->flags;
	/* A body that is still coming may outgrow what is kept of it. */
	if (!exchange->repeatable || !exchange->request_ended)
		attempt->flags |= GALE_ATTEMPT_ONCE;
	attempt->limits = gale_limits_of(exchange->generation->config);
	attempt->send_timeout = exchange->queue->send_timeout;
	attempt->read_timeout = exchange->queue->read_timeout;
	exchange->credited = false;
	exchange->unreturned = exchange->request.bytes;
	exchange->owed = 0;
	if (unlikely(kept) && kept->group == exchange->group) {
		exchange->client->kept = NULL;
		attempt->flags |= GALE_ATTEMPT_BOUND | GALE_ATTEMPT_ALONE;
		gale_attempt_follow(attempt, kept);
	} else {
		gale_attempt_start(attempt, gale_group_choose(exchange->group, &exchange->choice));
	}
}

/* While all servers look down, a request tries each of them, as far as its retries go. */
static bool may_try_elsewhere(struct gale_exchange *exchange)
{
	u32 servers = rcu_dereference_bh(exchange->group->plan)->count;

	return gale_group_is_up(exchange->group) ||
	       ++exchange->refusals < min(servers, exchange->queue->forward_retries + 1);
}

static noinline bool may_retry(struct gale_exchange *exchange)
{
	bool sent = !(exchange->outcome & GALE_OUTCOME_UNSENT);
	enum gale_reason reason = exchange->failure;

	if (!exchange->whole || (sent && !exchange->repeatable))
		return false;
	if (reason == GALE_SERVER_CLOSED || reason == GALE_STRAY_BYTES) {
		if (exchange->retries++ == exchange->queue->forward_retries)
			return false;
		/* A hash stays with its server through one stale connection. */
		if (exchange->choice.key && exchange->retries == 1)
			exchange->choice.avoid = NULL;
		exchange->flags |= GALE_ATTEMPT_ALONE;
		exchange->waits_since = loop_of(exchange)->now;
	} else if (reason != GALE_REQUEUED &&
		   (reason != GALE_NO_SERVER || !may_try_elsewhere(exchange))) {
		return false;
	}
	if (exchange->outcome & GALE_OUTCOME_HELD_UP)
		exchange->flags |= GALE_ATTEMPT_ALONE;
	exchange->flags |= GALE_ATTEMPT_AGAIN;
	exchange->failure = GALE_OK;
	gale_count_add(GALE_COUNT_SERVER_RETRIES, sent);
	return true;
}

static void check_timeouts(struct gale_exchange *exchange)
{
	struct gale_attempt *attempt = exchange->consumer.attempt;
	u64 now = loop_of(exchange)->now, deadline = GALE_NEVER;

	if (!exchange->responding && (exchange->request_ended || exchange->expecting))
		deadline = exchange->sent_at + exchange->queue->forward_timeout;
	exchange->deadline = deadline;
	if (unlikely(attempt && !attempt->placed))
		exchange->deadline =
			min(deadline, exchange->waits_since + exchange->queue->wait_timeout);
	if (likely(now < exchange->deadline))
		return;
	if (attempt && gale_attempt_is_waiting(attempt))
		give_up(exchange, GALE_WAIT_TIMEOUT);
	else if (now >= deadline)
		give_up(exchange, GALE_FORWARD_TIMEOUT);
	exchange->deadline = deadline;
}

void gale_exchange_advance(struct gale_exchange *exchange)
{
	if (!exchange->consumer.attempt) {
		if (likely(!exchange->failure) || may_retry(exchange))
			start_attempt(exchange);
		else if (exchange->failure == GALE_NO_SERVER)
			give_up(exchange, GALE_NO_SERVER);
		else
			finish(exchange, exchange->failure);
	}
	if (likely(!exchange->done))
		check_timeouts(exchange);
}
