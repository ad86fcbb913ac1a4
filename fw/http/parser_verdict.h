/* SPDX-License-Identifier: GPL-2.0 */
/* What a head means once all its lines are in: its host, its framing and its flags. */
#ifndef GALE_HTTP_PARSER_VERDICT_H
#define GALE_HTTP_PARSER_VERDICT_H

#include "fw/http/parser.h"

enum gale_reason gale_judge_request(struct gale_parser *parser);
enum gale_reason gale_judge_response(struct gale_parser *parser);

static inline void gale_head_note(struct gale_head *head, enum gale_field_id id)
{
	head->repeated |= head->present & BIT(id) & ~BIT(GALE_FIELD_OTHER);
	head->present |= BIT(id);
}

#endif
