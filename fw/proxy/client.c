// SPDX-License-Identifier: GPL-2.0
#include <net/sock.h>

#include "fw/net/budget.h"
#include "fw/net/socket.h"
#include "fw/observe/log.h"
#include "fw/proxy/exchange.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/http1.h"
#include "fw/proxy/http2.h"
#include "fw/proxy/opening.h"
#include "fw/proxy/roster.h"

/* Closing over unread input is a reset, which can destroy a reply that is not read yet. */
#define LINGER_IDLE (5 * MSEC_PER_SEC)
#define LINGER_TOTAL (30 * MSEC_PER_SEC)
#define LINGER_EXPELLED MSEC_PER_SEC
/* When Gale stops, a request may be on its way on a connection that looks idle. */
#define DRAIN_IDLE (2 * MSEC_PER_SEC)

static struct kmem_cache *clients;

static const struct gale_config *config_of(const struct gale_client *client)
{
	return (client->exchange ? client->exchange->generation : gale_generation_now())->config;
}

void gale_client_enter(struct gale_client *client, enum gale_client_phase phase)
{
	client->phase = phase;
	client->began = client->since = gale_client_loop(client)->now;
}

static void end_exchange(struct gale_client *client)
{
	if (client->exchange)
		gale_exchange_close(client->exchange);
	client->exchange = NULL;
	gale_intake_release(&client->intake, gale_client_loop(client));
}

noinline void gale_client_drop(struct gale_client *client)
{
	bool reset = client->exchange || client->cut || gale_conn_has_output(&client->conn) ||
		     client->conn.unacked > client->conn.shut;

	end_exchange(client);
	if (client->session) {
		reset |= client->phase == GALE_CLIENT_WAITING;
		gale_http2_release(client);
	}
	if (client->kept)
		gale_attempt_release(client->kept);
	if (client->counted)
		gale_guard_disconnect(client);
	gale_roster_remove(client);
	gale_conn_close(&client->conn, reset);
}

void gale_client_blame(struct gale_client *client, enum gale_reason reason)
{
	gale_report(reason, "client", &client->peer);
	client->failure = reason;
}

noinline void gale_client_drop_for(struct gale_client *client, enum gale_reason reason)
{
	gale_client_blame(client, reason);
	gale_client_drop(client);
}

noinline void gale_client_drop_broken(struct gale_client *client)
{
	enum gale_reason reason = client->conn.broken;

	if (client->exchange || reason != GALE_CLIENT_RESET)
		gale_client_blame(client, reason);
	client->cut = reason != GALE_CLIENT_RESET;
	gale_client_drop(client);
}

static noinline void close_unfinished(struct gale_client *client)
{
	const struct gale_exchange *exchange = client->exchange;

	if (!exchange || !exchange->responding)
		gale_http1_refuse(client);
	else
		client->cut = client->until_close;
	end_exchange(client);
	gale_client_enter(client, GALE_CLIENT_CLOSING);
	gale_conn_flush(&client->conn);
}

/* If the lack of memory came after the head was read, the reader is behind it. */
static void open_refused(struct gale_client *client, enum gale_reason reason,
			 const struct gale_reader *reader)
{
	struct gale_glimpse glimpse = gale_glimpse_of(
		gale_intake_seen(&client->intake, reason == GALE_NO_MEMORY ? NULL : reader));

	client->exchange = gale_exchange_open(client, gale_generation_now(), NULL);
	if (client->exchange)
		gale_story_begin_refused(&client->exchange->story, client, &glimpse);
	else
		gale_story_of_refusal(client, &glimpse, reason, GALE_FAREWELL_STATUS);
}

/* For a fault in what the client sends or fails to send, after which the connection must end. */
static noinline void fail_at(struct gale_client *client, enum gale_reason reason,
			     const struct gale_reader *reader)
{
	gale_report(reason, "client", &client->peer);
	client->last = true;
	client->phase = GALE_CLIENT_WAITING;
	if (!client->exchange)
		open_refused(client, reason, reader);
	if (!client->exchange) {
		close_unfinished(client);
		return;
	}
	gale_exchange_fail(client->exchange, reason);
	gale_conn_flush(&client->conn);
}

