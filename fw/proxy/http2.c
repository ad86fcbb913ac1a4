// SPDX-License-Identifier: GPL-2.0
/* The life of an HTTP/2 connection: its start, its timers, and its end. */
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/http2.h"
#include "fw/proxy/http2_session.h"
#include "fw/proxy/roster.h"

/* No HTTP/1 request begins with these bytes of the preface. */
#define TELLING_LENGTH 14
/* What TCP has been given can no longer be overtaken by a more urgent stream. */
#define MOST_UNSENT SZ_32K
/* Data leaves in short bursts, so only heads and replies to frames can fill this. */
#define MOST_OUTPUT SZ_128K
/* In units of gale_window(). While memory is plentiful, all windows of 100 streams fit. */
#define MOST_HELD 48
#define STREAMS_PER_RUN 128
#define MS_PER_ALLOWED_FRAME 10
#define SHED_EVERY 100
#define LONGEST_ROUND_TRIP (2 * MSEC_PER_SEC)

static const u8 farewell_ping[8] = "farewell";

int gale_http2_sniff(const struct gale_reader *reader)
{
	u32 length = min_t(u32, reader->available, TELLING_LENGTH);
	u8 start[TELLING_LENGTH];

	if (!gale_reader_copy(reader, start, length) || memcmp(start, GALE_PREFACE, length))
		return 0;
	if (length == TELLING_LENGTH)
		return 1;
	return reader->eof ? 0 : GALE_PARSE_MORE;
}

void gale_http2_fail(struct gale_http2 *session, enum gale_reason reason)
{
	session->fault = session->fault ?: reason;
	gale_conn_flush(&session->client->conn);
}

void gale_http2_spend(struct gale_http2 *session, u32 frames)
{
	u64 earned = (session->loop->now - session->allowed_at) / MS_PER_ALLOWED_FRAME;

	session->allowed_at += earned * MS_PER_ALLOWED_FRAME;
	gale_http2_earn(session, min_t(u64, earned, U16_MAX));
	session->allowance -= frames;
	if (session->allowance < 0)
		gale_http2_fail(session, GALE_HTTP2_FLOOD);
}

static void send_goaway(struct gale_http2 *session, u32 last, enum gale_reason reason)
{
	const char *name = reason ? gale_reasons[reason].name : "";
	u32 length = min_t(u32, strlen(name), 32);
	u8 payload[8 + 32];

	gale_put_32(payload, last);
	gale_put_32(payload + 4, gale_frames_error_code(reason));
	memcpy(payload + 8, name, length);
	gale_http2_send(session, GALE_FRAME_GOAWAY, 0, 0, payload, 8 + length);
}

void gale_http2_say_farewell(struct gale_http2 *session)
{
	if (session->farewell != GALE_FAREWELL_SAID)
		send_goaway(session, session->last_taken, GALE_OK);
	session->farewell = GALE_FAREWELL_SAID;
}

/* Requests that are on their way come before the answer to the PING, and are still served. */
static noinline void wind_down(struct gale_http2 *session)
{
	if (session->client->expelled)
		gale_http2_say_farewell(session);
	if (!session->farewell) {
		session->farewell = GALE_FAREWELL_WARNED;
		session->warned_at = session->loop->now;
		send_goaway(session, GALE_MAX_31, GALE_OK);
		gale_http2_send(session, GALE_FRAME_PING, 0, 0, farewell_ping,
				sizeof(farewell_ping));
	}
	if (session->farewell == GALE_FAREWELL_WARNED &&
	    gale_client_has_passed(session->client, session->warned_at + LONGEST_ROUND_TRIP))
		gale_http2_say_farewell(session);
}

void gale_http2_release(struct gale_client *client)
{
	struct gale_http2 *session = client->session;
	struct gale_store *store = &session->loop->store;
	struct gale_stream *stream, *next;

	list_for_each_entry_safe(stream, next, &session->streams, listed)
		gale_stream_free(stream);
	gale_lines_free(store, &session->block);
	gale_store_free(store, session->table.ring, GALE_HPACK_TABLE);
	gale_store_free(store, session, sizeof(*session));
	client->session = NULL;
	gale_count_add(GALE_COUNT_HTTP2_ACTIVE, -1);
}

size_t gale_http2_holding(const struct gale_client *client)
{
	const struct gale_http2 *session = client->session;

	return sizeof(*session) + GALE_HPACK_TABLE + session->block.size + session->pinned;
}

static bool is_queued(const struct gale_stream *stream)
{
	const struct gale_exchange *exchange = stream->exchange;

	return !exchange ||
	       (exchange->consumer.attempt && gale_attempt_is_waiting(exchange->consumer.attempt));
}

void gale_http2_shed_waiting(struct gale_client *client, u32 longest_wait)
{
	struct gale_http2 *session = client->session;
	u64 now = session->loop->now;
	struct gale_stream *stream;

	if (now < session->shed_at + SHED_EVERY)
		return;
	session->shed_at = now;
	session->loop->effort += session->open / 8;
	list_for_each_entry(stream, &session->streams, listed)
		if (!stream->reset && now >= stream->since + longest_wait && is_queued(stream))
			gale_stream_fail(stream, GALE_MEMORY_LIMIT);
}

