/* SPDX-License-Identifier: GPL-2.0 */
/* Who the client is, and what servers are told about it. */
#ifndef GALE_PROXY_FORWARDED_H
#define GALE_PROXY_FORWARDED_H

#include "fw/proxy/exchange.h"
#include "fw/route/route.h"

/* The peer or, behind trusted proxies, the last address that none of them has. */
void gale_forwarded_client(const struct gale_client *client, const struct gale_config *config,
			   const struct gale_head *head, struct gale_address *address);
/* Whether the client's own request came over TLS. */
bool gale_forwarded_https(const struct gale_client *client, const struct gale_config *config,
			  const struct gale_head *head);
/* Writes the request's head for a server. It may change fields' ids. */
void gale_forwarded_write(struct gale_pen *pen, const struct gale_exchange *exchange,
			  const struct gale_parcel *parcel, const struct gale_request *request,
			  const struct gale_route *route);

#endif
