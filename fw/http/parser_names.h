/* SPDX-License-Identifier: GPL-2.0 */
/* The methods and field names that the parser knows, matched as whole words. */
#ifndef GALE_HTTP_PARSER_NAMES_H
#define GALE_HTTP_PARSER_NAMES_H

#include "fw/http/head.h"
#include "lib/casecmp.h"

extern const char gale_method_names[GALE_METHOD_OTHER][8];

enum gale_method gale_method_named(const u8 *name, u32 length);
enum gale_field_id gale_rare_field_named(const u8 *name, u32 length);

/* By a name's second byte, the lengths modulo 32 that a known name can have, as bits. */
extern const u32 gale_known_lengths[128];

/* name is a token, and the byte behind it is ASCII. Most are of no interest to Gale, and one test finds that out. */
static __always_inline bool gale_field_may_be_known(const u8 *name, u32 length)
{
	return gale_known_lengths[name[1]] >> (length % 32) & 1;
}

static __always_inline enum gale_field_id gale_field_named(const u8 *name, u32 length)
{
	if (gale_case_is(name, length, "host"))
		return GALE_FIELD_HOST;
	if (gale_case_is(name, length, "connection"))
		return GALE_FIELD_CONNECTION;
	if (gale_case_is(name, length, "content-length"))
		return GALE_FIELD_CONTENT_LENGTH;
	if (gale_case_is(name, length, "cookie"))
		return GALE_FIELD_COOKIE;
	return gale_rare_field_named(name, length);
}

#endif
