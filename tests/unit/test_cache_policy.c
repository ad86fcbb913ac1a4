// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/conditions.h"
#include "fw/cache/date.h"
#include "fw/cache/policy.h"
#include "fw/cache/url.h"
#include "fw/cache/vary.h"
#include "fw/http/parser.h"
#include "fw/http/status.h"
#include "tests/unit/unit.h"

#define NOW 784111777
#define NOW_TEXT "Sun, 06 Nov 1994 08:49:37 GMT"
#define EARLIER "Sun, 06 Nov 1994 08:32:57 GMT" /* by 1,000 s */
#define CC "Cache-Control: "
#define REFUSED (-1)

static struct gale_text text(const char *string)
{
	return (struct gale_text){ string, string + strlen(string) };
}

static const char *string(const u8 *at, size_t length)
{
	static char copy[GALE_LONGEST_STORED_HEAD];

	snprintf(copy, sizeof(copy), "%.*s", (int)length, at);
	return copy;
}

/* The last four stay valid. lines lack their last CRLF. */
static const struct gale_head *parse(enum gale_head_kind kind, const char *start, const char *lines)
{
	static struct slot {
		struct gale_parser parser;
		struct gale_field fields[32];
		char bytes[20000];
	} slots[4];
	static u32 turn;
	struct slot *slot = &slots[turn++ % 4];
	int length = sprintf(slot->bytes, "%s\r\n%s%s\r\n", start, lines, *lines ? "\r\n" : "");

	gale_parser_init(&slot->parser, kind, slot->fields, 32, length);
	CHECK_EQ(gale_parse_scalar(&slot->parser, slot->bytes, length), GALE_OK);
	return &slot->parser.head;
}

static const struct gale_head *request(const char *lines)
{
	return parse(GALE_KIND_REQUEST, "GET / HTTP/1.1\r\nHost: a", lines);
}

static const struct gale_head *response(u16 status, const char *lines)
{
	char start[32];

	sprintf(start, "HTTP/1.1 %u X", status);
	return parse(GALE_KIND_RESPONSE, start, lines);
}

static struct gale_terms terms;

static bool admits(const char *asked, u16 status, const char *lines)
{
	struct gale_wishes wishes;
	struct gale_arrival arrival = { .date = NOW, .wishes = &wishes };

	unit_context("%s -> %u %s", asked, status, lines);
	gale_wishes_read(&wishes, request(asked));
	arrival.head = response(status, lines);
	return gale_policy_admits(arrival.head, &arrival, &terms);
}

