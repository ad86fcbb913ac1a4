// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/cache/vary.h"
#include "fw/config/routing.h"

/* Takes a selector's bytes: it writes them, compares them, or only digests them. */
struct sink {
	u8 *out;
	const u8 *expected;
	u32 length, room;
	u32 digest;
	bool failed;
};

static void put(struct sink *sink, u8 byte)
{
	sink->digest = (sink->digest ^ byte) * 0x01000193;
	if (sink->length == sink->room || (sink->expected && sink->expected[sink->length] != byte))
		sink->failed = true;
	else if (sink->out)
		sink->out[sink->length++] = byte;
	else
		sink->length++;
}

/* In these, neither case nor white space means anything. */
static bool is_token_list(struct gale_text name)
{
	return gale_text_is(name, "accept-encoding") || gale_text_is(name, "accept-language") ||
	       gale_text_is(name, "accept-charset");
}

static void put_value(struct sink *sink, struct gale_text value, bool tokens)
{
	for (const u8 *at = value.at; at < value.end && !sink->failed; at++)
		if (!tokens || !gale_is_blank(*at))
			put(sink, tokens ? gale_ascii_lower(*at) : *at);
}

/* A field that Connection names does not reach the server, so it selects nothing. */
static void put_line(struct sink *sink, struct gale_text name, const struct gale_head *request)
{
	bool tokens = is_token_list(name), found = false;
	const struct gale_field *field;

	put_value(sink, name, true);
	gale_for_each_field(field, request) {
		if (field->name_length != gale_text_length(name) || field->id == GALE_FIELD_HOP ||
		    !gale_field_names_alike(request->data + field->name, name.at,
					    field->name_length))
			continue;
		put(sink, found ? ',' : ':');
		if (found && !tokens)
			put(sink, ' ');
		/* One server reads "a_b" as "a-b" and another does not, so it is neither. */
		if (strncasecmp(request->data + field->name, name.at, field->name_length))
			put(sink, '\r');
		put_value(sink, gale_text_of(request, field->value), tokens);
		found = true;
	}
	put(sink, '\n');
}

static bool is_name(struct gale_text name)
{
	for (const u8 *at = name.at; at < name.end; at++)
		if (!gale_is(GALE_TOKEN_BYTES, *at) || *at == '*')
			return false;
	return true;
}

int gale_selector_write(u8 out[GALE_LONGEST_SELECTOR], const struct gale_head *response,
			const struct gale_head *request)
{
	struct sink sink = { .out = out, .room = GALE_LONGEST_SELECTOR };
	const struct gale_field *field;
	u32 count = 0;

	gale_for_each_field(field, response) {
		struct gale_text list = gale_text_of(response, field->value), name;

		if (!gale_text_is(gale_name_of(response, field), "vary"))
			continue;
		while (gale_text_next(&list, ',', &name)) {
			if (name.at == name.end)
				continue;
			if (!is_name(name) || ++count > GALE_MOST_VARY_NAMES)
				return -1;
			put_line(&sink, name, request);
		}
	}
	return sink.failed ? -1 : (int)sink.length;
}

bool gale_selector_next_name(struct gale_text *selector, struct gale_text *name)
{
	const u8 *at = selector->at;

	if (at == selector->end)
		return false;
	while (*at != ':' && *at != '\n')
		at++;
	*name = (struct gale_text){ selector->at, at };
	selector->at = (const u8 *)memchr(at, '\n', selector->end - at) + 1;
	return true;
}

static void put_lines(struct sink *sink, struct gale_text selector, const struct gale_head *request)
{
	struct gale_text name;

	while (!sink->failed && gale_selector_next_name(&selector, &name))
		put_line(sink, name, request);
}

bool gale_selector_matches(struct gale_text selector, const struct gale_head *request)
{
	struct sink sink = { .expected = selector.at, .room = gale_text_length(selector) };

	put_lines(&sink, selector, request);
	return !sink.failed && sink.length == sink.room;
}

u32 gale_selector_digest(struct gale_text selector, const struct gale_head *request)
{
	struct sink sink = { .room = GALE_LONGEST_SELECTOR };

	put_lines(&sink, selector, request);
	return sink.digest;
}
