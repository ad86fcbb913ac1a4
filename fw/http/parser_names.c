// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/parser_names.h"

#define LENGTH(name) BIT(sizeof(name) - 1)
#define LETTER(letter, lengths) [letter] = (lengths), [letter - 'a' + 'A'] = (lengths)

const u32 gale_known_lengths[128] = {
	LETTER('e', LENGTH("keep-alive") | LENGTH("te")),
	LETTER('o', LENGTH("connection") | LENGTH("content-length") | LENGTH("cookie") |
			    LENGTH("forwarded") | LENGTH("host")),
	LETTER('p', LENGTH("upgrade")),
	LETTER('r', LENGTH("proxy-connection") | LENGTH("transfer-encoding")),
	LETTER('u', LENGTH("authorization")),
	LETTER('x', LENGTH("expect")),
	/* X-Forwarded-* */
	['-'] = U32_MAX,
	['_'] = U32_MAX,
};

const char gale_method_names[GALE_METHOD_OTHER][8] = {
	[GALE_METHOD_GET] = "GET",	   [GALE_METHOD_HEAD] = "HEAD",
	[GALE_METHOD_OPTIONS] = "OPTIONS", [GALE_METHOD_TRACE] = "TRACE",
	[GALE_METHOD_POST] = "POST",	   [GALE_METHOD_PUT] = "PUT",
	[GALE_METHOD_DELETE] = "DELETE",   [GALE_METHOD_PATCH] = "PATCH",
	[GALE_METHOD_CONNECT] = "CONNECT",
};

enum gale_method gale_method_named(const u8 *name, u32 length)
{
	enum gale_method method = 0;
	u64 word = 0;

	if (length >= sizeof(word))
		return GALE_METHOD_OTHER;
	while (length)
		word = word << 8 | name[--length];
	while (method < GALE_METHOD_OTHER &&
	       word != gale_word(gale_method_names[method], sizeof(word)))
		method++;
	return method;
}

/* CGI and its heirs read both as the same. */
static bool is_dash(u8 byte)
{
	return byte == '-' || byte == '_';
}

static bool is_forwarding(const u8 *name, u32 length)
{
	if (gale_case_is(name, length, "forwarded"))
		return true;
	if (length < strlen("x-real-ip") || !gale_case_equal(name, "x", 1) || !is_dash(name[1]))
		return false;
	if (length == strlen("x-real-ip"))
		return gale_case_equal(name + 2, "real", 4) && is_dash(name[6]) &&
		       gale_case_equal(name + 7, "ip", 2);
	return length >= strlen("x-forwarded-") && gale_case_equal(name + 2, "forwarded", 9) &&
	       is_dash(name[11]);
}

enum gale_field_id gale_rare_field_named(const u8 *name, u32 length)
{
	if (gale_case_is(name, length, "transfer-encoding"))
		return GALE_FIELD_TRANSFER_ENCODING;
	if (gale_case_is(name, length, "keep-alive"))
		return GALE_FIELD_KEEP_ALIVE;
	if (gale_case_is(name, length, "authorization"))
		return GALE_FIELD_AUTHORIZATION;
	if (gale_case_is(name, length, "x-forwarded-for"))
		return GALE_FIELD_X_FORWARDED_FOR;
	if (gale_case_is(name, length, "x-forwarded-proto"))
		return GALE_FIELD_X_FORWARDED_PROTO;
	if (gale_case_is(name, length, "te"))
		return GALE_FIELD_TE;
	if (gale_case_is(name, length, "upgrade"))
		return GALE_FIELD_UPGRADE;
	if (gale_case_is(name, length, "expect"))
		return GALE_FIELD_EXPECT;
	if (gale_case_is(name, length, "proxy-connection"))
		return GALE_FIELD_HOP;
	return is_forwarding(name, length) ? GALE_FIELD_FORWARDING : GALE_FIELD_OTHER;
}