void gale_client_fail(struct gale_client *client, enum gale_reason reason)
{
	fail_at(client, reason, NULL);
}

/* Returns false if the client is gone. */
static bool follow_exchange(struct gale_client *client)
{
	struct gale_exchange *exchange = client->exchange;

	if (!exchange->done || !exchange->responding)
		gale_exchange_advance(exchange);
	if (unlikely(client->tunnel) && exchange->response_ended)
		gale_conn_shutdown(&client->conn);
	if (!exchange->done)
		return true;
	if (likely(exchange->response_ended)) {
		bool last = client->last || client->phase != GALE_CLIENT_WAITING;

		end_exchange(client);
		gale_client_enter(client, last ? GALE_CLIENT_CLOSING : GALE_CLIENT_HEAD);
	} else if ((exchange->failure == GALE_CLIENT_STALLED && exchange->responding) ||
		   exchange->watch & GALE_WATCH_SILENCED) {
		gale_client_drop(client);
		return false;
	} else {
		close_unfinished(client);
	}
	return true;
}

/* The last of the memory is for clients that have been served before, or have begun a head. */
bool gale_client_is_held_back(const struct gale_client *client)
{
	enum gale_pressure level = gale_pressure();

	if (level < GALE_PRESSURE_TIGHT || client->admitted)
		return false;
	return level > GALE_PRESSURE_TIGHT || (client->is_new && !client->intake.gather);
}

static bool takes_input(const struct gale_client *client)
{
	if (likely(client->phase == GALE_CLIENT_HEAD))
		return client->conn.out.bytes < gale_window();
	if (client->phase == GALE_CLIENT_BODY)
		return gale_exchange_room(client->exchange);
	return client->phase == GALE_CLIENT_CLOSING;
}

/* Returns false if the client is gone. */
static noinline bool seek_admission(struct gale_client *client)
{
	client->held_back_since = client->held_back_since ?: gale_client_loop(client)->now;
	if (!gale_client_has_passed(client, client->held_back_since + GALE_LONGEST_HOLD_BACK))
		return gale_roster_hold_back(client);
	gale_client_fail(client, GALE_MEMORY_LIMIT);
	return true;
}

bool gale_client_drain_is_over(struct gale_client *client)
{
	return unlikely(gale_service() == GALE_DRAINING) &&
	       gale_client_has_passed(client,
				      max(client->began, gale_service_since()) + DRAIN_IDLE);
}

static void await_request(struct gale_client *client, const struct gale_config *config)
{
	u64 idle_since = max(client->began, client->conn.progress);

	if (unlikely(client->intake.gather) && gale_intake_has_begun(&client->intake)) {
		if (gale_client_has_passed(client, client->began + config->header_timeout))
			gale_client_fail(client, GALE_HEADER_TIMEOUT);
	} else if (!gale_conn_is_sending(&client->conn) && !client->conn.unread) {
		u32 timeout = client->is_new ? config->header_timeout : config->keepalive_timeout;

		if (gale_client_has_passed(client, idle_since + timeout) ||
		    gale_client_drain_is_over(client))
			gale_client_drop(client);
	} else {
		gale_client_has_passed(client, idle_since + config->keepalive_timeout);
	}
}

static noinline void await_close(struct gale_client *client)
{
	struct gale_conn *conn = &client->conn;
	u64 from = max(client->began, conn->progress);

	if (client->expelled && gale_client_has_passed(client, client->began + LINGER_EXPELLED)) {
		gale_client_drop(client);
		return;
	}
	if (!client->cut)
		gale_conn_shutdown(conn);
	if (gale_conn_is_sending(conn)) {
		if (client->cut)
			gale_task_run_by(&conn->task,
					 gale_client_loop(client)->now + GALE_WHEEL_TICK);
		return;
	}
	if (client->cut || (conn->shut && conn->eof && !conn->unread) ||
	    gale_client_drain_is_over(client) ||
	    gale_client_has_passed(
		    client, min(max(from, client->since) + LINGER_IDLE, from + LINGER_TOTAL)))
		gale_client_drop(client);
}

