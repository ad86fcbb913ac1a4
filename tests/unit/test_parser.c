// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sys/mman.h>

#include "tests/unit/parsing.h"
#include "tests/unit/unit.h"

#define GET "GET / HTTP/1.1\r\nHost: example.test\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define PAGE 4096

#define CHECK_SPAN(head, span, wanted) CHECK_STR(text_of(head, (head)->span), wanted)

static parse_function *const twins[] = { gale_parse_scalar, gale_parse_avx2 };
static u32 max_fields = 256, max_length = 65536;
static struct parsed whole;

static const char *text_of(const struct gale_head *head, struct gale_span span)
{
	static char text[PAGE];

	snprintf(text, sizeof(text), "%.*s", span.length, head->data + span.offset);
	return text;
}

/* The first piece ends at cut, and the others are step long. */
static void check_pieces(enum gale_head_kind kind, const char *text, u32 length, u32 cut, u32 step)
{
	for (int choice = 0; choice < 3; choice++) {
		struct parsed parsed = parsed_begin(kind, max_fields, max_length);

		for (u32 end = cut; end < length + step; end += step)
			parsed_feed(&parsed, twins[choice < 2 ? choice : unit_random(2)], text,
				    min(end, length));
		if (!parsed_agree(&parsed, &whole))
			FAIL("twin %d disagrees, cut at %u and then every %u", choice, cut, step);
		parsed_free(&parsed);
	}
}

static const struct gale_head *parse_whole(enum gale_head_kind kind, const char *text, u32 length,
					   int wanted)
{
	unit_context("%.200s", text);
	parsed_free(&whole);
	whole = parsed_begin(kind, max_fields, max_length);
	parsed_feed(&whole, gale_parse_scalar, text, length);
	CHECK_EQ(whole.result, wanted);
	check_pieces(kind, text, length, length, 1);
	return &whole.parser.head;
}

/* Every message of every test is also cut at every byte, and goes through both twins. */
static const struct gale_head *parse(enum gale_head_kind kind, const char *text, int wanted)
{
	u32 length = strlen(text);
	const struct gale_head *head = parse_whole(kind, text, length, wanted);

	for (u32 cut = 0; cut < length; cut++)
		check_pieces(kind, text, length, cut, length);
	check_pieces(kind, text, length, 0, 1);
	return head;
}

static __printf(1, 2) const char *format(const char *pattern, ...)
{
	static char text[1 << 17];
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(text, sizeof(text), pattern, arguments);
	va_end(arguments);
	return text;
}

static const struct gale_head *request(const char *text, int wanted)
{
	return parse(GALE_KIND_REQUEST, text, wanted);
}

static const struct gale_head *response(const char *text, int wanted)
{
	return parse(GALE_KIND_RESPONSE, text, wanted);
}

static const struct gale_head *get_with(const char *fields, int wanted)
{
	return request(format(GET "%s\r\n\r\n", fields), wanted);
}

static const struct gale_head *ok_with(const char *fields, int wanted)
{
	return response(format(OK "%s\r\n\r\n", fields), wanted);
}

static const struct gale_head *with_line(const char *line, int wanted)
{
	return request(format("%s\r\nHost: example.test\r\n\r\n", line), wanted);
}

