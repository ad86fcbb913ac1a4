/* SPDX-License-Identifier: GPL-2.0 */
/* Where limits, access lists and blocks meet connections and exchanges, of any HTTP version. */
#ifndef GALE_PROXY_GUARD_H
#define GALE_PROXY_GUARD_H

#include "fw/guard/state.h"
#include "fw/proxy/exchange.h"
#include "fw/route/request.h"

/*
 * For a new connection, once its peer is known, and for a TLS handshake on it. Both return why it
 * is refused, if it is, and then the nanoseconds after which it could try again.
 */
enum gale_reason gale_guard_connection(struct gale_client *client, const struct gale_config *config,
				       u64 *wait);
enum gale_reason gale_guard_handshake(struct gale_client *client, const struct gale_config *config,
				      u64 *wait);
void gale_guard_disconnect(struct gale_client *client);
/* For a head that has not all come. */
enum gale_reason gale_guard_unfinished(struct gale_client *client, const struct gale_config *config,
				       const struct gale_parser *parser);
/*
 * After each event of a connection, with whether Gale now waits for the client to send or take
 * bytes. False if it has fallen below client_min_rate; else it runs again when it would have.
 */
bool gale_guard_keeps_pace(struct gale_client *client, const struct gale_config *config,
			   bool waits);

/* For a routed request. */
enum gale_reason gale_guard_request(struct gale_exchange *exchange,
				    const struct gale_request *request);
/* These two are for an exchange that is watched. A false means that it has failed. */
bool gale_guard_body(struct gale_exchange *exchange, u32 length);
bool gale_guard_response(struct gale_exchange *exchange, u16 status);
/* Takes a token for the exchange's client, or else returns the refusal, after its ip_block. */
enum gale_reason gale_guard_take(struct gale_exchange *exchange, const struct gale_rate *rate,
				 enum gale_reason refusal);
/* Whether block_action denies a failed exchange its reply. */
bool gale_guard_silences(struct gale_exchange *exchange);

#endif