static void await_exchange(struct gale_client *client, const struct gale_config *config)
{
	struct gale_exchange *exchange = client->exchange;

	if (unlikely(exchange->done))
		return;
	gale_task_run_by(&client->conn.task, exchange->deadline);
	if (unlikely(client->tunnel)) {
		if (gale_client_has_passed(
			    client, max3(client->began, client->since, client->conn.progress) +
					    config->ws_timeout))
			gale_client_fail(client, GALE_TUNNEL_TIMEOUT);
	} else if (unlikely(client->phase == GALE_CLIENT_BODY) && client->since) {
		if (gale_client_has_passed(client, client->since + config->body_timeout))
			gale_client_fail(client, GALE_BODY_TIMEOUT);
	}
}

/* Returns false if the client is gone. */
static bool invite_input(struct gale_client *client)
{
	struct gale_conn *conn = &client->conn;
	bool takes = takes_input(client);

	if (unlikely(client->phase == GALE_CLIENT_BODY) && !client->tunnel) {
		if (!takes || client->exchange->expecting)
			client->since = 0;
		else if (!client->since)
			client->since = gale_client_loop(client)->now;
	}
	if (likely(!conn->unread && !conn->eof) || !takes)
		return true;
	if (client->phase == GALE_CLIENT_HEAD && conn->unread && gale_client_is_held_back(client))
		return seek_admission(client);
	if (conn->unread || client->phase != GALE_CLIENT_CLOSING)
		gale_task_schedule(&conn->task);
	return true;
}

static bool owes_input(const struct gale_client *client)
{
	if (client->phase == GALE_CLIENT_HEAD)
		return client->intake.gather && !client->held_back_since &&
		       gale_intake_has_begun(&client->intake);
	return client->phase == GALE_CLIENT_BODY && client->since && !client->exchange->done;
}

static noinline bool keeps_pace(struct gale_client *client, const struct gale_config *config)
{
	bool stalls_output = gale_conn_has_output(&client->conn);

	if (client->tunnel || gale_guard_keeps_pace(client, config, client->exchange,
						    stalls_output || owes_input(client)))
		return true;
	if (stalls_output)
		gale_client_drop_for(client, GALE_TOO_SLOW);
	else
		gale_client_fail(client, GALE_TOO_SLOW);
	return false;
}

/* After both sides' FIN the socket is closed too, with the client's last bytes still to read. */
static bool is_lost(const struct gale_client *client)
{
	const struct gale_conn *conn = &client->conn;

	return unlikely(conn->broken) && !(client->exchange && conn->shut && conn->eof);
}

/* Runs after every event, and draws all conclusions from the state that it has left. */
static noinline gale_flat void settle(struct gale_client *client)
{
	const struct gale_config *config;

	if (is_lost(client)) {
		gale_client_drop_broken(client);
		return;
	}
	if (client->exchange && !follow_exchange(client))
		return;
	config = config_of(client);
	if (gale_client_send_timed_out(client, config)) {
		gale_client_drop_for(client, GALE_SEND_TIMEOUT);
		return;
	}
	if (!invite_input(client))
		return;
	if (unlikely(config->protection.paces) && !keeps_pace(client, config))
		return;
	if (client->exchange)
		await_exchange(client, config);
	else if (likely(client->phase == GALE_CLIENT_HEAD))
		await_request(client, config);
	else
		await_close(client);
}

/* The newest request goes first, so that it need not wait for a flood that came before it. */
static noinline enum gale_reason read_head_sparingly(struct gale_client *client,
						     struct gale_reader *reader)
{
	enum gale_reason reason;

	if (reader->available && gale_client_is_held_back(client))
		return GALE_OK;
	reason = gale_http1_read_head(client, reader, gale_generation_now());
	if (client->exchange)
		client->exchange->flags |= GALE_ATTEMPT_AGAIN;
	return reason;
}

