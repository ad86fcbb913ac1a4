/* SPDX-License-Identifier: GPL-2.0 */
/* The directives of Cache-Control and Surrogate-Control. */
#ifndef GALE_CACHE_CONTROL_H
#define GALE_CACHE_CONTROL_H

#include "fw/http/head_syntax.h"

/* RFC 9111, section 1.2.2: any longer time counts as this. */
#define GALE_LONGEST_SECONDS (1U << 31)

/* Those with a time come first. */
enum gale_control_name {
	GALE_CC_MAX_AGE,
	GALE_CC_S_MAXAGE,
	GALE_CC_MAX_STALE,
	GALE_CC_MIN_FRESH,
	GALE_CC_WHILE_REVALIDATE,
	GALE_CC_IF_ERROR,
	GALE_CC_TIMES,
	GALE_CC_NO_STORE = GALE_CC_TIMES,
	GALE_CC_NO_CACHE,
	GALE_CC_PRIVATE,
	GALE_CC_PUBLIC,
	GALE_CC_MUST_REVALIDATE,
	GALE_CC_PROXY_REVALIDATE,
	GALE_CC_MUST_UNDERSTAND,
	GALE_CC_ONLY_IF_CACHED,
	GALE_CC_COUNT
};

/* All zero is an empty one. */
struct gale_control {
	u32 present; /* BIT() of each name */
	u32 seconds[GALE_CC_TIMES]; /* the least that was given; 0 for a malformed time */
};

#define gale_control_has(control, name) ((control)->present & BIT(GALE_CC_##name))

/* Adds the directives of one line. */
void gale_control_read(struct gale_control *control, struct gale_text list);
/* False unless all of the text is digits. */
bool gale_seconds_parse(struct gale_text text, u32 *seconds);
/* As gale_text_next() with a comma, but a comma between quotes is text. */
bool gale_list_next(struct gale_text *list, struct gale_text *item);

#endif
