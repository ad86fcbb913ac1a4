// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/answer.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/http2.h"
#include "fw/proxy/opening.h"
#include "fw/proxy/preamble.h"
#include "fw/proxy/roster.h"
#include "tls/tls.h"

static void go_on_with(struct gale_task *task, void (*run)(struct gale_task *task))
{
	task->run = run;
	run(task);
}

static bool has_given_up(struct gale_client *client)
{
	return client->conn.eof || gale_service() == GALE_STOPPING ||
	       gale_client_drain_is_over(client);
}

static bool is_overdue(struct gale_client *client)
{
	return gale_client_has_passed(
		client, client->began + gale_generation_now()->config->header_timeout);
}

/* For a client that owes its first bytes. */
static void await_more(struct gale_client *client)
{
	if (client->conn.broken || has_given_up(client) || is_overdue(client))
		gale_client_drop(client);
}

static void begin_http(struct gale_client *client, bool is_http2)
{
	if (!is_http2)
		go_on_with(&client->conn.task, gale_client_run);
	else if (!gale_http2_start(client))
		gale_client_drop_for(client, GALE_NO_MEMORY);
}

/* On a clear connection that may carry either version, the first bytes tell which. */
static void sniff_run(struct gale_task *task)
{
	struct gale_client *client = container_of(task, struct gale_client, conn.task);
	struct gale_reader reader;
	int is_http2;

	if (!gale_reader_open(&reader, &client->conn))
		return;
	is_http2 = gale_http2_sniff(&reader);
	gale_reader_close(&reader, GALE_ACK_WITH_REPLY);
	if (is_http2 != GALE_PARSE_MORE)
		begin_http(client, is_http2);
	else
		await_more(client);
}

static void handshake_run(struct gale_task *task)
{
	struct gale_client *client = container_of(task, struct gale_client, conn.task);
	struct gale_reader reader;

	if (!gale_reader_open(&reader, &client->conn))
		return;
	gale_reader_close(&reader, GALE_ACK_PER_READ);
	if (gale_tls_outcome(&client->conn)) {
		gale_client_enter(client, GALE_CLIENT_HEAD);
		begin_http(client,
			   gale_tls_outcome(&client->conn)->protocol == GALE_PROTOCOL_HTTP2);
	} else if (client->conn.broken) {
		gale_client_drop_broken(client);
	} else if (has_given_up(client)) {
		gale_client_drop(client);
	} else if (is_overdue(client)) {
		gale_client_drop_for(client, GALE_HANDSHAKE_TIMEOUT);
	}
}

/* The first byte tells a record from a request. Until it comes, a client costs no more than any. */
static void hello_run(struct gale_task *task)
{
	struct gale_client *client = container_of(task, struct gale_client, conn.task);
	struct gale_reader reader;
	int first;

	if (!gale_reader_open(&reader, &client->conn))
		return;
	first = gale_reader_peek(&reader) ? *reader.data : -1;
	gale_reader_close(&reader, GALE_ACK_PER_READ);
	if (first < 0) {
		await_more(client);
	} else if (first >= 'A' && first <= 'Z') {
		gale_client_fail(client, GALE_PLAIN_HTTP);
		go_on_with(task, gale_client_run);
	} else if (gale_tls_accept(&client->conn,
				   gale_client_listener(client, gale_generation_now()))) {
		go_on_with(task, handshake_run);
	} else {
		gale_client_drop_for(client, GALE_NO_MEMORY);
	}
}

/* A refusal that needs a handshake first would cost what the limits are there to save. */
static void begin_protocol(struct gale_client *client)
{
	const struct gale_generation *generation = gale_generation_now();
	const struct gale_config *config = generation->config;
	const struct gale_listen_config *listener = gale_client_listener(client, generation);
	bool tls = listener->tls, sniffs = listener->protocols & BIT(GALE_PROTOCOL_HTTP2);
	enum gale_reason reason = GALE_OK;
	u64 wait;

	if (unlikely(config->protection.limits_connections))
		reason = gale_guard_connection(client, config, &wait);
	if (tls && !reason)
		reason = gale_guard_handshake(client, config, &wait);
	if (tls && reason) {
		client->cut = true;
		gale_client_drop_for(client, reason);
		return;
	}
	if (unlikely(reason)) {
		client->expelled = true;
		gale_client_fail(client, reason);
		if (client->exchange)
			gale_answer_retry_after(client->exchange, wait);
	}
	if (tls)
		go_on_with(&client->conn.task, hello_run);
	else
		go_on_with(&client->conn.task, sniffs && !reason ? sniff_run : gale_client_run);
}

static void preamble_run(struct gale_task *task)
{
	struct gale_client *client = container_of(task, struct gale_client, conn.task);
	const struct gale_config *config = gale_generation_now()->config;
	struct gale_reader reader;
	int result;

	if (!gale_reader_open(&reader, &client->conn))
		return;
	result = gale_preamble_read(client, &reader, config);
	gale_reader_close(&reader, GALE_ACK_PROMPTLY);
	if (result == GALE_OK)
		begin_protocol(client);
	else if (result != GALE_PARSE_MORE)
		gale_client_drop_for(client, result);
	else
		await_more(client);
}

void gale_opening_run(struct gale_task *task)
{
	struct gale_client *client = container_of(task, struct gale_client, conn.task);

	gale_roster_add(client);
	gale_client_enter(client, GALE_CLIENT_HEAD);
	if (gale_client_listener(client, gale_generation_now())->proxy_protocol)
		go_on_with(task, preamble_run);
	else
		begin_protocol(client);
}
