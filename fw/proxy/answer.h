/* SPDX-License-Identifier: GPL-2.0 */
/* Gale's own responses. They take the same way to the client as a server's. */
#ifndef GALE_PROXY_ANSWER_H
#define GALE_PROXY_ANSWER_H

#include "fw/proxy/exchange.h"
#include "fw/route/request.h"

#define GALE_NO_STORE "Cache-Control: no-store\r\n"

/* Has the exchange end with a reply of the configuration. Fails for want of memory. */
bool gale_answer_prepare(struct gale_exchange *exchange, const struct gale_reply *reply,
			 const struct gale_request *request);
/* Adds Retry-After, in whole seconds, if there is memory for it. */
void gale_answer_retry_after(struct gale_exchange *exchange, u64 nanoseconds);
/* Sends only the head of a 200, whose body is the caller's to send. Fails for want of memory. */
bool gale_answer_begin(struct gale_exchange *exchange, const char *type, u32 length);
/* Sends that reply, or the one for the exchange's failure. */
void gale_answer_send(struct gale_exchange *exchange);

#endif