static void close_session(struct gale_http2 *session)
{
	struct gale_client *client = session->client;

	if (session->fault) {
		gale_client_blame(client, session->fault);
		send_goaway(session, session->last_taken, session->fault);
	}
	gale_http2_release(client);
	gale_client_wind_up(client);
}

static bool takes_input(const struct gale_http2 *session)
{
	u32 most_held = gale_pressure() >= GALE_PRESSURE_TIGHT ? SZ_64K : MOST_HELD * gale_window();

	return session->client->conn.out.bytes < MOST_OUTPUT && session->held <= most_held;
}

static void advance_streams(struct gale_http2 *session)
{
	struct gale_stream *stream;
	u32 count = 0;

	if (unlikely(session->loop->now >= session->deadline)) {
		session->deadline = GALE_NEVER;
		list_for_each_entry(stream, &session->streams, listed)
			gale_stream_make_due(stream);
	}
	while (!list_empty(&session->due) && !session->fault && count++ < STREAMS_PER_RUN) {
		stream = list_first_entry(&session->due, struct gale_stream, due);
		list_del_init(&stream->due);
		gale_stream_advance(stream);
	}
	session->loop->effort += count / 2;
	if (unlikely(session->frees_slot))
		list_for_each_entry(stream, &session->streams, listed)
			if (!stream->exchange)
				gale_stream_make_due(stream);
	session->frees_slot = false;
	if (unlikely(!list_empty(&session->due)))
		gale_task_schedule(&session->client->conn.task);
}

/* What the client has sent whole is still answered. */
static noinline void note_fin(struct gale_http2 *session)
{
	struct gale_stream *stream;

	gale_http2_say_farewell(session);
	list_for_each_entry(stream, &session->streams, listed)
		if (!stream->request_ended && !stream->reset)
			gale_stream_fail(stream, GALE_REQUEST_CUT);
}

static void await_frames(struct gale_http2 *session, const struct gale_config *config)
{
	struct gale_client *client = session->client;
	u8 phase = list_empty(&session->streams) ? GALE_CLIENT_HEAD : GALE_CLIENT_WAITING;
	u32 timeout = client->is_new ? config->header_timeout : config->keepalive_timeout;

	if (phase != client->phase)
		gale_client_enter(client, phase);
	if (unlikely(session->block_began)) {
		if (session->paused)
			session->block_began = session->loop->now;
		if (gale_client_has_passed(client, session->block_began + config->header_timeout))
			gale_http2_fail(session, GALE_HEADER_TIMEOUT);
	} else if (phase == GALE_CLIENT_HEAD &&
		   gale_client_has_passed(client, client->began + timeout)) {
		gale_http2_say_farewell(session);
	}
}

/*
 * All streams share one account. When that is spent, those that lag pay for it. Returns false if
 * it is the socket that lags, where a GOAWAY would wait too.
 */
static noinline bool check_pace(struct gale_http2 *session, const struct gale_config *config)
{
	struct gale_client *client = session->client;
	bool stalls = client->conn.blocked || (session->block_began && !session->paused);
	struct gale_stream *stream =
		list_first_entry_or_null(&session->lagging, struct gale_stream, lagging);
	struct gale_stream *next;

	if (gale_guard_keeps_pace(client, config, stream ? stream->exchange : NULL,
				  stalls || stream))
		return true;
	if (client->conn.blocked)
		return false;
	if (stalls)
		gale_http2_fail(session, GALE_TOO_SLOW);
	else
		list_for_each_entry_safe(stream, next, &session->lagging, lagging)
			gale_stream_time_out(stream, GALE_TOO_SLOW);
	return true;
}

/* Returns why the connection cannot even carry a GOAWAY. */
static enum gale_reason check_socket(struct gale_http2 *session, const struct gale_config *config)
{
	struct gale_client *client = session->client;

	if (unlikely(client->conn.broken))
		return client->conn.broken;
	if (unlikely(gale_service() == GALE_STOPPING))
		return GALE_STOPPED;
	return gale_client_send_timed_out(client, config) ? GALE_SEND_TIMEOUT : GALE_OK;
}

static noinline void drop(struct gale_http2 *session, enum gale_reason reason)
{
	struct gale_client *client = session->client;

	if (!list_empty(&session->streams) ||
	    (reason != GALE_CLIENT_RESET && reason != GALE_STOPPED))
		gale_client_blame(client, reason);
	gale_client_drop(client);
}

