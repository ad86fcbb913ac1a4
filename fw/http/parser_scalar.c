// SPDX-License-Identifier: GPL-2.0
#include "fw/http/head_syntax.h"

struct window {
};

static __always_inline const u8 *skip(enum gale_bytes bytes, const u8 *at, const u8 *end)
{
	return gale_alphabet_skip(&gale_alphabets[bytes], at, end);
}

static __always_inline const u8 *skip_own(const struct gale_alphabet *own, const u8 *at,
					  const u8 *end)
{
	return gale_alphabet_skip(own, at, end);
}

static __always_inline const u8 *skip_name(const struct gale_alphabet *own, const u8 *at,
					   const u8 *end)
{
	return skip_own(own ?: &gale_alphabets[GALE_TOKEN_BYTES], at, at + min(end - at, 32L));
}

static __always_inline const u8 *skip_line(const struct gale_alphabet *own, struct window *window,
					   const u8 *line, const u8 *name_end, const u8 *end)
{
	return skip_own(own ?: &gale_alphabets[GALE_TEXT_BYTES], name_end, end);
}

#include "fw/http/parser_machine.h"

int gale_parse_scalar(struct gale_parser *parser, const u8 *data, u32 length)
{
	return run_machine(parser, parser->alphabets, data, min(length, parser->max_length));
}

u32 gale_parser_field_so_far(const struct gale_parser *parser)
{
	return parser->state >= IN_NAME ? parser->position - parser->line : 0;
}