static void read_input(struct gale_client *client, struct gale_reader *reader)
{
	enum gale_reason reason = GALE_OK;

	if (client->phase == GALE_CLIENT_HEAD)
		reason = likely(gale_window() > GALE_SMALLEST_WINDOW) ?
				 gale_http1_read_head(client, reader, gale_generation_now()) :
				 read_head_sparingly(client, reader);
	if (unlikely(client->phase == GALE_CLIENT_BODY) && !reason)
		reason = gale_http1_read_body(client, reader);
	if (unlikely(reason))
		fail_at(client, reason, reader);
	if (unlikely(client->phase == GALE_CLIENT_CLOSING) && reader->available) {
		gale_reader_skip(reader, min_t(u32, reader->available, SZ_256K));
		client->since = gale_client_loop(client)->now;
	}
}

static enum gale_ack ack_for(const struct gale_client *client)
{
	if (likely(client->phase == GALE_CLIENT_WAITING))
		return GALE_ACK_WITH_REPLY;
	return client->phase == GALE_CLIENT_HEAD && !client->intake.gather ? GALE_ACK_PER_READ :
									     GALE_ACK_PROMPTLY;
}

gale_flat void gale_client_run(struct gale_task *task)
{
	struct gale_client *client = container_of(task, struct gale_client, conn.task);
	struct gale_reader reader gale_uninitialized;

	if (!gale_reader_open(&reader, &client->conn))
		return;
	if (takes_input(client))
		read_input(client, &reader);
	gale_reader_close(&reader, ack_for(client));
	if (likely(gale_service() != GALE_STOPPING))
		settle(client);
	else if (client->exchange)
		gale_client_drop_for(client, GALE_STOPPED);
	else
		gale_client_drop(client);
}

static void client_written(struct gale_conn *conn)
{
	struct gale_client *client = container_of(conn, struct gale_client, conn);

	if (client->exchange && !client->exchange->done)
		gale_exchange_taken(client->exchange, conn->out.bytes);
	settle(client);
}

void gale_client_free(struct gale_conn *conn)
{
	kmem_cache_free(clients, container_of(conn, struct gale_client, conn));
	gale_budget_charge(-(long)kmem_cache_size(clients));
	gale_count_add(GALE_COUNT_CLIENT_ACTIVE, -1);
}

static const struct gale_conn_ops client_ops = {
	.written = client_written,
	.free = gale_client_free,
	.rx_bytes = GALE_COUNT_CLIENT_RX_BYTES,
	.tx_bytes = GALE_COUNT_CLIENT_TX_BYTES,
};

void gale_client_wind_up(struct gale_client *client)
{
	client->conn.ops = &client_ops;
	client->conn.task.run = gale_client_run;
	gale_client_enter(client, GALE_CLIENT_CLOSING);
	gale_conn_flush(&client->conn);
}

void gale_client_adopt(struct socket *socket)
{
	struct gale_client *client = NULL;

	if (!gale_fault(GALE_FAULT_CLIENT))
		client = kmem_cache_zalloc(clients, GFP_KERNEL | __GFP_NOWARN);
	if (!client) {
		gale_count_failure(GALE_NO_MEMORY);
		sock_no_linger(socket->sk);
		gale_socket_detach(socket);
		sock_release(socket);
		return;
	}
	gale_budget_charge(kmem_cache_size(clients));
	gale_count(GALE_COUNT_CLIENT_ACCEPTED);
	gale_count(GALE_COUNT_CLIENT_ACTIVE);
	client->is_new = true;
	gale_socket_ends(socket, &client->local, &client->peer);
	client->destination = client->local;
	client->peer_length = gale_address_format(client->peer_text, &client->peer.address);
	gale_conn_init(&client->conn, socket, gale_arrival_loop(socket->sk), gale_opening_run,
		       &client_ops);
	gale_task_let_go(&client->conn.task);
}

int gale_clients_init(void)
{
	/* An idle client must cost under 512 bytes, which whole cache lines would come to. */
	static_assert(sizeof(struct gale_client) < 512);
	clients = KMEM_CACHE(gale_client, 0);
	return clients ? 0 : -ENOMEM;
}

void gale_clients_exit(void)
{
	kmem_cache_destroy(clients);
}
