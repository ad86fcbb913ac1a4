// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/parsing.h"
#include "tests/unit/unit.h"

#define BAD NULL

/* wanted is the body of a text that ends with its last chunk's line. */
static void check_mode(const char *text, bool lenient, const char *wanted)
{
	u32 length = strlen(text);
	u8 body[100];

	for (u32 cut = 0; cut <= length; cut++) {
		struct dechunked got = dechunk(text, length, lenient, cut, cut ? length : 1, body);

		unit_context("lenient %d, cut at %u: %.80s", lenient, cut, text);
		CHECK_EQ(got.result, wanted ? GALE_CHUNKS_LAST : GALE_CHUNKS_BAD);
		if (!wanted)
			continue;
		body[got.length] = 0;
		CHECK_STR(body, wanted);
		CHECK_EQ(got.used, length);
	}
}

static void check(const char *text, const char *strict, const char *lenient)
{
	check_mode(text, false, strict);
	check_mode(text, true, lenient);
}

TEST(sizes)
{
	check("0\r\n", "", "");
	check("2\r\nok\r\n1\r\n!\r\n000\r\n", "ok!", "ok!");
	check("a\r\n0123456789\r\n00A\r\n\r\n0\r\n\r\nabc\r\n0\r\n", "0123456789\r\n0\r\n\r\nabc",
	      "0123456789\r\n0\r\n\r\nabc");
	check("00000000000000000000002\r\nok\r\n0\r\n", "ok", "ok");
	check("\r\n", BAD, BAD);
	check(" 2\r\n", BAD, BAD);
	check("+2\r\n", BAD, BAD);
	check("-2\r\n", BAD, BAD);
	check("0x2\r\n", BAD, BAD);
	check("1 2\r\n", BAD, BAD);
	check("g\r\n", BAD, BAD);
	check(";a\r\n", BAD, BAD);
}

TEST(the_largest_size)
{
	struct gale_chunks chunks;
	u32 used;

	gale_chunks_init(&chunks, false);
	CHECK_EQ(gale_chunks_parse(&chunks, "7fffffffffffffff\r\nabc", 21, &used),
		 GALE_CHUNKS_DATA);
	CHECK_EQ(chunks.size, INT64_MAX);
	CHECK_EQ(used, 18);
	check("8000000000000000\r\n", BAD, BAD);
	check("10000000000000002\r\nok\r\n0\r\n", BAD, BAD);
}

TEST(line_ends)
{
	check("2 \t\r\nok\r\n0 \r\n", BAD, "ok");
	check("2\nok\r\n0\r\n", BAD, "ok");
	check("2\r\nok\n0\r\n", BAD, "ok");
	check("2\rok\r\n0\r\n", BAD, BAD);
	check("2\r\nok\r0\r\n", BAD, BAD);
	check("2\r\nokay\r\n0\r\n", BAD, BAD);
	check("2\r\nok0\r\n", BAD, BAD);
	check("2\r\nok\r\n\r\n0\r\n", BAD, BAD);
}

TEST(extensions)
{
	check("2;a;b=c;d=\"e;\\\"\xe9\"\r\nok\r\n0;z=\"\"\r\n", "ok", "ok");
	check("2; a = b ; c ;d=\"\" ;e\r\nok\r\n0\r\n", "ok", "ok");
	check("2 ;a\r\nok\r\n0\r\n", BAD, "ok");
	check("2;\r\nok\r\n0\r\n", BAD, "ok");
	check("2;a \r\nok\r\n0\r\n", BAD, "ok");
	check("2;a=\r\nok\r\n0\r\n", BAD, "ok");
	check("2;a=b=c\r\nok\r\n0\r\n", BAD, "ok");
	check("2;a=\"b\"c\r\nok\r\n0\r\n", BAD, "ok");
	check("2;a=\"b\r\nok\r\n0\r\n", BAD, "ok");
	check("2;a=\"b\\\nok\r\n0\r\n", BAD, "ok");
	check("2;a\nok\r\n0\r\n", BAD, "ok");
	check("2;a\rb\r\nok\r\n0\r\n", BAD, BAD);
	check("2;a=\"\x01\"\r\nok\r\n0\r\n", BAD, BAD);
}

TEST(a_line_is_bounded)
{
	char text[GALE_MAX_CHUNK_LINE + 2];

	sprintf(text, "0;%0*d\r\n", GALE_MAX_CHUNK_LINE - 4, 0);
	check(text, "", "");
	sprintf(text, "0;%0*d\r\n", GALE_MAX_CHUNK_LINE - 3, 0);
	check(text, BAD, BAD);
	sprintf(text, "%0*d", GALE_MAX_CHUNK_LINE + 1, 0);
	check(text, BAD, BAD);
}
