/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fills in variables, and applies header rules. A bound says how large the caller's buffer must
 * be; the writer beside it returns how much it used.
 */
#ifndef GALE_ROUTE_EXPAND_H
#define GALE_ROUTE_EXPAND_H

#include "fw/route/request.h"

size_t gale_template_bound(const struct gale_template *template,
			   const struct gale_request *request);
u32 gale_template_write(const struct gale_template *template, const struct gale_request *request,
			u8 *out);

/* The lines that the rules add, each with its CRLF. */
size_t gale_header_rules_bound(const struct gale_header_rules *rules,
			       const struct gale_request *request);
u32 gale_header_rules_write(const struct gale_header_rules *rules,
			    const struct gale_request *request, u8 *out);
/* Whether fields of this name are left out: those of the head, its trailer, and Gale's own. */
bool gale_header_rules_drop(const struct gale_header_rules *rules, const void *name, u32 length);

#endif
