/* SPDX-License-Identifier: GPL-2.0 */
/* Applies header rules. A field is removed by marking it, so the writer quotes around it. */
#ifndef GALE_PROXY_EDITS_H
#define GALE_PROXY_EDITS_H

#include "fw/proxy/exchange.h"
#include "fw/route/expand.h"

/* Returns room for bound more bytes at the end, or NULL. The caller adds to the length. */
u8 *gale_lines_reserve(struct gale_store *store, struct gale_lines *lines, size_t bound);
void gale_lines_free(struct gale_store *store, struct gale_lines *lines);

/* Appends to the lines that the response gets. Fails for want of memory. */
bool gale_edits_add(struct gale_exchange *exchange, const void *text, u32 length);

void gale_edits_mark_replaced(const struct gale_header_rules *rules, struct gale_head *head);
void gale_edits_write(struct gale_pen *pen, const struct gale_header_rules *rules,
		      const struct gale_request *request);
/* Their variables need the request, so a response's lines are made while that is at hand. */
bool gale_edits_prepare_response(struct gale_exchange *exchange,
				 const struct gale_request *request);

static inline void gale_edits_mark(const struct gale_header_rules *rules, struct gale_head *head)
{
	if (rules->replaced_lengths)
		gale_edits_mark_replaced(rules, head);
}

static __always_inline bool gale_edits_replace(const struct gale_header_rules *rules,
					       const char *name)
{
	return gale_header_rules_drop(rules, name, strlen(name));
}

#endif
