// SPDX-License-Identifier: GPL-2.0
#include "fw/http/writer.h"
#include "fw/proxy/exchange.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/http1.h"
#include "fw/proxy/roster.h"

static noinline enum gale_reason await_rest(struct gale_client *client,
					    const struct gale_reader *reader,
					    const struct gale_config *config, bool had_begun)
{
	bool has_begun = gale_intake_has_begun(&client->intake);

	if (has_begun && config->protection.limits_heads) {
		enum gale_reason reason = gale_guard_unfinished(
			client, config,
			gale_intake_unfinished(&client->intake, gale_client_loop(client)));

		if (reason)
			return reason;
	}
	if (has_begun && !had_begun)
		client->began = gale_client_loop(client)->now;
	if (!reader->eof || reader->available)
		return GALE_OK;
	if (has_begun)
		return GALE_REQUEST_CUT;
	gale_client_enter(client, GALE_CLIENT_CLOSING);
	return GALE_OK;
}

enum gale_reason gale_http1_read_head(struct gale_client *client, struct gale_reader *reader,
				      struct gale_generation *generation)
{
	bool had_begun = client->intake.gather && gale_intake_has_begun(&client->intake);
	const struct gale_head *head;
	struct gale_parcel parcel gale_uninitialized;
	int result = gale_intake_head(&client->intake, reader, GALE_KIND_REQUEST,
				      gale_request_limits_of(generation->config), &parcel);

	client->admitted = false;
	client->held_back_since = 0;
	if (unlikely(result != GALE_OK))
		return result == GALE_PARSE_MORE ?
			       await_rest(client, reader, generation->config, had_begun) :
			       result;
	head = parcel.head;
	gale_count(GALE_COUNT_CLIENT_MESSAGES);
	client->is_new = false;
	client->http_1_0 = head->flags & GALE_HEAD_HTTP_1_0;
	client->mark = gale_reader_mark(reader);
	client->last = head->flags & GALE_HEAD_CLOSE;
	client->chunked = false;
	gale_client_enter(client, head->framing ? GALE_CLIENT_BODY : GALE_CLIENT_WAITING);
	if (unlikely(head->framing))
		gale_intake_expect(&client->intake, head->framing, head->content_length);
	client->exchange = gale_exchange_open(client, generation, &parcel);
	gale_intake_release(&client->intake, gale_client_loop(client));
	return client->exchange ? GALE_OK : GALE_NO_MEMORY;
}

noinline enum gale_reason gale_http1_read_body(struct gale_client *client,
					       struct gale_reader *reader)
{
	struct gale_exchange *exchange = client->exchange;
	struct gale_loop *loop = gale_client_loop(client);
	u32 position = reader->position;
	struct gale_chain data = {};
	struct gale_parcel trailer;
	int result = gale_intake_body(&client->intake, reader, gale_exchange_room(exchange),
				      gale_request_limits_of(exchange->generation->config), &data,
				      &trailer);

	if (reader->position != position)
		client->since = loop->now;
	if (result == GALE_PARSE_MORE && reader->eof && !reader->available)
		result = GALE_REQUEST_CUT;
	if ((result == GALE_OK || (result == GALE_PARSE_MORE && data.bytes)) &&
	    !gale_exchange_write(exchange, &data, result == GALE_OK, trailer.head))
		result = GALE_NO_MEMORY;
	gale_chain_clear(&loop->store, &data);
	if (result == GALE_PARSE_MORE)
		return GALE_OK;
	gale_intake_release(&client->intake, loop);
	if (result == GALE_OK)
		client->phase = GALE_CLIENT_WAITING;
	return result;
}

static void end_head(struct gale_pen *pen, struct gale_client *client)
{
	if (unlikely(gale_service() != GALE_SERVING))
		client->last = true;
	if (unlikely(client->last))
		gale_pen_literal(pen, "Connection: close\r\n");
	else if (unlikely(client->http_1_0))
		gale_pen_literal(pen, "Connection: keep-alive\r\n");
	gale_pen_literal(pen, "\r\n");
}

static void choose_framing(struct gale_client *client, const struct gale_head *head)
{
	client->chunked = client->until_close = false;
	if (unlikely(head->framing >= GALE_BODY_CHUNKED)) {
		client->chunked = !client->http_1_0;
		client->until_close = client->http_1_0;
		client->last |= client->until_close;
	}
	/* Nobody can tell whether the client will send the rest of its request after this. */
	if (unlikely(client->phase == GALE_CLIENT_BODY) &&
	    (head->status >= 300 || client->exchange->expecting || client->exchange->done))
		client->last = true;
}

static noinline void open_tunnel(struct gale_client *client)
{
	client->tunnel = client->until_close = client->last = true;
	gale_intake_expect(&client->intake, GALE_BODY_UNTIL_CLOSE, 0);
	gale_client_enter(client, GALE_CLIENT_BODY);
	gale_count(GALE_COUNT_TUNNELS);
}

bool gale_http1_send_head(struct gale_client *client, const struct gale_parcel *parcel)
{
	const struct gale_exchange *exchange = client->exchange;
	const struct gale_generation *generation = exchange->generation;
	const struct gale_head *head = parcel->head;
	bool final = head->status >= 200;
	struct gale_pen pen gale_uninitialized;

	if (likely(final))
		choose_framing(client, head);
	else if (client->http_1_0)
		return true;
	gale_pen_open(&pen, &gale_client_loop(client)->store);
	gale_write_response(&pen, head, parcel->page, client->chunked);
	if (likely(exchange->adds_via))
		gale_write_via(&pen, head, &generation->via);
	if (exchange->added.length && (final || head->status == 101))
		gale_pen_write(&pen, exchange->added.text, exchange->added.length);
	if (likely(final))
		end_head(&pen, client);
	else
		gale_pen_literal(&pen, "\r\n");
	if (parcel->body_length)
		gale_pen_write(&pen, head->data + head->length, parcel->body_length);
	if (!gale_pen_close(&pen, &client->conn.out))
		return false;
	if (unlikely(head->status == 101))
		open_tunnel(client);
	return true;
}

/* A server may go on taking a request after it has answered it. */
static bool ends_exchange(const struct gale_client *client, const struct gale_message *message)
{
	return message->events & GALE_EVENT_END &&
	       (message->events & GALE_EVENT_DONE || !client->exchange->consumer.attempt);
}

bool gale_http1_send_body(struct gale_client *client, struct gale_message *message)
{
	struct gale_store *store = &gale_client_loop(client)->store;
	struct gale_pen pen gale_uninitialized;

	if (unlikely(client->last) && ends_exchange(client, message))
		client->conn.fin_follows = true;
	if (likely(!client->chunked)) {
		gale_chain_move(store, &client->conn.out, &message->data);
		return true;
	}
	gale_pen_open(&pen, store);
	if (message->data.bytes)
		gale_write_chunk(&pen, &message->data);
	if (message->events & GALE_EVENT_END)
		gale_write_last_chunk(&pen, message->trailer ? message->trailer->head : NULL);
	return gale_pen_close(&pen, &client->conn.out);
}

void gale_http1_refuse(struct gale_client *client)
{
	if (client->exchange)
		client->exchange->story.status = GALE_FAREWELL_STATUS;
	client->conn.farewell = "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n"
				"Connection: close\r\n\r\n";
}
