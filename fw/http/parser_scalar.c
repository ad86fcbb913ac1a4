// SPDX-License-Identifier: GPL-2.0
#include "fw/http/head_syntax.h"

#define TEXT_FROM_NAME false

static __always_inline const u8 *skip_token(const u8 *at, const u8 *end)
{
	return gale_alphabet_skip(&gale_token_alphabet, at, end);
}

static __always_inline const u8 *skip_target(const u8 *at, const u8 *end)
{
	return gale_alphabet_skip(&gale_target_alphabet, at, end);
}

static __always_inline const u8 *skip_text(const u8 *at, const u8 *end)
{
	return gale_alphabet_skip(&gale_text_alphabet, at, end);
}

#include "fw/http/parser_machine.h"

int gale_parse_scalar(struct gale_parser *parser, const u8 *data, u32 length)
{
	return run_machine(parser, data, min(length, parser->max_length));
}
