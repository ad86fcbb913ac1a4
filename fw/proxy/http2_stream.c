// SPDX-License-Identifier: GPL-2.0
/* One stream of an HTTP/2 connection: from its head to its exchange, its body, and its end. */
#include <linux/random.h>

#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/http2_session.h"

/* Beyond the default window: at an upload's start, as its server keeps up, and for all streams. */
#define FIRST_LOAN SZ_1M
#define LARGEST_QUOTA (3 * SZ_1M)
#define MOST_LENT (5 * SZ_1M)
/* How long a head that names no length waits to see whether a body follows. */
#define BODY_DOUBT 250
/* How long a server may take to answer a cancelled request, before its connection is closed. */
#define CANCEL_GRACE MSEC_PER_SEC
/* How long a body or a window may stand still while memory is short. A window costs more. */
#define BODY_PATIENCE (4 * MSEC_PER_SEC)
#define WINDOW_PATIENCE (gale_pressure() == GALE_PRESSURE_HIGH ? MSEC_PER_SEC : LOOK_EVERY)
/* Nothing tells a stalled stream that memory has become short. */
#define LOOK_EVERY 250

static_assert(sizeof(struct gale_stream) <= GALE_CELL_SIZE);

static struct gale_store *store_of(const struct gale_stream *stream)
{
	return &stream->session->loop->store;
}

static void look_by(struct gale_stream *stream, u64 when)
{
	stream->session->deadline = min(stream->session->deadline, when);
}

static bool has_passed(struct gale_stream *stream, u64 deadline)
{
	if (unlikely(stream->session->loop->now >= deadline))
		return true;
	look_by(stream, deadline);
	return false;
}

static void wake(struct gale_front *front)
{
	struct gale_stream *stream = container_of(front, struct gale_stream, front);

	gale_stream_make_due(stream);
	gale_conn_flush(&stream->session->client->conn);
}

static struct gale_list list_of(const struct gale_lines *lines)
{
	return (struct gale_list){ lines->text, lines->length };
}

static enum gale_reason keep_list(struct gale_stream *stream, struct gale_lines *lines,
				  const struct gale_list *list)
{
	if (!gale_lines_reserve(store_of(stream), lines, list->length))
		return GALE_NO_MEMORY;
	memcpy(lines->text, list->records, list->length);
	lines->length = list->length;
	stream->session->held += list->length;
	return GALE_OK;
}

static void forget_list(struct gale_stream *stream, struct gale_lines *lines)
{
	stream->session->held -= lines->length;
	if (lines->text)
		gale_lines_free(store_of(stream), lines);
}

static void set_quota(struct gale_stream *stream, u32 wanted)
{
	struct gale_http2 *session = stream->session;
	u32 most = min_t(u32, stream->quota + MOST_LENT - session->lent, LARGEST_QUOTA);

	if (gale_window() < GALE_LARGEST_WINDOW)
		most = GALE_DEFAULT_WINDOW;
	wanted = min(wanted, most);
	session->lent += wanted - stream->quota;
	stream->quota = wanted;
}

static void unhash(struct gale_stream *stream)
{
	if (!hash_hashed(&stream->by_id))
		return;
	hash_del(&stream->by_id);
	stream->session->open--;
}

void gale_stream_note_end(struct gale_stream *stream)
{
	gale_stream_make_due(stream);
	if (stream->request_ended && stream->response_ended)
		unhash(stream);
}

/* Lets go of all but the exchange. */
static void empty(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;

	unhash(stream);
	list_del_init(&stream->ready);
	list_del_init(&stream->lagging);
	if (session->receiving == stream)
		session->receiving = NULL;
	session->held -= stream->in.bytes;
	session->lent -= stream->quota - GALE_DEFAULT_WINDOW;
	stream->quota = GALE_DEFAULT_WINDOW;
	gale_chain_clear(store_of(stream), &stream->in);
	gale_chain_clear(store_of(stream), &stream->out);
	forget_list(stream, &stream->parked);
	forget_list(stream, &stream->trailer);
	if (unlikely(stream->last_block.text))
		gale_lines_free(store_of(stream), &stream->last_block);
}

void gale_stream_free(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;

	empty(stream);
	if (likely(stream->exchange)) {
		gale_exchange_close(stream->exchange);
		session->exchanges--;
		session->frees_slot |= !!session->parked;
	} else {
		session->parked--;
	}
	session->pinned -= stream->pinned;
	list_del(&stream->listed);
	list_del(&stream->due);
	gale_cell_put(store_of(stream), stream);
}

