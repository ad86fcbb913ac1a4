// SPDX-License-Identifier: GPL-2.0
#include <linux/tcp.h>

#include "fw/guard/checks.h"
#include "fw/net/socket.h"
#include "fw/proxy/answer.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/sticky.h"

static u64 now_of(const struct gale_client *client)
{
	return gale_client_loop(client)->now_us * NSEC_PER_USEC;
}

/* Applies ip_block, and passes the reason on. limits may be NULL. */
static noinline enum gale_reason punish(struct gale_client *client,
					const struct gale_config *config,
					const struct gale_limits *limits,
					const struct gale_address *offender,
					enum gale_reason reason)
{
	if (!limits || !limits->block_time || gale_is_trusted(config, offender) ||
	    gale_is_whitelisted(&config->protection, client->mark))
		return reason;
	gale_block_offender(offender, limits->block_time);
	if (!gale_is_trusted(config, &client->peer.address))
		client->last = client->expelled = true;
	return reason;
}

static enum gale_reason punish_peer(struct gale_client *client, const struct gale_config *config,
				    enum gale_reason reason)
{
	return punish(client, config, config->top.limits, &client->peer.address, reason);
}

static enum gale_reason punish_client(struct gale_exchange *exchange, enum gale_reason reason)
{
	return punish(exchange->client, exchange->generation->config, exchange->site->limits,
		      &exchange->watched.client, reason);
}

/* Before a request has brought a mark, the socket has that of its SYN, with tcp_fwmark_accept. */
static bool is_exempt(const struct gale_client *client, const struct gale_config *config)
{
	return gale_is_trusted(config, &client->peer.address) ||
	       gale_is_whitelisted(&config->protection,
				   client->mark ?: READ_ONCE(client->conn.sk->sk_mark));
}

static u64 take_for_peer(const struct gale_client *client, const struct gale_rate *rate)
{
	return rate->interval ?
		       gale_table_take(gale_client_table, gale_client_key(&client->peer.address),
				       rate, now_of(client)) :
		       0;
}

enum gale_reason gale_guard_connection(struct gale_client *client, const struct gale_config *config,
				       u64 *wait)
{
	const struct gale_limits *limits = config->top.limits;
	enum gale_entry_result result;

	if (is_exempt(client, config))
		return GALE_OK;
	*wait = take_for_peer(client, &limits->connections.rate);
	if (*wait)
		return punish_peer(client, config, GALE_CONNECTION_RATE);
	if (!limits->concurrent)
		return GALE_OK;
	result = gale_table_enter(gale_client_table, gale_client_key(&client->peer.address),
				  limits->concurrent);
	client->counted = result == GALE_ENTERED;
	*wait = NSEC_PER_SEC;
	return result == GALE_NOT_ENTERED ? punish_peer(client, config, GALE_TOO_MANY_CONNECTIONS) :
					    GALE_OK;
}

enum gale_reason gale_guard_handshake(struct gale_client *client, const struct gale_config *config,
				      u64 *wait)
{
	if (!config->top.limits || is_exempt(client, config))
		return GALE_OK;
	*wait = take_for_peer(client, &config->top.limits->handshakes.rate);
	return *wait ? punish_peer(client, config, GALE_HANDSHAKE_RATE) : GALE_OK;
}

void gale_guard_disconnect(struct gale_client *client)
{
	gale_table_leave(gale_client_table, gale_client_key(&client->peer.address));
}

enum gale_reason gale_guard_unfinished(struct gale_client *client, const struct gale_config *config,
				       const struct gale_parser *parser)
{
	enum gale_reason reason = gale_check_unfinished(&config->protection, parser);

	return reason ? punish_peer(client, config, reason) : GALE_OK;
}

bool gale_guard_keeps_pace(struct gale_client *client, const struct gale_config *config, bool waits)
{
	const struct gale_limits *limits =
		(client->exchange ? client->exchange->site : &config->top)->limits;
	struct gale_conn *conn = &client->conn;
	const struct tcp_sock *tp = tcp_sk(conn->sk);
	u32 moved = READ_ONCE(tp->bytes_received) + READ_ONCE(tp->bytes_acked);
	u64 now = gale_client_loop(client)->now;
	s64 left;

	/* Each request has an account of its own. */
	if (!limits || !limits->min_rate || (!waits && client->phase == GALE_CLIENT_HEAD)) {
		client->pace = (struct gale_pace){ .moved = moved };
		return true;
	}
	left = gale_pace_note(&client->pace, limits->min_rate, moved, now, waits) + limits->grace;
	if (!waits)
		return true;
	if (left > 0) {
		gale_task_run_by(&conn->task, now + left);
		return true;
	}
	client->pace = (struct gale_pace){ .moved = moved };
	if (is_exempt(client, config))
		return true;
	punish(client, config, limits, &client->peer.address, GALE_TOO_SLOW);
	return false;
}

