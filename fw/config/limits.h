/* SPDX-License-Identifier: GPL-2.0 */
/* frang_limits, and what becomes of a client that breaks them. */
#ifndef GALE_CONFIG_LIMITS_H
#define GALE_CONFIG_LIMITS_H

#include "fw/config/directives.h"

#define GALE_MAX_RATE 100000000

/* The variants of the rows in frang_limits. */
enum gale_limit_kind {
	GALE_LIMIT_OTHER,
	GALE_LIMIT_REQUESTS, /* it gives its level a bucket of its own */
	GALE_LIMIT_ERRORS, /* the same */
	GALE_LIMIT_CONNECTIONS, /* it acts before a site is known */
};

gale_parse_fn gale_parse_limits, gale_parse_rate, gale_parse_min_rate, gale_parse_methods;
gale_parse_fn gale_parse_content_types, gale_parse_resp_code_block;
gale_parse_fn gale_parse_block_action, gale_parse_whitelist_mark;

u64 gale_site_meter(const struct gale_site *site, enum gale_meter meter);
void gale_limits_finish(struct gale_config *config);

#endif