TEST(a_request_and_its_spans)
{
	const char *text = "GET /a?b=|{x}\xc3\xa9 HTTP/1.1\r\nHost: h:80\r\nA:b\r\nEmpty:\r\n"
			   "Wide: \t x \t y\t \r\nBlank:  \r\n\r\nGET /next";
	const struct gale_head *head = request(text, GALE_OK);

	CHECK_EQ(head->length, strlen(text) - strlen("GET /next"));
	CHECK_EQ(head->fields_start, strstr(text, "Host") - text);
	CHECK_EQ(head->fields_end, head->length - 2);
	CHECK_SPAN(head, method_name, "GET");
	CHECK_SPAN(head, target, "/a?b=|{x}\xc3\xa9");
	CHECK_SPAN(head, host, "h:80");
	CHECK_EQ(head->field_count, 5);
	CHECK_SPAN(head, fields[1].value, "b");
	CHECK_SPAN(head, fields[2].value, "");
	CHECK_SPAN(head, fields[3].value, "x \t y");
	CHECK_SPAN(head, fields[4].value, "");
	CHECK_EQ(head->fields[3].name, strstr(text, "Wide") - text);
	CHECK_EQ(head->fields[3].name_length, 4);
	CHECK_EQ(head->present, BIT(GALE_FIELD_HOST));
	CHECK_EQ(head->repeated, 0);
	CHECK_EQ(head->flags, 0);
	CHECK_EQ(head->framing, GALE_BODY_NONE);
}

TEST(methods)
{
	static const char *const names[] = { "GET",   "HEAD",	  "OPTIONS", "TRACE", "POST",
					     "PUT",   "DELETE",	  "PATCH",   "get",   "GETS",
					     "POSTS", "PROPFIND", "M-SEARCH" };
	char line[40];

	for (u32 i = 0; i < ARRAY_SIZE(names); i++) {
		const struct gale_head *head;

		sprintf(line, "%s / HTTP/1.1", names[i]);
		head = with_line(line, GALE_OK);
		CHECK_EQ(head->method, i < GALE_METHOD_CONNECT ? i : GALE_METHOD_OTHER);
		CHECK_SPAN(head, method_name, names[i]);
	}
	with_line("CONNECT example.test:443 HTTP/1.1", GALE_CONNECT_METHOD);
	with_line(" GET / HTTP/1.1", GALE_BAD_METHOD);
	with_line("GET\t/ HTTP/1.1", GALE_BAD_METHOD);
	request("\x16\x03\x01", GALE_BAD_METHOD);
}

TEST(empty_lines_before_a_request)
{
	CHECK_EQ(request("\r\n\r\n\r\n\r\n" GET "\r\n", GALE_OK)->method_name.offset, 8);
	request("\r\n\r\n\r\n\r\n\r\n", GALE_EMPTY_LINES);
	request("\n" GET "\r\n", GALE_BAD_LINE_END);
	request("\r" GET "\r\n", GALE_BAD_LINE_END);
}

TEST(versions)
{
	CHECK_EQ(with_line("GET / HTTP/1.0", GALE_OK)->flags, GALE_HEAD_HTTP_1_0 | GALE_HEAD_CLOSE);
	CHECK_EQ(with_line("GET / HTTP/1.2", GALE_OK)->flags, GALE_HEAD_SLOPPY);
	with_line("PRI * HTTP/2.0", GALE_UNSUPPORTED_VERSION);
	with_line("GET / HTTP/0.9", GALE_UNSUPPORTED_VERSION);
	with_line("GET / http/1.1", GALE_BAD_VERSION);
	with_line("GET / HTTP/1.10", GALE_BAD_VERSION);
	with_line("GET / HTTP/1.1 ", GALE_BAD_VERSION);
	with_line("GET /a b HTTP/1.1", GALE_BAD_VERSION);
	with_line("GET / HTTP/1.1\n", GALE_BAD_LINE_END);
	with_line("GET / HTTP/1.1\r", GALE_BAD_LINE_END);
	request("GET / X", GALE_BAD_VERSION);
}

