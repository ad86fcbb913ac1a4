/* SPDX-License-Identifier: GPL-2.0 */
/* The two ends of the exchange of a fill: the request that it sends, and the head that comes. */
#ifndef GALE_PROXY_CACHE_FETCH_H
#define GALE_PROXY_CACHE_FETCH_H

#include "fw/proxy/cache_ticket.h"

/* The fill's loop owns it. */
struct gale_fetch {
	struct gale_exchange *exchange;
	struct gale_parcel *request; /* as the client sent it */
	struct gale_wishes wishes;
	struct gale_key key; /* points into the request */
	struct gale_object *stale; /* referenced, or NULL */
	u64 asked_at;
};

/* Asks for the whole response, or whether stale still is that. A failure leaves nothing. */
bool gale_fetch_open(struct gale_fetch *fetch, struct gale_exchange *exchange,
		     const struct gale_query *query, struct gale_object *stale);
void gale_fetch_close(struct gale_fetch *fetch);
/* An object with an empty body for the response, or NULL if that is not to be stored. */
struct gale_object *gale_fetch_admit(struct gale_fetch *fetch, const struct gale_head *response,
				     u64 longest);
/* The stale object as a 304 renews it, or NULL. */
struct gale_object *gale_fetch_renew(struct gale_fetch *fetch, const struct gale_head *response,
				     bool *is_storable);
/* Whether a stale object may stand in for a response with this status, or for a failure. */
bool gale_stale_covers(const struct gale_exchange *exchange, const struct gale_object *stale,
		       const struct gale_wishes *wishes, u16 status, enum gale_reason failure);

#endif
