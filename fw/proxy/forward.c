// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/forward.h"
#include "fw/proxy/forwarded.h"
#include "fw/proxy/sticky.h"
#include "fw/upstream/preamble.h"

gale_flat void gale_forward_receive(struct gale_consumer *consumer, struct gale_message *message)
{
	struct gale_exchange *exchange = container_of(consumer, struct gale_exchange, consumer);

	gale_story_note_attempt(&exchange->story, exchange, message);
	if (unlikely(!gale_exchange_respond(exchange, message))) {
		gale_exchange_give_up(exchange, GALE_NO_MEMORY);
		return;
	}
	if (unlikely(message->events & GALE_EVENT_CREDIT)) {
		exchange->credited = true;
		exchange->unreturned -= min(message->credit, exchange->unreturned);
		/* Sending a kept body once more does not put off the timeout. */
		if (!exchange->retries || !exchange->whole)
			exchange->sent_at = gale_exchange_loop(exchange)->now;
	}
	if (!(message->events & GALE_EVENT_DONE))
		return;
	exchange->failure = message->reason;
	exchange->done = exchange->responding;
	if (unlikely(message->reason)) {
		trace_gale_attempt_failed(exchange, gale_reasons[message->reason].name);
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

static __always_inline void heed_group(struct gale_exchange *exchange, u32 index,
				       const struct gale_head *head)
{
	const struct gale_group_config *group = &exchange->generation->config->groups[index];

	if (unlikely(group->nonidempotent_count) && gale_group_config_is_nonidempotent(group, head))
		exchange->idempotent = false;
	if (unlikely(group->sched == GALE_SCHED_HASH))
		exchange->choice.key = key_of(exchange, group, head);
}

static u16 flags_for(const struct gale_head *head, bool idempotent)
{
	u16 flags = idempotent ? 0 : GALE_ATTEMPT_ALONE;

	if (head->method == GALE_METHOD_HEAD)
		flags |= GALE_ATTEMPT_HEAD | GALE_ATTEMPT_LAST;
	if (head->framing)
		flags |= GALE_ATTEMPT_BODY | GALE_ATTEMPT_ALONE;
	if (unlikely(head->flags & (GALE_HEAD_UPGRADE | GALE_HEAD_EXPECT | GALE_HEAD_BOUND_AUTH))) {
		flags |= GALE_ATTEMPT_ALONE;
		flags |= head->flags & GALE_HEAD_UPGRADE ? GALE_ATTEMPT_UPGRADE : 0;
		flags |= head->flags & GALE_HEAD_BOUND_AUTH ?
				 GALE_ATTEMPT_BOUND | GALE_ATTEMPT_LOGIN :
				 0;
	}
	return flags;
}

bool gale_forward_open(struct gale_exchange *exchange, const struct gale_parcel *parcel,
		       const struct gale_request *request, const struct gale_route *route)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	const struct gale_site *site = exchange->site;
	const struct gale_head *head = parcel->head;
	struct gale_pen pen gale_uninitialized;

	exchange->consumer.receive = gale_forward_receive;
	exchange->idempotent = gale_method_is_safe(head->method);
	if (unlikely(site->backup_group != GALE_NO_GROUP))
		heed_group(exchange, site->backup_group, head);
	heed_group(exchange, site->group, head);
	exchange->flags = flags_for(head, exchange->idempotent);
	exchange->chunked = head->framing == GALE_BODY_CHUNKED;
	exchange->request_ended = !head->framing;
	exchange->whole = true;
	exchange->credited = false;
	exchange->retries = exchange->refusals = 0;
	exchange->waits_since = exchange->sent_at = loop->now;
	gale_pen_open(&pen, &loop->store);
	gale_forwarded_write(&pen, exchange, parcel, request, route);
	if (!gale_pen_close(&pen, &exchange->request))
		return false;
	exchange->unreturned = exchange->request.bytes;
	exchange->most_kept = exchange->request.bytes + GALE_KEPT_BODY;
	return true;
}

static struct gale_group *group_at(const struct gale_exchange *exchange, u32 index)
{
	return exchange->generation->groups[index];
}

/* While both groups look down, the attempts take turns between them, if both have servers. */
static noinline bool is_backups_turn(const struct gale_exchange *exchange)
{
	const struct gale_group *backup = group_at(exchange, exchange->site->backup_group);

	if (gale_group_is_up(backup) ||
	    gale_group_is_empty(group_at(exchange, exchange->site->group)))
		return true;
	return exchange->refusals % 2 && !gale_group_is_empty(backup);
}

static u32 choose_group(const struct gale_exchange *exchange)
{
	const struct gale_site *site = exchange->site;

	if (likely(site->backup_group == GALE_NO_GROUP) ||
	    gale_group_is_up(group_at(exchange, site->group)))
		return site->group;
	return is_backups_turn(exchange) ? site->backup_group : site->group;
}

static bool is_repeatable(const struct gale_exchange *exchange)
{
	return exchange->idempotent || exchange->queue->retry_nonidempotent;
}

/* A connection that is kept only for its PROXY header overrules neither its age nor a hash. */
static bool suits(const struct gale_exchange *exchange, const struct gale_attempt *attempt,
		  const struct gale_attempt *kept)
{
	if (kept->flags & GALE_ATTEMPT_LOGIN)
		return true;
	if (attempt->flags & GALE_ATTEMPT_ONCE &&
	    attempt->home->now >= exchange->client->kept_at + exchange->queue->keepalive_timeout)
		return false;
	return !exchange->choice.key ||
	       gale_group_choose(attempt->group, &exchange->choice) == kept->server;
}

static noinline bool follow_kept(struct gale_exchange *exchange, struct gale_attempt *attempt)
{
	struct gale_client *client = exchange->client;
	struct gale_attempt *kept = client->kept;

	if (kept->group != attempt->group)
		return false;
	client->kept = NULL;
	if (!suits(exchange, attempt, kept)) {
		gale_attempt_release(kept);
		return false;
	}
	attempt->flags |=
		GALE_ATTEMPT_BOUND | GALE_ATTEMPT_ALONE | (kept->flags & GALE_ATTEMPT_LOGIN);
	gale_attempt_follow(attempt, kept);
	return true;
}

static noinline void find_no_server(struct gale_exchange *exchange, struct gale_attempt *attempt,
				    enum gale_reason reason)
{
	gale_attempt_discard(attempt);
	gale_exchange_give_up(exchange, reason);
}

static void start_chosen(struct gale_exchange *exchange, struct gale_attempt *attempt,
			 struct gale_group *group)
{
	struct gale_server *server = gale_group_choose(group, &exchange->choice);

	if (likely(server))
		gale_attempt_start(attempt, server);
	else
		find_no_server(exchange, attempt, GALE_EMPTY_GROUP);
}

static noinline void start_pinned(struct gale_exchange *exchange, struct gale_attempt *attempt)
{
	struct gale_server *server = gale_sticky_server(exchange, attempt->group);

	if (!server) {
		find_no_server(exchange, attempt,
			       gale_group_is_empty(attempt->group) ? GALE_EMPTY_GROUP :
								     GALE_SESSION_DOWN);
		return;
	}
	attempt->flags |= GALE_ATTEMPT_PINNED;
	gale_attempt_start(attempt, server);
}

static void start_attempt(struct gale_exchange *exchange)
{
	const struct gale_config *config = exchange->generation->config;
	struct gale_client *client = exchange->client;
	u32 index = choose_group(exchange);
	struct gale_group *group = group_at(exchange, index);
	struct gale_attempt *attempt =
		gale_attempt_new(gale_exchange_loop(exchange), &exchange->consumer, group,
				 &exchange->request, exchange->request_ended);

	if (unlikely(!attempt)) {
		gale_exchange_give_up(exchange, GALE_NO_MEMORY);
		return;
	}
	trace_gale_attempt(exchange, group->name);
	exchange->queue = &config->groups[index].queue;
	attempt->flags = exchange->flags;
	/* A body that is still coming may outgrow what is kept of it. */
	if (!is_repeatable(exchange) || !exchange->request_ended)
		attempt->flags |= GALE_ATTEMPT_ONCE;
	attempt->limits = gale_limits_of(config);
	attempt->send_timeout = exchange->queue->send_timeout;
	attempt->read_timeout = exchange->queue->read_timeout;
	exchange->credited = false;
	exchange->unreturned = exchange->request.bytes;
	exchange->owed = 0;
	if (unlikely(client->kept) && follow_kept(exchange, attempt))
		return;
	if (unlikely(exchange->queue->proxy_protocol) &&
	    !gale_attempt_introduce(attempt, exchange->queue->proxy_protocol, &client->peer,
				    &client->destination))
		gale_exchange_give_up(exchange, GALE_NO_MEMORY);
	else if (unlikely(exchange->watch & GALE_WATCH_PINS))
		start_pinned(exchange, attempt);
	else
		start_chosen(exchange, attempt, group);
}

/* While all servers look down, a request tries each of them, as far as its retries go. */
static bool may_try_elsewhere(struct gale_exchange *exchange)
{
	u32 indexes[] = { exchange->site->group, exchange->site->backup_group };
	u32 servers = 0, at;

	for (at = 0; at < ARRAY_SIZE(indexes) && indexes[at] != GALE_NO_GROUP; at++) {
		struct gale_group *group = group_at(exchange, indexes[at]);

		if (gale_group_is_up(group))
			return true;
		servers += rcu_dereference_bh(group->plan)->count;
	}
	return ++exchange->refusals < min(servers, exchange->queue->forward_retries + 1);
}

static noinline bool may_retry(struct gale_exchange *exchange)
{
	bool sent = !(exchange->outcome & GALE_OUTCOME_UNSENT);
	enum gale_reason reason = exchange->failure;

	if (!exchange->whole || (sent && !is_repeatable(exchange)))
		return false;
	if (reason == GALE_SERVER_CLOSED || reason == GALE_STRAY_BYTES) {
		if (exchange->retries++ == exchange->queue->forward_retries)
			return false;
		/* A hash stays with its server through one stale connection. */
		if (exchange->choice.key && exchange->retries == 1)
			exchange->choice.avoid = NULL;
		exchange->flags |= GALE_ATTEMPT_ALONE;
	} else if (reason != GALE_REQUEUED &&
		   (reason != GALE_NO_SERVER || !may_try_elsewhere(exchange))) {
		return false;
	}
	if (sent)
		exchange->waits_since = gale_exchange_loop(exchange)->now;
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
	u64 now = gale_exchange_loop(exchange)->now, deadline = GALE_NEVER;

	if (!exchange->responding && (exchange->request_ended || exchange->expecting))
		deadline = exchange->sent_at + exchange->queue->forward_timeout;
	exchange->deadline = deadline;
	if (unlikely(attempt && !attempt->placed))
		exchange->deadline =
			min(deadline, exchange->waits_since + exchange->queue->wait_timeout);
	if (likely(now < exchange->deadline))
		return;
	if (attempt && gale_attempt_is_waiting(attempt))
		gale_exchange_give_up(exchange, GALE_WAIT_TIMEOUT);
	else if (now >= deadline)
		gale_exchange_give_up(exchange, GALE_FORWARD_TIMEOUT);
	exchange->deadline = deadline;
}

noinline gale_flat void gale_forward_advance(struct gale_exchange *exchange)
{
	if (!exchange->consumer.attempt) {
		if (likely(!exchange->failure) || may_retry(exchange))
			start_attempt(exchange);
		else if (exchange->failure == GALE_NO_SERVER)
			gale_exchange_give_up(exchange, GALE_NO_SERVER);
		else
			gale_exchange_fail(exchange, exchange->failure);
	}
	if (likely(!exchange->done))
		check_timeouts(exchange);
}

void gale_forward_adopt(struct gale_exchange *exchange, struct gale_exchange *from)
{
	exchange->consumer = (struct gale_consumer){ gale_forward_receive, from->consumer.attempt };
	exchange->consumer.attempt->consumer = &exchange->consumer;
	exchange->queue = from->queue;
	exchange->owed = from->owed;
	exchange->request_ended = true;
	exchange->whole = false;
	exchange->unreturned = 0;
	exchange->retries = from->retries;
	from->consumer.attempt = NULL;
	from->done = true;
}
