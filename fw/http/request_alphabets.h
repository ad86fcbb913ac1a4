/* SPDX-License-Identifier: GPL-2.0 */
/* An operator's own alphabets for the parts of a request. */
#ifndef GALE_HTTP_REQUEST_ALPHABETS_H
#define GALE_HTTP_REQUEST_ALPHABETS_H

#include <linux/kernel.h>

#include "lib/alphabet.h"
#include "lib/casecmp.h"

enum gale_request_part {
	GALE_PART_TARGET,
	GALE_PART_NAME,
	GALE_PART_VALUE, /* of any field that has no part below */
	GALE_PART_DIRECTIVES,
	GALE_PART_AGENT,
	GALE_PART_HOPS,
	GALE_PART_COOKIES,
	GALE_PART_TAGS,
	GALE_PART_COUNT
};

/* None has a control byte. A value may always hold a tab, which the parser takes apart. */
struct gale_request_alphabets {
	struct gale_alphabet of[GALE_PART_COUNT];
};

/* Makes all of them equal to the built-in ones. */
void gale_request_alphabets_init(struct gale_request_alphabets *alphabets);
/* Leaves a part only the bytes that its own syntax needs. */
void gale_request_alphabets_empty(struct gale_request_alphabets *alphabets,
				  enum gale_request_part part);
/* Fails for a byte with which two parsers could cut a message differently. */
bool gale_request_alphabets_allow(struct gale_request_alphabets *alphabets,
				  enum gale_request_part part, u8 byte);

static __always_inline enum gale_request_part gale_part_of_value(const u8 *name, u32 length)
{
	if (likely(length > 15 || !(BIT(length) & (BIT(6) | BIT(8) | BIT(10) | BIT(13) | BIT(15)))))
		return GALE_PART_VALUE;
	if (gale_case_is(name, length, "cookie"))
		return GALE_PART_COOKIES;
	if (gale_case_is(name, length, "user-agent"))
		return GALE_PART_AGENT;
	if (gale_case_is(name, length, "x-forwarded-for"))
		return GALE_PART_HOPS;
	if (gale_case_is(name, length, "if-none-match") || gale_case_is(name, length, "if-match"))
		return GALE_PART_TAGS;
	if (gale_case_is(name, length, "cache-control") || gale_case_is(name, length, "pragma"))
		return GALE_PART_DIRECTIVES;
	return GALE_PART_VALUE;
}

#endif
