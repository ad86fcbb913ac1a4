/* SPDX-License-Identifier: GPL-2.0 */
/* Preconditions and ranges, judged against a stored response: RFC 9110, sections 13 and 14. */
#ifndef GALE_CACHE_CONDITIONS_H
#define GALE_CACHE_CONDITIONS_H

#include "fw/cache/stored.h"

/* length is that of the stored body, and may be unknown. */
struct gale_cut gale_conditions_apply(const struct gale_head *request, struct gale_text stored,
				      u16 status, u64 length);

#endif