static void cut_off(struct gale_stream *stream)
{
	stream->reset = true;
	stream->since = stream->session->loop->now;
	empty(stream);
	wake(&stream->front);
}

void gale_stream_abandon(struct gale_stream *stream)
{
	if (!stream->response_ended)
		gale_count_failure(GALE_HTTP2_CANCELLED);
	cut_off(stream);
}

static void send_reset(struct gale_http2 *session, u32 id, enum gale_reason reason)
{
	u32 *kept = &session->resets[session->reset_count++ % GALE_RESETS_KEPT];

	session->forgotten = max(session->forgotten, *kept);
	*kept = id;
	gale_http2_send_word(session, GALE_FRAME_RST_STREAM, id, gale_frames_error_code(reason));
}

void gale_http2_refuse(struct gale_http2 *session, u32 id, enum gale_reason reason)
{
	gale_report(reason, "client", &session->client->peer);
	send_reset(session, id, reason);
	gale_http2_spend(session, 1);
}

void gale_stream_fail(struct gale_stream *stream, enum gale_reason reason)
{
	if (hash_hashed(&stream->by_id))
		gale_http2_refuse(stream->session, stream->id, reason);
	cut_off(stream);
}

static bool has_wrong_length(const struct gale_stream *stream)
{
	if (stream->length == GALE_NO_LENGTH)
		return false;
	return stream->request_ended ? stream->received != stream->length :
				       stream->received > stream->length;
}

void gale_stream_end_request(struct gale_stream *stream)
{
	stream->request_ended = true;
	if (has_wrong_length(stream))
		gale_stream_fail(stream, GALE_HTTP2_BODY_LENGTH);
	else
		gale_stream_note_end(stream);
}

void gale_stream_take_trailer(struct gale_stream *stream, const struct gale_list *list)
{
	enum gale_reason reason =
		stream->websocket ? GALE_HTTP2_BAD_FRAME : gale_list_check_trailer(list);

	if (!reason && list->length)
		reason = keep_list(stream, &stream->trailer, list);
	if (reason)
		gale_stream_fail(stream, reason);
	else
		gale_stream_end_request(stream);
}

static int parse(struct gale_loop *loop, enum gale_head_kind kind, const struct gale_config *config,
		 const u8 *text, u32 length)
{
	int result;

	gale_parser_init(&loop->parser, kind, loop->fields, config->max_fields,
			 config->max_head_size);
	loop->parser.alphabets = config->protection.alphabets;
	result = gale_parse(&loop->parser, text, length);
	/* The list was checked so that this cannot happen. */
	if (WARN_ON_ONCE(result == GALE_PARSE_MORE ||
			 (!result && loop->parser.head.length != length)))
		return GALE_INTERNAL;
	return result;
}

/* parcel is NULL for a request that only gets an error. */
static enum gale_reason open_exchange(struct gale_stream *stream, const struct gale_parcel *parcel)
{
	struct gale_http2 *session = stream->session;

	stream->exchange = gale_exchange_open(session->client, gale_generation_now(), parcel);
	if (unlikely(!stream->exchange))
		return GALE_NO_MEMORY;
	stream->exchange->front = &stream->front;
	session->parked--;
	session->exchanges++;
	return GALE_OK;
}

/* A malformed request resets its stream. One that Gale only declines gets a response. */
static noinline void decline(struct gale_stream *stream, enum gale_reason reason, bool wants_head)
{
	if (gale_reasons[reason].status == 400 || open_exchange(stream, NULL)) {
		gale_stream_fail(stream, reason);
		return;
	}
	stream->exchange->wants_head = wants_head;
	gale_exchange_give_up(stream->exchange, reason);
}

static enum gale_reason take_head(struct gale_stream *stream, struct gale_parcel *parcel,
				  const u8 *text, u32 length)
{
	struct gale_head *head = parcel->head;
	enum gale_reason reason = parse(stream->session->loop, GALE_KIND_REQUEST,
					gale_generation_now()->config, text, length);

	if (unlikely(reason))
		return reason;
	gale_count(GALE_COUNT_CLIENT_MESSAGES);
	head->flags |= GALE_HEAD_HTTP_2;
	if (head->framing != GALE_BODY_CHUNKED && !stream->websocket)
		stream->length = head->content_length;
	if (unlikely(has_wrong_length(stream)))
		return GALE_HTTP2_BODY_LENGTH;
	stream->feeds = head->framing;
	if (unlikely(stream->feeds))
		set_quota(stream, GALE_DEFAULT_WINDOW + min_t(u64, stream->length, FIRST_LOAN));
	return open_exchange(stream, parcel);
}

