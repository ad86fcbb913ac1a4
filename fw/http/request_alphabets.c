// SPDX-License-Identifier: GPL-2.0
#include "fw/http/request_alphabets.h"

#include <linux/string.h>

#include "fw/http/head_syntax.h"

static const char *const punctuation[GALE_PART_COUNT] = {
	[GALE_PART_TARGET] = "/",      [GALE_PART_NAME] = "",	     [GALE_PART_VALUE] = " ",
	[GALE_PART_DIRECTIVES] = " ,", [GALE_PART_AGENT] = " ",	     [GALE_PART_HOPS] = " ,",
	[GALE_PART_COOKIES] = " ;=",   [GALE_PART_TAGS] = " ,\"W/*",
};

void gale_request_alphabets_init(struct gale_request_alphabets *alphabets)
{
	alphabets->of[GALE_PART_TARGET] = gale_alphabets[GALE_TARGET_BYTES];
	alphabets->of[GALE_PART_NAME] = gale_alphabets[GALE_TOKEN_BYTES];
	for (u32 part = GALE_PART_VALUE; part < GALE_PART_COUNT; part++)
		alphabets->of[part] = gale_alphabets[GALE_TEXT_BYTES];
}

void gale_request_alphabets_empty(struct gale_request_alphabets *alphabets,
				  enum gale_request_part part)
{
	memset(&alphabets->of[part], 0, sizeof(alphabets->of[part]));
	for (const char *byte = punctuation[part]; *byte; byte++)
		gale_alphabet_add(&alphabets->of[part], *byte, *byte);
}

bool gale_request_alphabets_allow(struct gale_request_alphabets *alphabets,
				  enum gale_request_part part, u8 byte)
{
	if (gale_is_blank(byte))
		return part >= GALE_PART_VALUE;
	/* Some servers fold case beyond ASCII, which would give a name a second spelling. */
	if (byte < ' ' || (part == GALE_PART_NAME && (byte == ':' || byte > '~')))
		return false;
	gale_alphabet_add(&alphabets->of[part], byte, byte);
	return true;
}
