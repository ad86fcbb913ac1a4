/* SPDX-License-Identifier: GPL-2.0 */
/* What an exchange has to do with the cache. */
#ifndef GALE_PROXY_CACHE_USE_H
#define GALE_PROXY_CACHE_USE_H

#include "fw/cache/stored.h"

enum gale_cache_state {
	GALE_CACHE_UNUSED, /* nothing else in the structure is set */
	GALE_CACHE_FOUND, /* it has pinned an object, and is about to send that */
	GALE_CACHE_SENDING, /* a body in pages */
	GALE_CACHE_WAITING, /* for the head that a fill brings */
	GALE_CACHE_WATCHING, /* it is forwarded, and its response may invalidate */
	GALE_CACHE_PURGING,
};

struct gale_cache_use {
	u8 state;
	u8 verdict; /* enum gale_cache_verdict */
	int pin;
	union {
		const struct gale_object *object;
		struct gale_body *body;
		struct gale_sweep *sweep;
	};
	struct gale_cut cut; /* first moves on as the body is sent */
	struct gale_ticket *ticket; /* or NULL */
};

#endif