/* The list may lie in the loop's scratch space, which the exchange will use. */
static void begin(struct gale_stream *stream, const struct gale_list_request *request, u32 size)
{
	struct gale_loop *loop = stream->session->loop;
	struct gale_store *store = &loop->store;
	struct gale_parcel parcel = { .head = &loop->parser.head };
	bool ended = stream->request_ended && !stream->received && !stream->trailer.length;
	bool wants_head = gale_text_is(request->method, "head");
	enum gale_reason reason = GALE_NO_MEMORY;
	struct gale_lines buffer = {};
	u8 nonce[16] gale_uninitialized, *text;
	u32 length;

	size += GALE_LIST_GROWTH;
	if (unlikely(stream->websocket))
		get_random_bytes(nonce, sizeof(nonce));
	if (likely(size <= PAGE_SIZE) && gale_store_reserve(store, size)) {
		text = store->at;
		length = gale_list_write_request(text, request, ended, nonce);
		store->at += length;
		parcel.page = store->page;
		gale_page_get(store, parcel.page);
		reason = take_head(stream, &parcel, text, length);
		gale_page_put(store, parcel.page);
	} else if (gale_lines_reserve(store, &buffer, size)) {
		length = gale_list_write_request(buffer.text, request, ended, nonce);
		reason = take_head(stream, &parcel, buffer.text, length);
		gale_lines_free(store, &buffer);
	}
	if (unlikely(reason))
		decline(stream, reason, wants_head);
}

static bool has_slot(struct gale_http2 *session)
{
	if (unlikely(session->ghosts) && session->loop->now >= session->ghosts_until)
		session->ghosts = 0;
	return session->exchanges + session->ghosts < session->max_streams;
}

static bool may_have_no_body(const struct gale_stream *stream)
{
	return !stream->request_ended && !stream->received && !stream->announces_body;
}

static struct gale_stream *new_stream(struct gale_http2 *session, u32 id)
{
	struct gale_stream *stream = gale_cell_get(&session->loop->store, GALE_FAULT_STREAM);

	if (unlikely(!stream))
		return NULL;
	*stream = (struct gale_stream){
		.front = { gale_stream_send_head, gale_stream_send_body, wake },
		.session = session,
		.id = id,
		.since = session->loop->now,
		.length = GALE_NO_LENGTH,
		.window = GALE_DEFAULT_WINDOW,
		.quota = GALE_DEFAULT_WINDOW,
	};
	hash_add(session->by_id, &stream->by_id, id);
	list_add_tail(&stream->listed, &session->streams);
	list_add_tail(&stream->due, &session->due);
	INIT_LIST_HEAD(&stream->ready);
	INIT_LIST_HEAD(&stream->lagging);
	session->open++;
	session->parked++;
	gale_count(GALE_COUNT_HTTP2_STREAMS);
	return stream;
}

void gale_stream_open(struct gale_http2 *session, u32 id, const struct gale_list *list, bool ended)
{
	struct gale_stream *stream = new_stream(session, id);
	struct gale_list_request request gale_uninitialized;
	enum gale_reason reason;

	if (unlikely(!stream)) {
		gale_http2_refuse(session, id, GALE_NO_MEMORY);
		return;
	}
	reason = gale_list_read_request(&request, list);
	stream->request_ended = ended;
	stream->priority = id == session->early_id ? session->early_priority : request.priority;
	stream->websocket = request.protocol.at;
	stream->announces_body = request.announces_body || stream->websocket;
	if (likely(!reason && has_slot(session) && !may_have_no_body(stream) &&
		   gale_pressure() < GALE_PRESSURE_TIGHT)) {
		begin(stream, &request, list->length);
		return;
	}
	reason = reason ?: keep_list(stream, &stream->parked, list);
	if (reason)
		decline(stream, reason, false);
}

/* With half of its slots lost to cancelled requests, a client is better off on a new connection. */
static void await_slot(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;

	if (2 * session->ghosts >= session->max_streams)
		gale_http2_say_farewell(session);
	else if (!has_passed(stream, stream->since + config->header_timeout)) {
		if (session->ghosts)
			look_by(stream, session->ghosts_until);
		return;
	}
	gale_stream_fail(stream, GALE_HTTP2_REFUSED);
}

