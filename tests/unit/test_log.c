// SPDX-License-Identifier: GPL-2.0
/* The directives of the log and the metrics, and the lines that galed makes of an entry. */
#include <jansson.h>

#include "galed/line.c"
#include "tests/unit/config_files.h"

static union {
	struct gale_log_entry entry;
	u8 room[GALE_LARGEST_ENTRY];
} made;

/* The text is the entry's user agent, and ends where the entry's room does if it is the longest. */
static const char *line_for(char *(*format)(char *, const struct gale_log_entry *),
			    const void *text, size_t length)
{
	static char line[GALED_LONGEST_LINE];

	made.entry.lengths[GALE_TEXT_AGENT] = length;
	memcpy(made.entry.texts, text, length);
	*format(line, &made.entry) = '\0';
	for (const char *at = line; at[1]; at++)
		CHECK(*at >= ' ' && *at <= '~');
	return line;
}

static void check_json(const char *text, size_t length, const char *wanted)
{
	json_t *line = json_loads(line_for(galed_line_json, text, length), JSON_ALLOW_NUL, NULL);

	CHECK(line && json_object_size(line) == 21);
	if (wanted)
		CHECK_STR(json_string_value(json_object_get(line, "user_agent")), wanted);
	json_decref(line);
}

TEST(an_entry_in_both_formats)
{
	made.entry = (struct gale_log_entry){
		.ended_at = 1798894445000042,
		.duration = 61000001,
		.head_time = 12,
		.server_time = GALE_NO_TIME,
		.sent = U64_MAX,
		.id = { 0xab, [15] = 1 },
		.client = { { 0x20, 1, 0xd, 0xb8, [15] = 7 } },
		.server = { { { [15] = 1 } }, 8080 },
		.reason = GALE_CLIENT_RESET,
		.verdict = GALE_VERDICT_MISS,
		.retries = 2,
	};
	setenv("TZ", "<-0330>3:30", 1);
	CHECK_STR(
		line_for(galed_line_combined, "a\"", 2),
		"2001:db8::7 - - [02/Jan/2027:09:24:05 -0330] \"-\" 499 18446744073709551615 \"-\" "
		"\"a\\x22\" host=\"-\" vhost=- server=[::1]:8080 retries=2 duration=61.000001 "
		"head_time=0.000012 server_time=- cache=miss "
		"request_id=ab000000000000000000000000000001 failure=client_reset\n");
	CHECK(strstr(line_for(galed_line_json, "", 0),
		     "{\"time\":\"2027-01-02T12:54:05.000042Z\","));
}

TEST(json_keeps_utf8_and_reads_other_bytes_as_latin1)
{
	static const char *const cases[][2] = {
		{ "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80" },
		{ "\xf4\x8f\xbf\xbf", "\xf4\x8f\xbf\xbf" },
		{ "\xc0\xa2", "\xc3\x80\xc2\xa2" }, /* a quote in two bytes */
		{ "\xed\xa0\x80", "\xc3\xad\xc2\xa0\xc2\x80" }, /* a surrogate */
		{ "\xf4\x90\x80\x80", "\xc3\xb4\xc2\x90\xc2\x80\xc2\x80" },
		{ "\xf8\x90\x80\x80", "\xc3\xb8\xc2\x90\xc2\x80\xc2\x80" },
		{ "\xe2\x82", "\xc3\xa2\xc2\x82" },
		{ "\xc3\"\x7f", "\xc3\x83\"\x7f" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_json(cases[i][0], strlen(cases[i][0]), cases[i][1]);
}

TEST(random_bytes_stay_in_their_field)
{
	static char text[GALE_LARGEST_ENTRY - sizeof(made.entry)];

	for (u32 round = 0; round < 3000; round++) {
		size_t length = round ? unit_random(24) : sizeof(text), quotes = 0;

		for (size_t i = 0; round && i < length; i++)
			text[i] = unit_random(2) ? 0x80 + unit_random(0x40) : unit_random(256);
		check_json(text, length, NULL);
		for (const char *at = line_for(galed_line_combined, text, length); *at; at++)
			quotes += *at == '"';
		CHECK_EQ(quotes, 8);
	}
}

TEST(the_longest_combined_line_is_under_4_kib)
{
	static char line[GALED_LONGEST_LINE];

	memset(&made, 0xff, sizeof(made));
	made.entry.ended_at = 0;
	made.entry.head_time = made.entry.server_time = made.entry.duration = U64_MAX - 1;
	made.entry.version = GALE_VERSION_1_1;
	made.entry.verdict = GALE_VERDICT_COVERED;
	for (u32 which = 0; which < GALE_TEXT_COUNT; which++)
		made.entry.lengths[which] = gale_longest_text(which);
	CHECK(galed_entry_text(&made.entry, GALE_TEXT_COUNT) < made.room + sizeof(made.room));
	for (made.entry.reason = 0; made.entry.reason < GALE_REASON_COUNT; made.entry.reason++)
		CHECK(galed_line_combined(line, &made.entry) - line < 4096);
}

TEST(a_log_is_known_by_its_file_format_and_memory)
{
	u64 id = load(SERVER "access_log a;")->log.id;

	CHECK_STR(loaded->log.file.path, "a");
	CHECK(id && load(SERVER "access_log a format=combined; vhost v { }")->log.id == id);
	CHECK(load(SERVER "access_log b;")->log.id != id);
	CHECK(load(SERVER "access_log a format=json;")->log.id != id && loaded->log.is_json);
	CHECK(load(SERVER "access_log a; memory_limit 9m;")->log.id != id);
	CHECK(!load(SERVER "access_log off;")->log.id && !load(SERVER)->log.id);
}

TEST(refusals)
{
	static const struct refusal cases[] = {
		{ SERVER "access_log a format=xml;", "2:21", "combined or json" },
		{ SERVER "access_log format=json;", "2:12", "access_log FILE" },
		{ SERVER "access_log off format=json;", "2:16", "access_log FILE" },
		{ SERVER "access_log \"\";", "2:12", "empty" },
		{ SERVER "vhost v { access_log a; }", "2:11", "top level" },
		{ SERVER "metrics; return 200;", "2:10", "exclude each other" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
}
