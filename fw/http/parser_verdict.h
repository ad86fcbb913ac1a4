/* SPDX-License-Identifier: GPL-2.0 */
/* What a head means once all its lines are in: its framing and its flags. */
#ifndef GALE_HTTP_PARSER_VERDICT_H
#define GALE_HTTP_PARSER_VERDICT_H

#include "fw/http/parser.h"

/* Besides Connection, only these give a request a body or a flag. */
#define GALE_TELLING_FIELDS                                                                        \
	(BIT(GALE_FIELD_CONTENT_LENGTH) | BIT(GALE_FIELD_TRANSFER_ENCODING) | BIT(GALE_FIELD_TE) | \
	 BIT(GALE_FIELD_EXPECT) | BIT(GALE_FIELD_AUTHORIZATION))

static inline bool gale_request_needs_verdict(const struct gale_head *head)
{
	return head->present & (GALE_TELLING_FIELDS | BIT(GALE_FIELD_CONNECTION)) ||
	       head->flags & GALE_HEAD_HTTP_1_0;
}

enum gale_reason gale_judge_request(struct gale_parser *parser);
enum gale_reason gale_judge_response(struct gale_parser *parser);

static inline void gale_head_note(struct gale_head *head, enum gale_field_id id)
{
	u32 bit = BIT(id) & ~BIT(GALE_FIELD_OTHER);

	head->repeated |= head->present & bit;
	head->present |= bit;
}

#endif