static noinline void unpark(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;
	struct gale_client *client = session->client;
	struct gale_list list = list_of(&stream->parked);
	struct gale_list_request request;

	if (may_have_no_body(stream) && !has_passed(stream, stream->since + BODY_DOUBT))
		return;
	if (!has_slot(session)) {
		await_slot(stream, config);
		return;
	}
	if (!gale_client_is_held_back(client)) {
		client->admitted = false;
		gale_list_read_request(&request, &list);
		begin(stream, &request, list.length);
	} else if (has_passed(stream, stream->since + GALE_LONGEST_HOLD_BACK)) {
		decline(stream, GALE_MEMORY_LIMIT, false);
	} else {
		session->polls = session->held_back = true;
		return;
	}
	forget_list(stream, &stream->parked);
}

static noinline enum gale_reason write_with_trailer(struct gale_stream *stream,
						    struct gale_chain *data)
{
	struct gale_loop *loop = stream->session->loop;
	struct gale_list list = list_of(&stream->trailer);
	struct gale_lines text = {};
	enum gale_reason reason = GALE_NO_MEMORY;

	if (gale_lines_reserve(&loop->store, &text, list.length + GALE_LIST_GROWTH))
		reason =
			parse(loop, GALE_KIND_REQUEST_TRAILER, stream->exchange->generation->config,
			      text.text, gale_list_write_trailer(text.text, &list));
	if (!reason && !gale_exchange_write(stream->exchange, data, true, &loop->parser.head))
		reason = GALE_NO_MEMORY;
	gale_lines_free(&loop->store, &text);
	forget_list(stream, &stream->trailer);
	return reason;
}

/* The last byte waits for the stream's end, so no server sees a whole request that is too long. */
static noinline enum gale_reason feed(struct gale_stream *stream)
{
	struct gale_store *store = store_of(stream);
	bool withholds = stream->received == stream->length && !stream->request_ended;
	u32 length = min(stream->in.bytes - withholds, gale_exchange_room(stream->exchange));
	bool ends = stream->request_ended && length == stream->in.bytes;
	enum gale_reason reason = GALE_OK;
	struct gale_chain data = {};

	if (!length && !ends)
		return GALE_OK;
	if (!gale_chain_take(store, &data, &stream->in, length))
		return GALE_NO_MEMORY;
	stream->session->held -= length;
	stream->feeds = !ends;
	if (ends && stream->trailer.length)
		reason = write_with_trailer(stream, &data);
	else if (!gale_exchange_write(stream->exchange, &data, ends, NULL))
		reason = GALE_NO_MEMORY;
	gale_chain_clear(store, &data);
	/* While the server keeps up, the window grows as fast as TCP's does at its start. */
	set_quota(stream, stream->quota + (stream->in.bytes < stream->quota / 2 ? length : 0));
	return reason;
}

void gale_stream_time_out(struct gale_stream *stream, enum gale_reason reason)
{
	list_del_init(&stream->lagging);
	if (stream->exchange->responding) {
		gale_stream_fail(stream, reason);
		return;
	}
	gale_exchange_give_up(stream->exchange, reason);
	gale_exchange_advance(stream->exchange);
	wake(&stream->front);
}

static void lag(struct gale_stream *stream, u64 since, u32 timeout, u32 patience,
		enum gale_reason reason)
{
	if (unlikely(gale_pressure()) && patience < timeout) {
		timeout = patience;
		reason = GALE_MEMORY_LIMIT;
	}
	list_move_tail(&stream->lagging, &stream->session->lagging);
	if (has_passed(stream, since + timeout))
		gale_stream_time_out(stream, reason);
}

static noinline void await_body(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;
	u32 outstanding = stream->window + stream->in.bytes;

	if (outstanding <= stream->quota - stream->quota / 8 &&
	    stream->received != stream->length) {
		gale_http2_send_word(session, GALE_FRAME_WINDOW_UPDATE, stream->id,
				     stream->quota - outstanding);
		stream->window += stream->quota - outstanding;
	}
	if (stream->websocket)
		return;
	/* Its timer stands still while it is not the client that holds things up. */
	if (stream->waited)
		stream->since = session->loop->now;
	stream->waited = stream->in.bytes > 1 || stream->exchange->expecting || session->paused;
	look_by(stream, session->loop->now + LOOK_EVERY);
	if (!stream->waited)
		lag(stream, stream->since, config->body_timeout, BODY_PATIENCE, GALE_BODY_TIMEOUT);
}

