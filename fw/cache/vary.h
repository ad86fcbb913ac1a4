/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A selector says which requests a response with Vary is for. For each name it has a line:
 * "name" if the request lacks that field, or else "name:value" with all of its lines joined.
 */
#ifndef GALE_CACHE_VARY_H
#define GALE_CACHE_VARY_H

#include "fw/http/head_syntax.h"

#define GALE_LONGEST_SELECTOR 8192
#define GALE_MOST_VARY_NAMES 16

/* Returns the length, or -1 if the response matches no request or is over a limit. */
int gale_selector_write(u8 out[GALE_LONGEST_SELECTOR], const struct gale_head *response,
			const struct gale_head *request);
bool gale_selector_matches(struct gale_text selector, const struct gale_head *request);
/* The same for all requests that agree in the selector's names. */
u32 gale_selector_digest(struct gale_text selector, const struct gale_head *request);
/* Takes a line off a selector. */
bool gale_selector_next_name(struct gale_text *selector, struct gale_text *name);

#endif
