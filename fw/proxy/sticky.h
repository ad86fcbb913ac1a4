/* SPDX-License-Identifier: GPL-2.0 */
/* Sessions by the sticky cookie: giving it out, demanding it, and following its pins. */
#ifndef GALE_PROXY_STICKY_H
#define GALE_PROXY_STICKY_H

#include "fw/proxy/exchange.h"
#include "fw/route/request.h"

/* For a site with a sticky block. A client that must fetch a cookie leaves the exchange done. */
enum gale_reason gale_sticky_request(struct gale_exchange *exchange,
				     const struct gale_request *request);
/* The session's server in the group, or a new one. NULL if it is down and no other will do. */
struct gale_server *gale_sticky_server(struct gale_exchange *exchange, struct gale_group *group);
/* Adds the line to the response. Fails for want of memory. */
bool gale_sticky_set_cookie(struct gale_exchange *exchange);

/* For when one exchange fetches in the place of another: to takes on what from knows of pins. */
static inline void gale_sticky_pass_on(struct gale_exchange *to, const struct gale_exchange *from)
{
	if (!(from->watch & GALE_WATCH_PINS))
		return;
	to->watch |= from->watch & (GALE_WATCH_PINS | GALE_WATCH_NEW_PIN | GALE_WATCH_COOKIE);
	to->watched.session = from->watched.session;
}

#endif