TEST(targets)
{
	const struct gale_head *head = with_line("GET hTTp://a.test:81?s=1 HTTP/1.1", GALE_OK);

	CHECK_SPAN(head, host, "a.test:81");
	CHECK_SPAN(head, target, "?s=1");
	CHECK_EQ(head->flags, GALE_HEAD_ABSOLUTE);
	CHECK_SPAN(with_line("GET https://[::1]/a@b HTTP/1.1", GALE_OK), target, "/a@b");
	CHECK_SPAN(with_line("GET http://a HTTP/1.1", GALE_OK), target, "");
	CHECK_SPAN(with_line("OPTIONS * HTTP/1.1", GALE_OK), target, "*");
	with_line("GET * HTTP/1.1", GALE_BAD_TARGET);
	with_line("GET  HTTP/1.1", GALE_BAD_TARGET);
	with_line("GET /", GALE_BAD_TARGET);
	with_line("GET a/b HTTP/1.1", GALE_BAD_TARGET);
	with_line("GET ftp://a/ HTTP/1.1", GALE_BAD_TARGET);
	with_line("GET http:///a HTTP/1.1", GALE_BAD_HOST);
	with_line("GET http://user@a/ HTTP/1.1", GALE_BAD_HOST);
	with_line("GET http://a:1@b/ HTTP/1.1", GALE_BAD_HOST);
	with_line("GET http://a#b/ HTTP/1.1", GALE_BAD_HOST);
	request("GET http://a/ HTTP/1.1\r\n\r\n", GALE_NO_HOST);
}

TEST(hosts)
{
	static const char *const good[] = { "", "a", "a_b.Test.", "1.2.3.4:80", "a:", "[::1]:80" };
	static const char *const bad[] = { "a b", "a/b",  "a@b",    ":80", "a:b",    "a:1:2",
					   "[]",  "[::1", "[::1]x", "::1", "a[::1]", "\xe9" };

	for (u32 i = 0; i < ARRAY_SIZE(good); i++)
		CHECK_SPAN(request(format("GET / HTTP/1.1\r\nHost: %s\r\n\r\n", good[i]), GALE_OK),
			   host, good[i]);
	for (u32 i = 0; i < ARRAY_SIZE(bad); i++)
		request(format("GET /a/path/of/some/length HTTP/1.1\r\nHost: %s\r\n\r\n", bad[i]),
			GALE_BAD_HOST);
	request("GET / HTTP/1.1\r\n\r\n", GALE_NO_HOST);
	get_with("hOST: example.test", GALE_TWO_HOSTS);
	CHECK_SPAN(request("GET / HTTP/1.0\r\n\r\n", GALE_OK), host, "");
}

TEST(requests_are_strict_about_lines)
{
	get_with("A : b", GALE_SPACE_BEFORE_COLON);
	get_with("A\t: b", GALE_SPACE_BEFORE_COLON);
	get_with("A: b\r\n c", GALE_FOLDED_FIELD);
	get_with("A: b\nC: d", GALE_BAD_LINE_END);
	get_with("A: b\rC: d", GALE_BAD_LINE_END);
	get_with(": b", GALE_BAD_FIELD_NAME);
	get_with("A B: c", GALE_BAD_FIELD_NAME);
	get_with("A", GALE_BAD_FIELD_NAME);
	request(GET "\n", GALE_BAD_LINE_END);
	request(GET "\r\r\n", GALE_BAD_LINE_END);
	request("GET / HTTP/1.1\r\n Host: a\r\n\r\n", GALE_FOLDED_FIELD);
}

/* The byte takes each place of the run of x in turn. */
static void check_byte(const char *pattern, u8 byte, int wanted)
{
	char *text = (char *)format(pattern, "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx");
	u32 length = strlen(text);

	for (char *at = strstr(text, "xx"); *at == 'x'; *at++ = 'x') {
		*at = byte;
		parse_whole(GALE_KIND_REQUEST, text, length, wanted);
	}
}