TEST(dates_are_read_in_all_three_forms)
{
	const char *good[] = { NOW_TEXT, "Sunday, 06-Nov-94 08:49:37 GMT",
			       "Sun Nov  6 08:49:37 1994" };
	const char *bad[] = { "",
			      "0",
			      "Sun, 06 Nov 1994 08:49:37 UTC",
			      "Sun, 06 Nov 1994 24:49:37 GMT",
			      "Sun, 06 Nox 1994 08:49:37 GMT",
			      NOW_TEXT ", " NOW_TEXT };
	char written[GALE_DATE_TEXT];
	s64 time;

	for (u32 i = 0; i < ARRAY_SIZE(good); i++)
		CHECK(gale_date_parse(text(good[i]), &time) && time == NOW);
	for (u32 i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK(!gale_date_parse(text(bad[i]), &time));
	for (u32 i = 0; i < 10000; i++) {
		s64 wanted = 50LL * unit_random(U32_MAX);

		gale_date_format(written, wanted);
		CHECK(gale_date_parse(text(written), &time) && time == wanted);
	}
}

TEST(what_is_stored_and_for_how_long)
{
	static const struct {
		const char *asked, *lines;
		s64 seconds;
		u16 status;
	} cases[] = {
		{ "", CC "max-age=60", 60, 200 },
		{ "", CC "max-age=60\r\n" CC "S-MaxAge=\"5\"", 5, 200 },
		{ "", CC "x=\"a, max-age=60\", max-age=1", 1, 200 },
		{ "", CC "max-age=99999999999999999999999", 1U << 31, 200 },
		{ "", CC "max-age=60\r\nAge: 20", 40, 200 },
		{ "", CC "max-age=2000\r\nDate: " EARLIER, 1000, 200 },
		{ "", "Date: " EARLIER "\r\nExpires: Sun, 06 Nov 1994 08:49:47 GMT", 10, 200 },
		{ "", "Last-Modified: " EARLIER, 100, 200 },
		{ "", "ETag: \"a\"\r\n" CC "no-cache, max-age=9", 0, 200 },
		{ "", CC "max-age=1\r\nSurrogate-Control: max-age=7;other, max-age=9", 9, 200 },
		{ "", CC "no-store\r\nSurrogate-Control: max-age=7;gale, max-age=3", 7, 200 },
		{ "", CC "private\r\nSurrogate-Control: max-age=7;gale", REFUSED, 200 },
		{ "", CC "max-age=60", 60, 500 },
		{ "Cookie: a=1", CC "max-age=60", 60, 200 },
		{ "Authorization: x", CC "max-age=60, public", 60, 200 },
		{ "", "", REFUSED, 200 },
		{ "", "Expires: 0", REFUSED, 200 },
		{ "", CC "max-age=-1", REFUSED, 200 },
		{ "", CC "max-age=60\r\nAge: soon", REFUSED, 200 },
		{ "", CC "max-age=60, private=\"x\"", REFUSED, 200 },
		{ "", CC "max-age=60, no-store\r\nSurrogate-Control: max-age=9", REFUSED, 200 },
		{ "", CC "max-age=60, public\r\nSet-Cookie: a=1", REFUSED, 200 },
		{ "", CC "max-age=60", REFUSED, 206 },
		{ "", "Last-Modified: " EARLIER, REFUSED, 302 },
		{ "Cookie: a=1", "Last-Modified: " EARLIER, REFUSED, 200 },
		{ "Authorization: x", CC "max-age=60, proxy-revalidate", REFUSED, 200 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_EQ(admits(cases[i].asked, cases[i].status, cases[i].lines) ?
				 gale_terms_expiry(&terms) / 1000 :
				 REFUSED,
			 cases[i].seconds);
}

static enum gale_usability usability(const char *asked, s64 seconds)
{
	struct gale_wishes wishes;

	gale_wishes_read(&wishes, request(asked));
	return gale_policy_usability(&terms, &wishes.control, 1000 * seconds);
}

TEST(when_a_response_is_used)
{
	CHECK(admits("", 200, CC "max-age=10, stale-while-revalidate=5"));
	CHECK_EQ(usability("", 9), GALE_USABLE);
	CHECK_EQ(usability("", 10), GALE_USABLE_MEANWHILE);
	CHECK_EQ(usability("", 15), GALE_UNUSABLE);
	CHECK_EQ(usability(CC "max-stale", 99), GALE_USABLE);
	CHECK_EQ(usability(CC "max-stale=20", 30), GALE_UNUSABLE);
	CHECK_EQ(usability(CC "max-age=3", 4), GALE_UNUSABLE);
	CHECK_EQ(usability(CC "min-fresh=7", 4), GALE_UNUSABLE);
	CHECK_EQ(usability("Pragma: no-cache", 0), GALE_UNUSABLE);
	CHECK(admits("", 200, CC "max-age=10, must-revalidate, stale-while-revalidate=5"));
	CHECK_EQ(usability(CC "max-stale", 10), GALE_UNUSABLE);
}

static bool covers(s64 seconds, u16 status, bool listed)
{
	return gale_policy_covers_error(&terms, &(struct gale_control){}, 1000 * seconds, status,
					listed);
}

TEST(when_a_stale_response_covers_an_error)
{
	CHECK(admits("", 200, CC "max-age=10"));
	CHECK(covers(99, 0, false) && covers(99, 503, true) && !covers(99, 503, false));
	CHECK(admits("", 200, CC "s-maxage=10, stale-if-error=5"));
	CHECK(covers(14, 503, false) && !covers(15, 503, true) && !covers(14, 404, false));
	CHECK(admits("", 200, CC "max-age=10, must-revalidate, stale-if-error=5"));
	CHECK(!covers(11, 0, true));
}

static bool selects(const char *vary, const char *first, const char *second)
{
	static u8 room[GALE_LONGEST_SELECTOR];
	int length = gale_selector_write(room, response(200, vary), request(first));

	return length >= 0 &&
	       gale_selector_matches((struct gale_text){ room, room + length }, request(second));
}

TEST(vary_selects)
{
	CHECK(selects("Vary: A\r\nVary: b", "A: 1, 2\r\nC: 1", "a: 1\r\nA: 2"));
	CHECK(selects("Vary: Accept-Encoding", "Accept-Encoding: br,gzip",
		      "Accept-Encoding: BR, gzip"));
	CHECK(!selects("Vary: A", "", "A:"));
	CHECK(!selects("Vary: A", "A: 1", "A: 12"));
	CHECK(!selects("Vary: A", "A: 12", "A: 1"));
	CHECK(!selects("Vary: A, B", "A: 1", "B: 1"));
	CHECK(!selects("Vary: A, *", "", ""));
	CHECK(!selects("Vary: A", "A: 1\r\nConnection: A", "A: 1"));
	CHECK(!selects("Vary: A-B", "A_B: 1", "A-B: 1") && !selects("Vary: A-B", "A_B: 1", ""));
}

#define STORED                                                                           \
	"HTTP/1.1 200 OK\r\nETag: \"a\"\r\nContent-Type: x/y\r\nLast-Modified: " EARLIER \
	"\r\nDate: " NOW_TEXT "\r\n"

TEST(conditions_and_ranges_cut_a_response)
{
	static const struct {
		const char *asked;
		struct gale_cut cut;
	} cases[] = {
		{ "If-None-Match: \"b,\", W/\"a\"", { 304, 0, 0 } },
		{ "If-None-Match: *\r\nRange: bytes=0-1", { 304, 0, 0 } },
		{ "If-None-Match: \"b\"\r\nIf-Modified-Since: " NOW_TEXT, { 0, 0, 10 } },
		{ "If-Modified-Since: " EARLIER, { 304, 0, 0 } },
		{ "If-Modified-Since: Sat, 05 Nov 1994 08:49:37 GMT", { 0, 0, 10 } },
		{ "Range: bytes=2-4", { 206, 2, 5 } },
		{ "Range: bytes=2-", { 206, 2, 10 } },
		{ "Range: bytes=9-99", { 206, 9, 10 } },
		{ "Range: bytes=-3", { 206, 7, 10 } },
		{ "Range: bytes=-30", { 206, 0, 10 } },
		{ "Range: bytes=10-", { 416, 0, 0 } },
		{ "Range: bytes=-0", { 416, 0, 0 } },
		{ "Range: bytes=4-2", { 0, 0, 10 } },
		{ "Range: bytes=0-1,3-4", { 0, 0, 10 } },
		{ "Range: bytes=0-1\r\nIf-Range: \"a\"", { 206, 0, 2 } },
		{ "Range: bytes=0-1\r\nIf-Range: " EARLIER, { 206, 0, 2 } },
		{ "Range: bytes=0-1\r\nIf-Range: W/\"a\"", { 0, 0, 10 } },
		{ "Range: bytes=0-1\r\nIf-Range: " NOW_TEXT, { 0, 0, 10 } },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		struct gale_cut cut =
			gale_conditions_apply(request(cases[i].asked), text(STORED), 200, 10);

		unit_context("%s", cases[i].asked);
		CHECK(cut.status == cases[i].cut.status && cut.first == cases[i].cut.first &&
		      cut.end == cases[i].cut.end);
	}
}

TEST(a_head_is_stored_tidied_and_updated_by_a_304)
{
	static u8 out[GALE_LONGEST_STORED_HEAD];
	static char huge[GALE_LONGEST_STORED_HEAD];
	int length = gale_stored_write(
		out,
		response(200,
			 "Connection: a\r\nA: 1\r\nAge: 3\r\nB : x\r\n y\r\nContent-Length: 2"),
		NOW);

	CHECK_STR(string(out, length), "HTTP/1.1 200 X\r\nB: x   y\r\nDate: " NOW_TEXT "\r\n");
	length = gale_stored_update(
		out, text(STORED),
		response(304, "content-type: z\r\nETag: \"b\"\r\nContent-Length: 0"), NOW - 1000);
	CHECK_STR(string(out, length), "HTTP/1.1 200 OK\r\nETag: \"a\"\r\nLast-Modified: " EARLIER
				       "\r\ncontent-type: z\r\nDate: " EARLIER "\r\n");
	sprintf(huge, "A: %0*d", (int)sizeof(huge) - 8, 0);
	CHECK_EQ(gale_stored_write(out, response(200, huge), NOW), -1);
}

static const char *resolved(const char *reference)
{
	struct gale_url base = { text("a.test"), text("/x/y?q=/") }, url;
	static u8 room[GALE_LONGEST_URL];

	return gale_url_resolve(&url, &base, text(reference), room) ?
		       string(url.target.at, gale_text_length(url.target)) :
		       "elsewhere";
}

TEST(a_location_is_resolved_within_its_host)
{
	CHECK_STR(resolved("/z#top"), "/z");
	CHECK_STR(resolved("z?1"), "/x/z?1");
	CHECK_STR(resolved("?1"), "/x/y?1");
	CHECK_STR(resolved("https://A.test/z"), "/z");
	CHECK_STR(resolved("http://b.test/z"), "elsewhere");
	CHECK_STR(resolved("//b.test/z"), "elsewhere");
}
