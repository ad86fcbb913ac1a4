/* SPDX-License-Identifier: GPL-2.0 */
/* The attempts of an exchange that goes to a server: choosing, retrying and timing them. */
#ifndef GALE_PROXY_FORWARD_H
#define GALE_PROXY_FORWARD_H

#include "fw/proxy/exchange.h"
#include "fw/route/route.h"

/* So much of a body is kept, so that the request can be sent again. */
#define GALE_KEPT_BODY SZ_64K

/* request is read only if the site has rules. Fails for want of memory. */
bool gale_forward_open(struct gale_exchange *exchange, const struct gale_parcel *parcel,
		       const struct gale_request *request, const struct gale_route *route);
void gale_forward_advance(struct gale_exchange *exchange);
/* The consumer's receive. One that takes its place after the open passes each message on. */
void gale_forward_receive(struct gale_consumer *consumer, struct gale_message *message);
/* Moves the attempt of a request without a body, as its final head arrives, within one loop. */
void gale_forward_adopt(struct gale_exchange *exchange, struct gale_exchange *from);

#endif
