// SPDX-License-Identifier: GPL-2.0
#include "fw/guard/checks.h"
#include "tests/unit/config_files.h"
#include "tests/unit/parsing.h"

#define LIMITS(text) "frang_limits { " text " }\n" SERVER
#define STICKY(text) "sticky { " text " }\n" SERVER

TEST(refusals)
{
	static const struct refusal cases[] = {
		{ LIMITS("request_rate 5/h;"), "1:29", "N[/s|/m]" },
		{ LIMITS("request_rate /s;"), "1:29", "whole number" },
		{ LIMITS("request_burst 5;"), "1:16", "needs its rate" },
		{ LIMITS("http_ct_vals text;"), "1:29", "not a media type" },
		{ LIMITS("http_methods GET *;"), "1:33", "unexpected" },
		{ LIMITS("http_methods GET http_ct_required;"), "1:33", "missing \";\"" },
		{ LIMITS("http_resp_code_block 404 5;"), "1:16", "missing" },
		{ "vhost a { frang_limits { tcp_connection_rate 1; } }" SERVER, "1:26",
		  "top level" },
		{ "allow 10.0.0.0/8;\ndeny 10.0.0.0/8;" SERVER, "2:6", "both allowed and denied" },
		{ "whitelist_mark 0;" SERVER, "1:16", "unmarked" },
		{ "block_action attack drop;\nblock_action attack reply;" SERVER, "2:1", "twice" },
		{ "http_nctl_brange 0x00;" SERVER, "1:18", "0x00 can never" },
		{ "http_cookie_brange 9-10;" SERVER, "1:20", "0x0a can never" },
		{ "http_etag_brange 0x0d;" SERVER, "1:18", "0x0d can never" },
		{ "http_uri_brange 0x20-0x7e;" SERVER, "1:17", "0x20 can never" },
		{ "http_token_brange 0x30-0x7a;" SERVER, "1:19", "0x3a can never" },
		{ "http_uri_brange 0x7a-0x61;" SERVER, "1:17", "backwards" },
		{ "http_uri_brange 0x61-0x100;" SERVER, "1:22", "not a byte" },
		{ STICKY("secret short;"), "1:17", "at least 16" },
		{ STICKY("cookie max_misses=3;"), "1:28", "needs enforce" },
		{ STICKY("cookie name=\"a;b\";"), "1:22", "a;b" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
}

static const struct gale_site *location(const char *path)
{
	return gale_pattern_set_find(loaded->top.locations, GALE_MATCH_EQUAL, path, strlen(path));
}

TEST(blocks_merge_key_by_key_wherever_they_stand)
{
	const struct gale_limits *top, *own, *shared;

	load("location eq /own { frang_limits { request_rate 30/m; } sticky { js_challenge; } }"
	     "location eq /shared { frang_limits { http_uri_len 9; } }"
	     "sticky { cookie name=a enforce; }" LIMITS("request_rate 4; http_uri_len 5;"));
	top = loaded->top.limits, own = location("/own")->limits;
	shared = location("/shared")->limits;
	CHECK(top->requests.rate.burst == 4 && own->requests.rate.burst == 30);
	CHECK_EQ(own->requests.rate.interval, 2000000000);
	CHECK(own->uri_length == 5 && loaded->protection.uri_length == 9);
	CHECK(own->requests.rate.meter != top->requests.rate.meter);
	CHECK(shared->requests.rate.meter == top->requests.rate.meter);
	CHECK_STR(location("/own")->sticky->name, "a");
	CHECK(location("/own")->sticky->enforce && !loaded->top.sticky->challenge);
	CHECK(!load("location eq /a { frang_limits { http_uri_len 9; } }" SERVER)
		       ->protection.limits_heads);
}

static enum gale_reason access_of(const char *text)
{
	struct gale_address address;

	CHECK(gale_address_parse(&address, text, strlen(text)));
	return gale_check_access(loaded->top.access, &address, &address);
}

TEST(the_longest_network_wins_and_any_allow_denies_the_rest)
{
	load("deny 10.1.0.0/16; allow 10.0.0.0/8 10.1.2.3 2001:db8::/32;" SERVER);
	CHECK(!access_of("10.2.0.1") && !access_of("10.1.2.3") && !access_of("2001:db8::1"));
	CHECK(access_of("10.1.2.4") && access_of("11.0.0.1") && access_of("2001:db9::1"));
	load("deny ::/0;" SERVER);
	CHECK(access_of("::1") && !access_of("10.0.0.1"));
}

/* It checks that both twins agree, however the head is cut. */
static int parse_with_alphabets(const char *text)
{
	static parse_function *const twins[] = { gale_parse_scalar, gale_parse_avx2 };
	u32 length = strlen(text);
	int result = 0;

	for (u32 round = 0; round < 2 * length; round++) {
		struct parsed parsed = parsed_begin(GALE_KIND_REQUEST, 16, 4096);

		parsed.parser.alphabets = loaded->protection.alphabets;
		parsed_feed(&parsed, twins[round % 2], text, length - round / 2);
		parsed_feed(&parsed, twins[round % 2], text, length);
		result = round ? result : parsed.result;
		CHECK_EQ(parsed.result, result);
		parsed_free(&parsed);
	}
	return result;
}

#define HEAD(target, line) \
	"GET /" target " HTTP/1.1\r\nHost: a\r\nBefore: a\r\n" line "\r\nAfter: a\r\n\r\n"

TEST(each_alphabet_judges_its_own_field_and_no_other)
{
	static const struct {
		const char *directive, *head;
		enum gale_reason reason;
	} parts[] = {
		{ "uri", HEAD("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa%c", "A: a"), GALE_BAD_TARGET },
		{ "token", HEAD("", "%c: a"), GALE_BAD_FIELD_NAME },
		{ "token", HEAD("", "A%ca: a"), GALE_BAD_FIELD_NAME },
		{ "nctl", HEAD("", "Origin: a\ta%c"), GALE_BAD_FIELD_VALUE },
		{ "nctl", HEAD("", "Accept: a %c"), GALE_BAD_FIELD_VALUE },
		{ "qetoken", HEAD("", "Pragma:%c, a"), GALE_BAD_FIELD_VALUE },
		{ "ctext_vchar", HEAD("", "user-agent: a %c"), GALE_BAD_FIELD_VALUE },
		{ "xff", HEAD("", "X-Forwarded-For: a, %c"), GALE_BAD_FIELD_VALUE },
		{ "cookie", HEAD("", "COOKIE: a=a; a=%c"), GALE_BAD_FIELD_VALUE },
		{ "etag", HEAD("", "If-Match: W/\"%c\", *"), GALE_BAD_FIELD_VALUE },
	};
	char text[256];

	for (u32 set = 0; set < ARRAY_SIZE(parts); set++) {
		sprintf(text, "http_%s_brange 0x2d 0x41-0x5a 97-122;" SERVER, parts[set].directive);
		load(text);
		for (u32 i = 0; i < ARRAY_SIZE(parts); i++) {
			bool judged = !strcmp(parts[i].directive, parts[set].directive);

			unit_context("%s on %s", parts[set].directive, parts[i].head);
			sprintf(text, parts[i].head, 'z');
			CHECK_EQ(parse_with_alphabets(text), GALE_OK);
			sprintf(text, parts[i].head, '7');
			CHECK_EQ(parse_with_alphabets(text), judged ? parts[i].reason : GALE_OK);
		}
	}
	load("http_token_brange 0x41-0x7a; http_nctl_brange 0x61 0xe9;" SERVER);
	CHECK_EQ(parse_with_alphabets(HEAD("", "a[b]: \xe9")), GALE_OK);
	CHECK_EQ(parse_with_alphabets(HEAD("", "a[b]: \xe8")), GALE_BAD_FIELD_VALUE);
}