/* Runs after every event, and draws all conclusions from the state that it has left. */
static void settle(struct gale_http2 *session)
{
	const struct gale_config *config = gale_generation_now()->config;
	struct gale_client *client = session->client;
	struct gale_conn *conn = &client->conn;
	enum gale_reason reason = check_socket(session, config);

	if (unlikely(reason)) {
		drop(session, reason);
		return;
	}
	if (unlikely(conn->eof) && !conn->unread && !session->fault)
		note_fin(session);
	gale_http2_pump(session);
	advance_streams(session);
	session->paused = !takes_input(session);
	await_frames(session, config);
	if (unlikely(config->protection.paces) && !check_pace(session, config)) {
		drop(session, GALE_TOO_SLOW);
		return;
	}
	if (unlikely(gale_service() == GALE_DRAINING || client->last))
		wind_down(session);
	if (unlikely(session->fault) ||
	    (unlikely(session->farewell == GALE_FAREWELL_SAID) && list_empty(&session->streams))) {
		close_session(session);
		return;
	}
	gale_task_run_by(&conn->task, session->deadline);
	if (unlikely(conn->unread) && session->paused)
		gale_task_run_by(&conn->task, session->loop->now + MSEC_PER_SEC / 4);
	else if (unlikely(conn->unread))
		gale_task_schedule(&conn->task);
	if (unlikely(session->held_back)) {
		session->held_back = false;
		gale_roster_hold_back(client);
	}
}

static noinline void poll_streams(struct gale_http2 *session)
{
	struct gale_stream *stream;

	session->polls = false;
	list_for_each_entry(stream, &session->streams, listed)
		if (!stream->exchange || stream->exchange->polls)
			gale_stream_make_due(stream);
}

static void session_run(struct gale_task *task)
{
	struct gale_client *client = container_of(task, struct gale_client, conn.task);
	struct gale_http2 *session = client->session;
	struct gale_reader reader gale_uninitialized;

	if (!gale_reader_open(&reader, &client->conn))
		return;
	if (takes_input(session))
		gale_http2_read(session, &reader);
	gale_reader_close(&reader, session->in_body || session->block_began ? GALE_ACK_PROMPTLY :
									      GALE_ACK_WITH_REPLY);
	if (unlikely(session->polls))
		poll_streams(session);
	settle(session);
}

static void session_written(struct gale_conn *conn)
{
	settle(container_of(conn, struct gale_client, conn)->session);
}

static const struct gale_conn_ops session_ops = {
	.written = session_written,
	.free = gale_client_free,
	.rx_bytes = GALE_COUNT_CLIENT_RX_BYTES,
	.tx_bytes = GALE_COUNT_CLIENT_TX_BYTES,
};

static void send_settings(struct gale_http2 *session, const struct gale_config *config)
{
	u8 settings[4 * GALE_SETTING_SIZE], *at = settings;

	at = gale_put_setting(at, GALE_SETTING_STREAMS, session->max_streams);
	at = gale_put_setting(at, GALE_SETTING_LIST_SIZE, config->max_head_size);
	at = gale_put_setting(at, GALE_SETTING_CONNECT, 1);
	at = gale_put_setting(at, GALE_SETTING_NO_OLD_PRIORITIES, 1);
	gale_http2_send(session, GALE_FRAME_SETTINGS, 0, 0, settings, at - settings);
	gale_http2_send_word(session, GALE_FRAME_WINDOW_UPDATE, 0,
			     GALE_SESSION_WINDOW - GALE_DEFAULT_WINDOW);
}

bool gale_http2_start(struct gale_client *client)
{
	const struct gale_config *config = gale_generation_now()->config;
	struct gale_loop *loop = gale_client_loop(client);
	struct gale_http2 *session =
		gale_store_alloc(&loop->store, sizeof(*session), GALE_FAULT_SESSION);
	u8 *ring = session ? gale_store_alloc(&loop->store, GALE_HPACK_TABLE, GALE_FAULT_SESSION) :
			     NULL;

	if (!ring) {
		if (session)
			gale_store_free(&loop->store, session, sizeof(*session));
		return false;
	}
	memset(session, 0, sizeof(*session));
	session->client = client;
	session->loop = loop;
	session->deadline = GALE_NEVER;
	session->max_streams = config->max_concurrent_streams;
	session->credit = GALE_DEFAULT_WINDOW;
	session->initial_credit = session->next_initial_credit = GALE_DEFAULT_WINDOW;
	session->table_size = GALE_HPACK_TABLE;
	session->allowed_at = loop->now;
	gale_http2_earn(session, U16_MAX);
	INIT_LIST_HEAD(&session->streams);
	INIT_LIST_HEAD(&session->due);
	INIT_LIST_HEAD(&session->ready);
	INIT_LIST_HEAD(&session->lagging);
	gale_hpack_init(&session->table, ring);
	client->session = session;
	client->conn.ops = &session_ops;
	gale_conn_limit_unsent(&client->conn, MOST_UNSENT);
	client->conn.task.run = session_run;
	gale_count(GALE_COUNT_HTTP2_ACTIVE);
	send_settings(session, config);
	/* Not even a GOAWAY may come before the settings. */
	if (session->fault)
		return false;
	gale_task_schedule(&client->conn.task);
	return true;
}