TEST(every_byte_is_checked_against_its_alphabet)
{
	for (u32 byte = 0; byte < 256; byte++) {
		bool token = isalnum(byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
		int in_value = iscntrl(byte) && byte != '\t' ? GALE_BAD_FIELD_VALUE : GALE_OK;

		if (byte == '\r' || byte == '\n')
			in_value = GALE_BAD_LINE_END;
		check_byte(GET "A: %s\r\n\r\n", byte, in_value);
		if (byte != ':')
			check_byte(GET "A%sA: b\r\n\r\n", byte,
				   token ? GALE_OK : GALE_BAD_FIELD_NAME);
		if (byte == ' ')
			continue;
		check_byte("M%s / HTTP/1.0\r\n\r\n", byte, token ? GALE_OK : GALE_BAD_METHOD);
		check_byte("GET /%s HTTP/1.0\r\n\r\n", byte,
			   iscntrl(byte) ? GALE_BAD_TARGET : GALE_OK);
	}
}

static void check_id(const char *name, enum gale_field_id wanted)
{
	const char *text = format("%s: 1\r\nAnother: so that vectors are used\r\n\r\n", name);
	const struct gale_head *head = parse(GALE_KIND_REQUEST_TRAILER, text, GALE_OK);

	CHECK_EQ(head->fields[0].id, wanted);
	CHECK_EQ(head->present, wanted == GALE_FIELD_OTHER ? 0 : BIT(wanted));
}

TEST(known_names)
{
	static const char *const names[] = {
		[GALE_FIELD_HOST] = "Host",
		"Content-Length",
		"Transfer-Encoding",
		"Connection",
		"Keep-Alive",
		"Te",
		"Upgrade",
		"Expect",
		"Authorization",
		"Cookie",
		"X-Forwarded-For",
		"X-Forwarded-Proto",
		"Forwarded",
		"Proxy-Connection",
	};

	for (u32 id = GALE_FIELD_HOST; id <= GALE_FIELD_HOP; id++) {
		char name[20];

		check_id(strcpy(name, names[id]), id);
		for (char *at = name; *at; at++) {
			bool forwarding = *name == 'x' && at - name >= strlen("x-forwarded-");
			char flipped = isalpha(*at) ? *at ^ 0x20 : *at;

			*at = '1';
			check_id(name, forwarding ? GALE_FIELD_FORWARDING : GALE_FIELD_OTHER);
			*at = flipped;
		}
		check_id(name, id);
	}
	check_id("X-Real-IP", GALE_FIELD_FORWARDING);
	check_id("x_real_ip", GALE_FIELD_FORWARDING);
	check_id("X_Forwarded_For", GALE_FIELD_FORWARDING);
	check_id("X-Forwarded-Client-Certificate-Chain", GALE_FIELD_FORWARDING);
	check_id("X-Forwarded", GALE_FIELD_OTHER);
	check_id("Content_Length", GALE_FIELD_OTHER);
	check_id("Host-and-thirty-two-more-bytes-to-it", GALE_FIELD_OTHER);
}

TEST(request_framing)
{
	static const char *const bad[] = {
		"", "+1", "-1", "0x1", "1 1", "1.0", "9223372036854775808", "18446744073709551617"
	};
	const struct gale_head *head = get_with("Content-Length: 09223372036854775807", GALE_OK);

	CHECK_EQ(head->framing, GALE_BODY_LENGTH);
	CHECK_EQ(head->content_length, INT64_MAX);
	CHECK_EQ(get_with("Content-Length: 0", GALE_OK)->framing, GALE_BODY_NONE);
	CHECK_EQ(get_with("Transfer-Encoding:\tChunked ", GALE_OK)->framing, GALE_BODY_CHUNKED);
	for (u32 i = 0; i < ARRAY_SIZE(bad); i++)
		request(format(GET "Content-Length: %s\r\n\r\n", bad[i]), GALE_BAD_LENGTH);
	get_with("Content-Length: 1,", GALE_BAD_LENGTH);
	get_with("Content-Length: 1, 1", GALE_TWO_LENGTHS);
	get_with("Content-Length: 1\r\nContent-Length: 1", GALE_TWO_LENGTHS);
	get_with("Content-Length: 0\r\nTransfer-Encoding: chunked", GALE_LENGTH_AND_CHUNKED);
	get_with("Transfer-Encoding: gzip, chunked", GALE_BAD_ENCODING);
	get_with("Transfer-Encoding: chunked,", GALE_BAD_ENCODING);
	get_with("Transfer-Encoding:", GALE_BAD_ENCODING);
	get_with("Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", GALE_BAD_ENCODING);
	request("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", GALE_BAD_ENCODING);
}

static void check_flags(const char *fields, u16 wanted)
{
	CHECK_EQ(get_with(fields, GALE_OK)->flags, wanted);
}

TEST(request_flags)
{
	check_flags("Connection: Close", GALE_HEAD_CLOSE);
	check_flags("Connection: a,,\tclose\r\nConnection: keep-alive", GALE_HEAD_CLOSE);
	check_flags("Connection: closed", 0);
	check_flags("Connection:", 0);
	check_flags("Expect: 100-Continue", GALE_HEAD_EXPECT);
	check_flags("Expect: more", 0);
	check_flags("TE: gzip;q=1, Trailers", GALE_HEAD_TE_TRAILERS);
	check_flags("TE: gzip", 0);
	check_flags("Authorization: ntlm abc\r\nAuthorization: Basic a", GALE_HEAD_BOUND_AUTH);
	check_flags("Authorization: Negotiate", GALE_HEAD_BOUND_AUTH);
	check_flags("Authorization: NTLMv3 a", 0);
	check_flags("Connection: keep-alive, Upgrade\r\nUpgrade: websocket", GALE_HEAD_UPGRADE);
	check_flags("Connection: upgrade\r\nUpgrade: a/1, b", GALE_HEAD_UPGRADE);
	check_flags("Upgrade: websocket", 0);
	check_flags("Connection: upgrade", 0);
	check_flags("Connection: upgrade\r\nUpgrade: ,", 0);
	check_flags("Connection: upgrade\r\nUpgrade: h2c", 0);
	check_flags("Connection: upgrade\r\nUpgrade: H2C\r\nUpgrade: websocket", 0);
	check_flags("Connection: upgrade\r\nUpgrade: websocket h2c", 0);
	check_flags("Connection: upgrade\r\nUpgrade: websocket\r\nContent-Length: 1", 0);
	CHECK_EQ(request("GET / HTTP/1.0\r\nConnection: keep-alive, upgrade\r\nUpgrade: a\r\n"
			 "Expect: 100-continue\r\n\r\n",
			 GALE_OK)
			 ->flags,
		 GALE_HEAD_HTTP_1_0);
}

TEST(connection_names_fields_away)
{
	const struct gale_head *head = get_with(
		"X-A: 1\r\nCookie: a\r\ncookie: b\r\nX-AB: 2\r\nContent-Length: 1\r\n"
		"X-Forwarded-For: a\r\nAuthorization: NTLM\r\nConnection: x-a, COOKIE, host\r\n"
		"Connection: content-length, x-forwarded-for, authorization",
		GALE_OK);
	static const u8 ids[] = { GALE_FIELD_HOST,
				  GALE_FIELD_HOP,
				  GALE_FIELD_HOP,
				  GALE_FIELD_HOP,
				  GALE_FIELD_OTHER,
				  GALE_FIELD_CONTENT_LENGTH,
				  GALE_FIELD_X_FORWARDED_FOR,
				  GALE_FIELD_HOP };

	for (u32 i = 0; i < ARRAY_SIZE(ids); i++)
		CHECK_EQ(head->fields[i].id, ids[i]);
	CHECK(!(head->present & BIT(GALE_FIELD_COOKIE)));
	CHECK_EQ(head->repeated, BIT(GALE_FIELD_HOP) | BIT(GALE_FIELD_CONNECTION));
	CHECK_EQ(head->flags, 0);
	get_with("Connection: a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,close", GALE_OK);
	get_with("Connection: a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", GALE_BAD_CONNECTION);
	ok_with("Connection: a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", GALE_BAD_CONNECTION);
	get_with("Connection: a b", GALE_BAD_CONNECTION);
	CHECK_EQ(ok_with("Connection: a b\r\nContent-Length: 1", GALE_OK)->flags, GALE_HEAD_CLOSE);
}

TEST(status_lines)
{
	static const char *const bad[] = { "\r\n" OK,	     " " OK,
					   "HTTP/1.1 20 A",  "HTTP/1.1 2000",
					   "HTTP/1.1 099 A", "HTTP/1.1  200",
					   "ICY 200 OK",     "HTTP/1.1 200 \x01" };
	const struct gale_head *head = response("HTTP/1.1 404 Not\tF\xf6und \r\n\r\n", GALE_OK);

	CHECK_EQ(head->status, 404);
	CHECK_SPAN(head, phrase, "Not\tF\xf6und ");
	CHECK_SPAN(response(OK "\r\n", GALE_OK), phrase, "OK");
	CHECK_EQ(response("HTTP/1.1 999 A\r\n\r\n", GALE_OK)->status, 999);
	CHECK_EQ(response("HTTP/1.1 204 \r\n\r\n", GALE_OK)->flags, 0);
	CHECK_EQ(response("HTTP/1.1 204\r\n\r\n", GALE_OK)->flags, GALE_HEAD_SLOPPY);
	CHECK_EQ(response("HTTP/1.1 204 A\n\r\n", GALE_OK)->flags, GALE_HEAD_SLOPPY);
	CHECK_EQ(response("HTTP/1.1 204 A\r\n\n", GALE_OK)->flags, GALE_HEAD_SLOPPY);
	CHECK_EQ(response("HTTP/1.0 204 A\r\n\r\n", GALE_OK)->flags,
		 GALE_HEAD_HTTP_1_0 | GALE_HEAD_CLOSE);
	response("HTTP/2.0 200 OK\r\n\r\n", GALE_UNSUPPORTED_VERSION);
	for (u32 i = 0; i < ARRAY_SIZE(bad); i++)
		response(bad[i], GALE_BAD_STATUS);
}

TEST(sloppy_response_fields)
{
	const struct gale_head *head =
		ok_with("A: a;\r\n b \r\n\t\r\nB \t: on\r\nC: lf\nD:\r\n d\r\n"
			"E: clean\r\nContent-Length :\r\n 7",
			GALE_OK);

	CHECK_EQ(head->field_count, 6);
	CHECK_SPAN(head, fields[0].value, "a;\r\n b");
	CHECK_SPAN(head, fields[1].value, "on");
	CHECK_EQ(head->fields[1].name_length, 1);
	CHECK_SPAN(head, fields[2].value, "lf");
	CHECK_SPAN(head, fields[3].value, "d");
	for (u32 i = 0; i < head->field_count; i++)
		CHECK_EQ(head->fields[i].sloppy, i != 4);
	CHECK_EQ(head->content_length, 7);
	CHECK_EQ(head->flags, GALE_HEAD_SLOPPY);
	ok_with(" A: b", GALE_FOLDED_FIELD);
	ok_with("A: b\rc", GALE_BAD_LINE_END);
	ok_with("A: b\r\n \x7f", GALE_BAD_FIELD_VALUE);
	ok_with("no colon", GALE_BAD_FIELD_NAME);
}

static void check_framing(const char *fields, enum gale_framing framing, u16 flags)
{
	const struct gale_head *head = ok_with(fields, GALE_OK);

	CHECK_EQ(head->framing, framing);
	CHECK_EQ(head->flags, flags);
}

TEST(response_framing)
{
	check_framing("A: b", GALE_BODY_UNTIL_CLOSE, GALE_HEAD_CLOSE);
	check_framing("Content-Length: 0", GALE_BODY_NONE, 0);
	check_framing("Content-Length: 2\r\nContent-Length: 02", GALE_BODY_LENGTH, 0);
	check_framing("Transfer-Encoding: chunked\r\nUpgrade: h2", GALE_BODY_CHUNKED, 0);
	check_framing("Content-Length: 2\r\nTransfer-Encoding: chunked", GALE_BODY_CHUNKED,
		      GALE_HEAD_CLOSE);
	CHECK_EQ(ok_with("Content-Length: 2, 2", GALE_OK)->repeated,
		 BIT(GALE_FIELD_CONTENT_LENGTH));
	CHECK_EQ(whole.parser.head.content_length, 2);
	ok_with("Content-Length: 2, 3", GALE_TWO_LENGTHS);
	ok_with("Content-Length: 2\r\nContent-Length: 3", GALE_TWO_LENGTHS);
	ok_with("Content-Length: 2\r\n 3", GALE_BAD_LENGTH);
	ok_with("Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", GALE_BAD_ENCODING);
	ok_with("Transfer-Encoding: gzip", GALE_BAD_ENCODING);
	response("HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", GALE_BAD_ENCODING);
}

TEST(responses_without_a_body)
{
	static const int statuses[] = { 100, 101, 103, 204, 304, 200 };

	for (u32 i = 0; i < ARRAY_SIZE(statuses); i++) {
		int status = statuses[i];
		int kind = status == 200 ? GALE_KIND_RESPONSE_TO_HEAD : GALE_KIND_RESPONSE;
		const char *text = format("HTTP/1.1 %d A\r\nTransfer-Encoding: chunked\r\n"
					  "Content-Length: 900\r\n\r\n",
					  status);
		const struct gale_head *head = parse(kind, text, GALE_OK);

		CHECK_EQ(head->framing, GALE_BODY_NONE);
		CHECK_EQ(head->content_length, 900);
		CHECK_EQ(head->flags, 0);
	}
}

TEST(trailers_draw_no_conclusion)
{
	const char *text = "Content-Length: x\r\nConnection: close\r\nHost: /\r\n\r\nGET";
	const struct gale_head *head = parse(GALE_KIND_REQUEST_TRAILER, text, GALE_OK);

	CHECK_EQ(head->field_count, 3);
	CHECK_EQ(head->fields_start, 0);
	CHECK_EQ(head->length, strlen(text) - 3);
	CHECK_EQ(head->flags, 0);
	CHECK_EQ(parse(GALE_KIND_REQUEST_TRAILER, "\r\n", GALE_OK)->length, 2);
	CHECK_EQ(parse(GALE_KIND_RESPONSE_TRAILER, "a:\nb:\nc:\n\n", GALE_OK)->field_count, 3);
	parse(GALE_KIND_REQUEST_TRAILER, "a:\n\n", GALE_BAD_LINE_END);
}

TEST(limits)
{
	max_fields = 2;
	get_with("A: b", GALE_OK);
	get_with("A: b\r\nC: d", GALE_TOO_MANY_FIELDS);
	max_length = strlen(GET "\r\n");
	request(GET "\r\nand more", GALE_OK);
	max_length--;
	request(GET "\r\n", GALE_HEAD_TOO_LARGE);
	request(format("GET /%040d", 0), GALE_TARGET_TOO_LONG);
	response(format("HTTP/1.1 200 %040d", 0), GALE_HEAD_TOO_LARGE);
}

TEST(a_name_must_fit_its_length)
{
	const char *text = format(OK "%0*d: a\r\n\r\n", U16_MAX, 0);

	max_length = 1 << 20;
	CHECK_EQ(parse_whole(GALE_KIND_RESPONSE, text, strlen(text), GALE_OK)->fields->name_length,
		 U16_MAX);
	text = format(OK "%0*d: a\r\n\r\n", U16_MAX + 1, 0);
	parse_whole(GALE_KIND_RESPONSE, text, strlen(text), GALE_HEAD_TOO_LARGE);
}

static int parse_in_place(parse_function *twin, u8 *at, const char *text, u32 length)
{
	struct gale_field fields[8];
	struct gale_parser parser;

	gale_parser_init(&parser, GALE_KIND_REQUEST, fields, ARRAY_SIZE(fields), PAGE);
	return twin(&parser, memcpy(at, text, length), length);
}

TEST(every_length_beside_guard_pages)
{
	u8 *page = unit_guarded(PAGE);

	for (int width = 1; width < 100; width++) {
		const char *text = format("GET /%0*d HTTP/1.1\r\n%0*d: %0*d\r\nHost: %0*d\r\n\r\n",
					  width, 0, width, 0, width, 0, width, 0);

		for (u32 length = 0; length <= strlen(text); length++) {
			int wanted = text[length] ? GALE_PARSE_MORE : GALE_OK;

			for (int i = 0; i < 4; i++)
				CHECK_EQ(parse_in_place(twins[i % 2],
							page + i / 2 * (PAGE - length), text,
							length),
					 wanted);
		}
	}
}

/* Pages that the parser has left behind are made to fault, until the line that is on them ends. */
static void check_no_rescan(enum gale_head_kind kind, const char *start, char filler)
{
	u8 *data = memset(unit_guarded(3 * PAGE), filler, 3 * PAGE);

	memcpy(data, start, strlen(start));
	for (int twin = 0; twin < 2; twin++) {
		struct gale_field fields[8];
		struct gale_parser parser;

		gale_parser_init(&parser, kind, fields, ARRAY_SIZE(fields), max_length);
		for (u32 length = 1; length <= 3 * PAGE; length++) {
			CHECK_EQ(twins[twin](&parser, data, length), GALE_PARSE_MORE);
			if (length % PAGE == 32)
				CHECK(!mprotect(data, length - 32, PROT_NONE));
		}
		CHECK(!mprotect(data, 3 * PAGE, PROT_READ));
	}
}

TEST(old_bytes_are_not_scanned_again)
{
	check_no_rescan(GALE_KIND_REQUEST, "", 'M');
	check_no_rescan(GALE_KIND_REQUEST, "GET /", 't');
	check_no_rescan(GALE_KIND_REQUEST, GET, 'n');
	check_no_rescan(GALE_KIND_REQUEST, GET "A:", ' ');
	check_no_rescan(GALE_KIND_REQUEST, GET "A: ", 'v');
	check_no_rescan(GALE_KIND_RESPONSE, "HTTP/1.1 200 ", 'p');
	check_no_rescan(GALE_KIND_RESPONSE, OK "A", ' ');
	check_no_rescan(GALE_KIND_RESPONSE, OK "A: b\r\n", '\t');
}

TEST(finding_fields_and_cookies)
{
	const struct gale_head *head = get_with("X-Id: 1\r\nx-id: 2\r\nCookie: bare; xs=1;S=2\r\n"
						"Cookie: e=; s = a=b ; s=later",
						GALE_OK);
	struct gale_span value;

	CHECK(gale_head_find(head, "x-id", 4) == &head->fields[1]);
	CHECK(!gale_head_find(head, "x-i", 3));
	CHECK(gale_head_cookie(head, "s", &value));
	CHECK_STR(text_of(head, value), "a=b");
	CHECK(gale_head_cookie(head, "e", &value) && !value.length);
	CHECK(!gale_head_cookie(head, "bare", &value));
}

TEST(keep_alive_timeouts)
{
	CHECK_EQ(gale_head_keep_alive_timeout(ok_with("Keep-Alive: max=9, Timeout=5", GALE_OK)), 5);
	CHECK_EQ(gale_head_keep_alive_timeout(ok_with("Keep-Alive: timeout=4294967296", GALE_OK)),
		 U32_MAX);
	CHECK_EQ(gale_head_keep_alive_timeout(ok_with("Keep-Alive: timeout=-1, 7", GALE_OK)), 0);
	CHECK_EQ(gale_head_keep_alive_timeout(ok_with("Other: timeout=5", GALE_OK)), 0);
}
