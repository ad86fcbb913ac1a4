/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that remove from the cache: PURGE, and unsafe ones that succeed. */
#ifndef GALE_PROXY_CACHE_PURGE_H
#define GALE_PROXY_CACHE_PURGE_H

#include "fw/proxy/cache_ticket.h"

/* Both take the place of gale_forward_open(). */
enum gale_reason gale_purge_open(struct gale_exchange *exchange, const struct gale_query *query);
enum gale_reason gale_watch_open(struct gale_exchange *exchange, const struct gale_query *query);
/* In the state PURGING. */
void gale_purge_advance(struct gale_exchange *exchange);
void gale_purge_close(struct gale_exchange *exchange);
/* In the state WATCHING. */
void gale_watch_close(struct gale_exchange *exchange);

#endif
