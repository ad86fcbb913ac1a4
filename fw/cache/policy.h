/* SPDX-License-Identifier: GPL-2.0 */
/* RFC 9111 for a shared cache: what may be stored, and when it may be used. */
#ifndef GALE_CACHE_POLICY_H
#define GALE_CACHE_POLICY_H

#include "fw/cache/wishes.h"

/* In Surrogate-Capability, and as a target in Surrogate-Control. */
#define GALE_SURROGATE_NAME "gale"

enum gale_term {
	GALE_TERM_HEURISTIC = BIT(0), /* the server gave no lifetime */
	GALE_TERM_PUBLIC = BIT(1), /* it may serve a request with Authorization */
	GALE_TERM_NEVER_STALE = BIT(2),
	GALE_TERM_IF_ERROR = BIT(3), /* if_error was given */
};

/* On what terms a response is stored. */
struct gale_terms {
	s64 born; /* when its age was 0, in milliseconds of the caller's clock */
	u32 lifetime, while_revalidate, if_error; /* seconds */
	u32 flags;
};

/* The circumstances in which a response came. */
struct gale_arrival {
	s64 asked_at, now; /* milliseconds */
	s64 date; /* now, in Unix seconds */
	u32 ttl; /* seconds, for a response with no lifetime; 0: go by Last-Modified */
	const struct gale_wishes *wishes;
	const struct gale_head *head; /* as it came, which may be a 304 */
};

enum gale_usability {
	GALE_USABLE,
	GALE_USABLE_MEANWHILE, /* while it is revalidated */
	GALE_UNUSABLE, /* until it is revalidated */
};

/* Fills in the terms, and returns whether the response may be stored. */
bool gale_policy_admits(const struct gale_head *response, const struct gale_arrival *arrival,
			struct gale_terms *terms);
enum gale_usability gale_policy_weigh(const struct gale_terms *terms,
				      const struct gale_control *asked, s64 now);
/* status is 0 if no response came. listed: cache_use_stale names what the client would get. */
bool gale_policy_covers_error(const struct gale_terms *terms, const struct gale_control *asked,
			      s64 now, u16 status, bool listed);

static inline s64 gale_terms_expiry(const struct gale_terms *terms)
{
	return terms->born + 1000LL * terms->lifetime;
}

/* Whether the response is for a request with these credentials at all, fresh or not. */
static inline bool gale_policy_shares(const struct gale_terms *terms, u32 wishes)
{
	return !(wishes & GALE_WISH_AUTHORIZED && !(terms->flags & GALE_TERM_PUBLIC)) &&
	       !(wishes & GALE_WISH_COOKIE && terms->flags & GALE_TERM_HEURISTIC);
}

static inline enum gale_usability gale_policy_usability(const struct gale_terms *terms,
							const struct gale_control *asked, s64 now)
{
	if (likely(!asked->present && now < gale_terms_expiry(terms)))
		return GALE_USABLE;
	return gale_policy_weigh(terms, asked, now);
}

#endif