static noinline enum gale_reason check_lists(const struct gale_exchange *exchange,
					     const struct gale_request *request)
{
	const struct gale_client *client = exchange->client;
	struct gale_endpoint local, peer = client->peer;

	if (request->listener->proxy_protocol)
		gale_socket_ends(client->conn.sk->sk_socket, &local, &peer);
	return gale_check_access(exchange->site->access, &request->client, &peer.address);
}

static noinline enum gale_reason put_off(struct gale_exchange *exchange, enum gale_reason reason,
					 u64 wait)
{
	gale_answer_retry_after(exchange, wait);
	return punish_client(exchange, reason);
}

enum gale_reason gale_guard_take(struct gale_exchange *exchange, const struct gale_rate *rate,
				 enum gale_reason refusal)
{
	u64 wait = gale_table_take(gale_client_table, gale_client_key(&exchange->watched.client),
				   rate, now_of(exchange->client));

	return unlikely(wait) ? put_off(exchange, refusal, wait) : GALE_OK;
}

static enum gale_reason check_rates(struct gale_exchange *exchange,
				    const struct gale_limits *limits)
{
	if (limits->errors.interval) {
		u64 wait = gale_table_peek(gale_client_table,
					   gale_client_key(&exchange->watched.client),
					   &limits->errors, now_of(exchange->client));

		if (wait)
			return put_off(exchange, GALE_TOO_MANY_ERRORS, wait);
		exchange->watch |= GALE_WATCH_STATUS;
	}
	return limits->requests.count ?
		       gale_guard_take(exchange, &limits->requests.rate, GALE_REQUEST_RATE) :
		       GALE_OK;
}

static enum gale_reason check_message(struct gale_exchange *exchange,
				      const struct gale_limits *limits,
				      const struct gale_head *head)
{
	enum gale_reason reason = gale_check_head(limits, head);

	if (unlikely(reason))
		return punish_client(exchange, reason);
	if (head->framing && limits->body_length) {
		exchange->watch |= GALE_WATCH_BODY;
		exchange->watched.body_left = limits->body_length;
	}
	return GALE_OK;
}

enum gale_reason gale_guard_request(struct gale_exchange *exchange,
				    const struct gale_request *request)
{
	const struct gale_config *config = exchange->generation->config;
	bool whitelisted = gale_is_whitelisted(&config->protection, request->mark);
	const struct gale_site *site = exchange->site;
	enum gale_reason reason;

	exchange->watched.client = request->client;
	if (gale_is_blocked(&request->client) && !whitelisted &&
	    !gale_is_trusted(config, &request->client))
		return GALE_CLIENT_BLOCKED;
	reason = site->access ? check_lists(exchange, request) : GALE_OK;
	if (reason || !site->limits)
		return reason;
	reason = whitelisted ? GALE_OK : check_rates(exchange, site->limits);
	return reason ?: check_message(exchange, site->limits, request->head);
}

bool gale_guard_body(struct gale_exchange *exchange, u32 length)
{
	if (!(exchange->watch & GALE_WATCH_BODY))
		return true;
	if (length > exchange->watched.body_left) {
		gale_exchange_give_up(exchange, punish_client(exchange, GALE_BODY_TOO_LARGE));
		return false;
	}
	exchange->watched.body_left -= length;
	return true;
}

static bool is_attack(enum gale_reason reason)
{
	return reason == GALE_BLOCKED || (reason >= GALE_DENIED && reason <= GALE_COOKIE_MISSES);
}

bool gale_guard_response(struct gale_exchange *exchange, u16 status)
{
	const struct gale_limits *limits = exchange->site->limits;

	if (status < 200 && status != 101)
		return true;
	if (exchange->watch & GALE_WATCH_STATUS && gale_is_error_status(limits, status) &&
	    !is_attack(exchange->failure))
		gale_table_take(gale_client_table, gale_client_key(&exchange->watched.client),
				&limits->errors, now_of(exchange->client));
	return !(exchange->watch & GALE_WATCH_COOKIE) || gale_sticky_set_cookie(exchange);
}

/* The client's own fault, short of an attack. A path that leads nowhere is none. */
static bool is_error(enum gale_reason reason)
{
	u16 status = gale_reasons[reason].status;

	return (status / 100 == 4 && reason != GALE_NO_ROUTE) || status == 501 || status == 505;
}

/* A trusted proxy would take a reset for a fault of Gale's, and send the request again. */
bool gale_guard_silences(struct gale_exchange *exchange)
{
	const struct gale_config *config = exchange->generation->config;
	const struct gale_protection *protection = &config->protection;
	bool drops = is_attack(exchange->failure) ?
			     protection->drops_attacks :
			     protection->drops_errors && is_error(exchange->failure);

	if (!drops || gale_is_trusted(config, &exchange->client->peer.address))
		return false;
	exchange->watch |= GALE_WATCH_SILENCED;
	return true;
}
