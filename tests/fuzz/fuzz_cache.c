// SPDX-License-Identifier: GPL-2.0
/* A request and then its response: all that the cache makes of them is a well-formed head. */
#include <assert.h>
#include <stdlib.h>

#include "fw/cache/conditions.h"
#include "fw/cache/policy.h"
#include "fw/cache/url.h"
#include "fw/cache/vary.h"
#include "fw/http/parser.h"

#define FIELDS 64
#define BODY 1000

struct message {
	struct gale_parser parser;
	struct gale_field fields[2 * FIELDS + 4];
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static const struct gale_head *parse(struct message *message, enum gale_head_kind kind, u32 fields,
				     const u8 *data, size_t size)
{
	gale_parser_init(&message->parser, kind, message->fields, fields, 65536);
	return gale_parse_scalar(&message->parser, data, size) ? NULL : &message->parser.head;
}

static void check_head(const u8 *text, u32 length)
{
	struct message again;
	const struct gale_head *head =
		parse(&again, GALE_KIND_RESPONSE, ARRAY_SIZE(again.fields), text, length);

	assert(head && head->length == length && !(head->flags & GALE_HEAD_SLOPPY));
}

static void check_stored(const struct gale_head *request, const struct gale_head *response)
{
	static u8 text[GALE_LONGEST_STORED_HEAD + GALE_STORED_SLACK], other[sizeof(text)];
	int length = gale_stored_write(text, response, 0);
	struct gale_text stored = { text, text + max(length, 0) };
	struct gale_cut cut;

	if (length < 0)
		return;
	check_head(text, length + gale_stored_end(text + length, response->status, BODY));
	cut = gale_conditions_apply(request, stored, response->status, BODY);
	assert(cut.first <= cut.end && cut.end <= BODY);
	if (cut.status)
		check_head(other, gale_stored_cut(other, stored, &cut, BODY));
	length = gale_stored_update(other, stored, response, 0);
	if (length >= 0)
		check_head(other, length + gale_stored_end(other + length, response->status, BODY));
}

static void check_policy(const struct gale_head *request, const struct gale_head *response)
{
	static u8 room[GALE_LONGEST_SELECTOR + GALE_LONGEST_URL];
	const struct gale_field *location = gale_head_find(response, "location", 8);
	int length = gale_selector_write(room, response, request);
	struct gale_url base = gale_url_of(request), url;
	struct gale_wishes wishes;
	struct gale_arrival arrival = { .wishes = &wishes, .head = response };
	struct gale_terms terms;

	assert(length < 0 ||
	       gale_selector_matches((struct gale_text){ room, room + length }, request));
	gale_wishes_read(&wishes, request);
	if (gale_policy_admits(response, &arrival, &terms))
		assert(!gale_head_find(response, "set-cookie", 10));
	gale_policy_usability(&terms, &wishes.control, 1000);
	if (location)
		gale_url_resolve(&url, &base, gale_text_of(response, location->value), room);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct message asked, answered;
	const struct gale_head *request = parse(&asked, GALE_KIND_REQUEST, FIELDS, data, size);
	const struct gale_head *response =
		request ? parse(&answered, GALE_KIND_RESPONSE, FIELDS, data + request->length,
				size - request->length) :
			  NULL;

	if (response && response->status >= 200) {
		check_policy(request, response);
		check_stored(request, response);
	}
	return 0;
}
