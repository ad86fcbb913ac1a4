// SPDX-License-Identifier: GPL-2.0
/* One stream of an HTTP/2 connection: how it follows its exchange, its timers, and its end. */
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/http2_session.h"
#include "fw/proxy/roster.h"

/* How long a server may take to answer a cancelled request, before its connection is closed. */
#define CANCEL_GRACE MSEC_PER_SEC
/* How long a body or a window may stand still while memory is short. A window costs more. */
#define BODY_PATIENCE (4 * MSEC_PER_SEC)
#define WINDOW_PATIENCE (gale_pressure() == GALE_PRESSURE_HIGH ? MSEC_PER_SEC : LOOK_EVERY)
/* Nothing tells a stalled stream that memory has become short. */
#define LOOK_EVERY 250

static_assert(sizeof(struct gale_stream) <= GALE_CELL_SIZE);

static void wake(struct gale_front *front)
{
	struct gale_stream *stream = container_of(front, struct gale_stream, front);

	gale_stream_make_due(stream);
	gale_conn_flush(&stream->session->client->conn);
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
	unhash(stream);
	list_del_init(&stream->ready);
	list_del_init(&stream->lagging);
	gale_stream_forget_request(stream);
	gale_chain_clear(gale_stream_store(stream), &stream->out);
	if (unlikely(stream->last_block.text))
		gale_lines_free(gale_stream_store(stream), &stream->last_block);
}

void gale_stream_free(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;

	if (unlikely(!stream->exchange))
		gale_stream_tell_failure(stream, session->client->failure);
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
	gale_cell_put(gale_stream_store(stream), stream);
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
	if (!stream->response_ended) {
		gale_count_failure(GALE_HTTP2_CANCELLED);
		gale_stream_tell_failure(stream, GALE_HTTP2_CANCELLED);
	}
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
	gale_stream_tell_failure(stream, reason);
	if (hash_hashed(&stream->by_id))
		gale_http2_refuse(stream->session, stream->id, reason);
	cut_off(stream);
}

struct gale_stream *gale_stream_new(struct gale_http2 *session, u32 id)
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
	if (!gale_stream_has_passed(stream, since + timeout))
		return;
	/* Or the streams that wait behind it would only take its place, one after the other. */
	if (reason == GALE_MEMORY_LIMIT && stream->out.bytes)
		gale_roster_suspect(stream->session->client);
	gale_stream_time_out(stream, reason);
}

static noinline void await_body(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;

	gale_stream_invite(stream);
	if (stream->websocket)
		return;
	/* Its timer stands still while it is not the client that holds things up. */
	if (stream->waited)
		stream->since = session->loop->now;
	stream->waited = stream->in.bytes > 1 || stream->exchange->expecting || session->paused;
	gale_stream_look_by(stream, session->loop->now + LOOK_EVERY);
	if (!stream->waited)
		lag(stream, stream->since, config->body_timeout, BODY_PATIENCE, GALE_BODY_TIMEOUT);
}

/* A stream that only waits for its turn, or for the socket, is not to blame. */
static noinline void await_credit(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;
	u64 since = stream->flowed_at;

	gale_stream_look_by(stream, session->loop->now + LOOK_EVERY);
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
		gale_stream_look_by(stream, session->loop->now + GALE_WHEEL_TICK);
	else
		gale_exchange_taken(stream->exchange, stream->out.bytes);
}

static void follow_exchange(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_exchange *exchange = stream->exchange;
	enum gale_reason reason =
		stream->feeds && !exchange->done ? gale_stream_feed(stream) : GALE_OK;

	if (unlikely(reason))
		gale_exchange_give_up(exchange, reason);
	if (unlikely(stream->websocket) && exchange->responding && !exchange->done &&
	    gale_stream_has_passed(stream,
				   max(stream->since, stream->flowed_at) + config->ws_timeout))
		gale_exchange_give_up(exchange, GALE_TUNNEL_TIMEOUT);
	if (!exchange->done || !exchange->responding)
		gale_exchange_advance(exchange);
	if (!exchange->done) {
		return_credit(stream);
		gale_stream_look_by(stream, exchange->deadline);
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
		if (!stream->feeds && !gale_stream_has_passed(stream, stream->since + CANCEL_GRACE))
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

	gale_loop_tighten(loop, &stream->in, 4, 32);
	/* While it stands still, a few segments would pin the driver's large pages. */
	if (unlikely(gale_window() < GALE_LARGEST_WINDOW) &&
	    (!gale_stream_room(stream) || stream->session->client->conn.blocked))
		gale_loop_tighten(loop, &stream->out, 2, 4);
	else
		gale_loop_tighten(loop, &stream->out, 4, 32);
	pinned = (stream->in.pinned + stream->out.pinned) * PAGE_SIZE + stream->parked.size +
		 stream->trailer.size;
	stream->session->pinned += (long)pinned - stream->pinned;
	stream->pinned = pinned;
}

void gale_stream_advance(struct gale_stream *stream)
{
	const struct gale_config *config = gale_generation_now()->config;

	if (unlikely(!stream->exchange) && !stream->reset)
		gale_stream_unpark(stream, config);
	if (likely(stream->exchange && !stream->reset))
		follow_exchange(stream, config);
	if (unlikely(stream->reset))
		bury(stream);
	else if (stream->exchange && is_over(stream))
		finish(stream);
	else if (stream->in.bytes | stream->out.bytes | stream->parked.size | stream->pinned)
		count_pinned(stream);
}
