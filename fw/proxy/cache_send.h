/* SPDX-License-Identifier: GPL-2.0 */
/* Sends a stored response, or one that a fill is storing, through an exchange. */
#ifndef GALE_PROXY_CACHE_SEND_H
#define GALE_PROXY_CACHE_SEND_H

#include "fw/proxy/cache_ticket.h"

/* What Cache-Status says: RFC 9211. */
/* clang-format off */
#define GALE_CACHE_VERDICTS(X) \
	X(HIT, "hit") \
	X(STALE_HIT, "hit; detail=stale") \
	X(STORED, "fwd=miss; stored") \
	X(REPLACED, "fwd=stale; stored") \
	X(REVALIDATED, "fwd=stale; fwd-status=304") \
	X(COLLAPSED, "fwd=miss; collapsed") \
	X(COVERED, "fwd=stale; detail=stale-if-error") \
	X(MISS, "fwd=miss") \
	X(BYPASS, "fwd=bypass") \
	X(METHOD, "fwd=method")

enum gale_cache_verdict {
#define GALE_VERDICT_CONSTANT(constant, text) GALE_VERDICT_##constant,
	GALE_CACHE_VERDICTS(GALE_VERDICT_CONSTANT)
};
/* clang-format on */

/* Adds Cache-Status to the response, and Age unless that is negative. Fails for want of memory. */
bool gale_cache_label(struct gale_exchange *exchange, enum gale_cache_verdict verdict, s64 age);
/* In the state FOUND. The exchange is then SENDING, or done. */
void gale_cache_send_head(struct gale_exchange *exchange);
/* In the state SENDING: as much as the window allows. */
void gale_cache_send_body(struct gale_exchange *exchange);

#endif
