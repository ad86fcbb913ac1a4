// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/head_syntax.h"

#define WITHIN(c, first, last) (c >= first && c <= last)
#define IS_WORD(c) \
	(WITHIN(c, 'a', 'z') || WITHIN(c, 'A', 'Z') || WITHIN(c, '0', '9') || c == '_' || c == '-')

/* RFC 9110, section 5.6.2. */
#define IS_TOKEN(c)                                                                            \
	(IS_WORD(c) || c == '!' || WITHIN(c, '#', '\'') || c == '*' || c == '+' || c == '.' || \
	 c == '^' || c == '`' || c == '|' || c == '~')
/* A reg-name of RFC 3986, section 3.2.2. */
#define IS_HOST(c) \
	(IS_WORD(c) || c == '!' || WITHIN(c, '$', '.') || c == ';' || c == '=' || c == '~')
#define IS_DIGIT(c) WITHIN(c, '0', '9')
#define IS_TEXT(c) (c >= ' ' && c != 0x7f)
#define IS_TARGET(c) (c > ' ' && c != 0x7f)

const struct gale_alphabet gale_alphabets[] = {
	[GALE_TOKEN_BYTES] = GALE_ALPHABET(IS_TOKEN),	[GALE_HOST_BYTES] = GALE_ALPHABET(IS_HOST),
	[GALE_DIGIT_BYTES] = GALE_ALPHABET(IS_DIGIT),	[GALE_TEXT_BYTES] = GALE_ALPHABET(IS_TEXT),
	[GALE_TARGET_BYTES] = GALE_ALPHABET(IS_TARGET),
};

bool gale_text_next(struct gale_text *list, u8 separator, struct gale_text *item)
{
	const u8 *found;

	if (!list->at)
		return false;
	found = memchr(list->at, separator, gale_text_length(*list));
	*item = gale_text_trim((struct gale_text){ list->at, found ? found : list->end });
	list->at = found ? found + 1 : NULL;
	return true;
}
