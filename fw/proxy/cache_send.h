/* SPDX-License-Identifier: GPL-2.0 */
/* Sends a stored response, or one that a fill is storing, through an exchange. */
#ifndef GALE_PROXY_CACHE_SEND_H
#define GALE_PROXY_CACHE_SEND_H

#include "fw/cache/verdict.h"
#include "fw/proxy/cache_ticket.h"

/* Adds Cache-Status to the response, and Age unless that is negative. Fails for want of memory. */
bool gale_cache_label(struct gale_exchange *exchange, enum gale_cache_verdict verdict, s64 age);
/* In the state FOUND. The exchange is then SENDING, or done. */
void gale_cache_send_head(struct gale_exchange *exchange);
/* In the state SENDING: as much as the window allows. */
void gale_cache_send_body(struct gale_exchange *exchange);

#endif
