/* SPDX-License-Identifier: GPL-2.0 */
/* What a request asks of a cache. */
#ifndef GALE_CACHE_WISHES_H
#define GALE_CACHE_WISHES_H

#include "fw/cache/control.h"

enum gale_wish {
	GALE_WISH_CONDITIONAL = BIT(0), /* If-None-Match or If-Modified-Since */
	GALE_WISH_RANGE = BIT(1),
	GALE_WISH_SERVER = BIT(2), /* only the server can answer it */
	GALE_WISH_COOKIE = BIT(3),
	GALE_WISH_AUTHORIZED = BIT(4),
};

struct gale_wishes {
	u32 flags;
	struct gale_control control;
};

void gale_wishes_read(struct gale_wishes *wishes, const struct gale_head *request);
/* Whether a field makes the response partial or conditional. */
bool gale_field_narrows(struct gale_text name);

#endif
