/* SPDX-License-Identifier: GPL-2.0 */
/* The last stage of a request: answers from the cache, waits for a fill, or forwards. */
#ifndef GALE_PROXY_CACHE_STAGE_H
#define GALE_PROXY_CACHE_STAGE_H

#include "fw/proxy/forward.h"

/* Takes the place of gale_forward_open(). The response itself waits for the first advance. */
enum gale_reason gale_cache_open(struct gale_exchange *exchange, const struct gale_parcel *parcel,
				 const struct gale_request *request,
				 const struct gale_route *route);
/* These are for an exchange whose state is not UNUSED. */
void gale_cache_advance(struct gale_exchange *exchange);
void gale_cache_close(struct gale_exchange *exchange);

#endif