/* A stream that only waits for its turn, or for the socket, is not to blame. */
static noinline void await_credit(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;
	u64 since = stream->flowed_at;

	look_by(stream, session->loop->now + LOOK_EVERY);
	if (gale_stream_credit(stream) > 0) {
		if (session->credit)
			return;
		since = max(since, session->flowed_at);
	}
	/* The client cannot open a window for bytes that have yet to reach it. */
	if (session->client->conn.blocked)
		since = max(since, session->client->conn.progress);
	lag(stream, since, config->send_timeout, WINDOW_PATIENCE, GALE_SEND_TIMEOUT);
}

/* A 1xx takes no window, so it is the socket that has to hold a flood of them back. */
static void return_credit(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;

	if (unlikely(stream->informed) && session->client->conn.blocked)
		look_by(stream, session->loop->now + GALE_WHEEL_TICK);
	else
		gale_exchange_taken(stream->exchange, stream->out.bytes);
}

static void follow_exchange(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_exchange *exchange = stream->exchange;
	enum gale_reason reason = stream->feeds && !exchange->done ? feed(stream) : GALE_OK;

	if (unlikely(reason))
		gale_exchange_give_up(exchange, reason);
	if (unlikely(stream->websocket) && exchange->responding && !exchange->done &&
	    has_passed(stream, max(stream->since, stream->flowed_at) + config->ws_timeout))
		gale_exchange_give_up(exchange, GALE_TUNNEL_TIMEOUT);
	if (!exchange->done || !exchange->responding)
		gale_exchange_advance(exchange);
	if (!exchange->done) {
		return_credit(stream);
		look_by(stream, exchange->deadline);
		stream->session->polls |= exchange->polls;
	}
	if (unlikely(!list_empty(&stream->lagging)))
		list_del_init(&stream->lagging);
	if (unlikely(!stream->request_ended) && !exchange->done && !stream->reset)
		await_body(stream, config);
	if (stream->out.bytes)
		await_credit(stream, config);
}

/* What a server sent before it failed is passed on. */
static bool is_over(const struct gale_stream *stream)
{
	const struct gale_exchange *exchange = stream->exchange;

	return exchange->done && (!stream->out.bytes || (!exchange->response_ended &&
							 exchange->failure == GALE_CLIENT_STALLED));
}

static void finish(struct gale_stream *stream)
{
	enum gale_reason reason = stream->exchange->failure ?: GALE_NO_MEMORY;

	if (unlikely(hash_hashed(&stream->by_id)))
		send_reset(stream->session, stream->id, stream->response_ended ? GALE_OK : reason);
	gale_stream_free(stream);
}

/*
 * A server may go on with a request after its connection is closed. So the slot of a cancelled one
 * stays taken until its answer comes or, if that takes long, until it would have timed out.
 */
static noinline void bury(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;
	struct gale_exchange *exchange = stream->exchange;

	/* The cache tells of its server's answer only when it is asked. */
	if (exchange && exchange->polls && gale_exchange_is_at_server(exchange))
		gale_exchange_advance(exchange);
	if (exchange && gale_exchange_is_at_server(exchange)) {
		const struct gale_group_config *group =
			&exchange->generation->config->groups[exchange->site->group];

		session->polls |= exchange->polls;
		if (!stream->feeds && !has_passed(stream, stream->since + CANCEL_GRACE))
			return;
		session->ghosts++;
		session->ghosts_until = max(session->ghosts_until,
					    session->loop->now + group->queue.forward_timeout);
	}
	gale_stream_free(stream);
}

static noinline void count_pinned(struct gale_stream *stream)
{
	struct gale_loop *loop = stream->session->loop;
	u32 pinned;

	loop->effort += gale_chain_tighten(&loop->store, &stream->in) / SZ_4K;
	loop->effort += gale_chain_tighten(&loop->store, &stream->out) / SZ_4K;
	pinned = (stream->in.pinned + stream->out.pinned) * PAGE_SIZE + stream->parked.size +
		 stream->trailer.size;
	stream->session->pinned += (long)pinned - stream->pinned;
	stream->pinned = pinned;
}

void gale_stream_advance(struct gale_stream *stream)
{
	const struct gale_config *config = gale_generation_now()->config;

	if (unlikely(!stream->exchange) && !stream->reset)
		unpark(stream, config);
	if (likely(stream->exchange && !stream->reset))
		follow_exchange(stream, config);
	if (unlikely(stream->reset))
		bury(stream);
	else if (stream->exchange && is_over(stream))
		finish(stream);
	else if (stream->in.bytes | stream->out.bytes | stream->parked.size | stream->pinned)
		count_pinned(stream);
}
