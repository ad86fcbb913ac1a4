// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/head_syntax.h"
#include "fw/http/parser_verdict.h"
#include "lib/casecmp.h"

/* What Connection says. */
#define OPTION_CLOSE BIT(0)
#define OPTION_KEEP_ALIVE BIT(1)
#define OPTION_UPGRADE BIT(2)
#define OPTION_MALFORMED BIT(3)
#define OPTION_TOO_MANY BIT(4)

/* The fields that Connection may name away. Gale itself decides the fate of the others. */
#define REMOVABLE (BIT(GALE_FIELD_OTHER) | BIT(GALE_FIELD_AUTHORIZATION) | BIT(GALE_FIELD_COOKIE))

/* The items of a list that may run over several fields with one id. */
struct items {
	const struct gale_head *head;
	const struct gale_field *field;
	struct gale_text rest;
	enum gale_field_id id;
};

static bool has(const struct gale_head *head, enum gale_field_id id)
{
	return head->present & BIT(id);
}

static bool has_several(const struct gale_head *head, enum gale_field_id id)
{
	return head->repeated & BIT(id);
}

static __always_inline struct gale_text last_value(const struct gale_parser *parser,
						   enum gale_field_id id)
{
	return gale_text_of(&parser->head, parser->head.fields[parser->last[id]].value);
}

static struct items items_of(const struct gale_head *head, enum gale_field_id id)
{
	return (struct items){ .head = head, .field = head->fields, .id = id };
}

static bool next_item(struct items *items, struct gale_text *item)
{
	const struct gale_head *head = items->head;

	while (!gale_text_next(&items->rest, ',', item)) {
		if (!has(head, items->id) || items->field == head->fields + head->field_count)
			return false;
		if (items->field->id == items->id)
			items->rest = gale_text_of(head, items->field->value);
		items->field++;
	}
	return true;
}

static bool lists(const struct gale_head *head, enum gale_field_id id, const char *lower)
{
	struct items items = items_of(head, id);
	size_t length = strlen(lower);
	struct gale_text item;

	while (next_item(&items, &item))
		if (gale_text_length(item) == length &&
		    gale_case_equal_scalar(item.at, lower, length))
			return true;
	return false;
}

static const u8 *skip_token(const u8 *at, const u8 *end)
{
	return gale_alphabet_skip(&gale_alphabets[GALE_TOKEN_BYTES], at, end);
}

static void mark_hop(struct gale_head *head, struct gale_text name)
{
	size_t length = gale_text_length(name);
	struct gale_field *field;

	head->present = 0;
	head->repeated &= BIT(GALE_FIELD_CONTENT_LENGTH);
	gale_for_each_field(field, head) {
		if (field->name_length == length && (BIT(field->id) & REMOVABLE) &&
		    !strncasecmp((const char *)head->data + field->name, (const char *)name.at,
				 length))
			field->id = GALE_FIELD_HOP;
		gale_head_note(head, field->id);
	}
}

static __always_inline u32 option_named(struct gale_text name)
{
	if (gale_text_is(name, "keep-alive"))
		return OPTION_KEEP_ALIVE;
	if (gale_text_is(name, "close"))
		return OPTION_CLOSE;
	return gale_text_is(name, "upgrade") ? OPTION_UPGRADE : 0;
}

static noinline u32 read_option_list(struct gale_head *head)
{
	struct items items = items_of(head, GALE_FIELD_CONNECTION);
	u32 options = 0, names = 0;
	struct gale_text item;

	while (next_item(&items, &item)) {
		u32 option = option_named(item);

		if (option || item.at == item.end)
			options |= option;
		else if (skip_token(item.at, item.end) != item.end)
			options |= OPTION_MALFORMED;
		else if (++names > GALE_MAX_HOP_NAMES)
			return OPTION_TOO_MANY;
		else
			mark_hop(head, item);
	}
	return options;
}

/* Sets GALE_HEAD_CLOSE, marks the fields that Connection names, and returns its options. */
static __always_inline u32 read_connection(struct gale_parser *parser)
{
	struct gale_head *head = &parser->head;
	u32 options = 0;

	if (has(head, GALE_FIELD_CONNECTION)) {
		options = option_named(last_value(parser, GALE_FIELD_CONNECTION));
		if (!options || has_several(head, GALE_FIELD_CONNECTION))
			options = read_option_list(head);
	}
	if ((options & (OPTION_CLOSE | OPTION_MALFORMED)) ||
	    ((head->flags & GALE_HEAD_HTTP_1_0) && !(options & OPTION_KEEP_ALIVE)))
		head->flags |= GALE_HEAD_CLOSE;
	return options;
}

static noinline enum gale_reason read_length_list(struct gale_head *head)
{
	struct items items = items_of(head, GALE_FIELD_CONTENT_LENGTH);
	struct gale_text item;
	bool first = true;
	u64 length;

	while (next_item(&items, &item)) {
		if (!gale_text_number(item, &length))
			return GALE_BAD_LENGTH;
		if (!first && length != head->content_length)
			return GALE_TWO_LENGTHS;
		head->content_length = length;
		first = false;
	}
	head->repeated |= BIT(GALE_FIELD_CONTENT_LENGTH);
	return GALE_OK;
}

/* Accepts equal lengths, and reports them in head->repeated. */
static __always_inline enum gale_reason read_length(struct gale_parser *parser)
{
	struct gale_head *head = &parser->head;
	u64 length;

	if (has_several(head, GALE_FIELD_CONTENT_LENGTH) ||
	    !gale_text_number(last_value(parser, GALE_FIELD_CONTENT_LENGTH), &length))
		return read_length_list(head);
	head->content_length = length;
	return GALE_OK;
}

static __always_inline enum gale_reason frame_by_length(struct gale_parser *parser)
{
	enum gale_reason reason = read_length(parser);

	if (parser->head.content_length)
		parser->head.framing = GALE_BODY_LENGTH;
	return reason;
}

static enum gale_reason frame_by_chunks(struct gale_parser *parser)
{
	struct gale_text coding = last_value(parser, GALE_FIELD_TRANSFER_ENCODING);
	struct gale_head *head = &parser->head;

	if (has_several(head, GALE_FIELD_TRANSFER_ENCODING) || !gale_text_is(coding, "chunked") ||
	    (head->flags & GALE_HEAD_HTTP_1_0))
		return GALE_BAD_ENCODING;
	head->framing = GALE_BODY_CHUNKED;
	return GALE_OK;
}

static enum gale_reason frame_request(struct gale_parser *parser)
{
	struct gale_head *head = &parser->head;
	enum gale_reason reason;

	if (!has(head, GALE_FIELD_CONTENT_LENGTH))
		return has(head, GALE_FIELD_TRANSFER_ENCODING) ? frame_by_chunks(parser) : GALE_OK;
	if (has(head, GALE_FIELD_TRANSFER_ENCODING))
		return GALE_LENGTH_AND_CHUNKED;
	reason = frame_by_length(parser);
	return has_several(head, GALE_FIELD_CONTENT_LENGTH) ? GALE_TWO_LENGTHS : reason;
}

/* A tunnel of h2c would carry requests past every rule, so one offer of it spoils the list. */
static noinline bool offers_protocol(const struct gale_head *head)
{
	struct items items = items_of(head, GALE_FIELD_UPGRADE);
	struct gale_text item;
	bool offers = false;

	while (next_item(&items, &item)) {
		const u8 *at = skip_token(item.at, item.end);

		if (at < item.end && *at == '/')
			at = skip_token(at + 1, item.end);
		if (at != item.end || gale_text_starts(item, "h2c"))
			return false;
		offers |= item.at < item.end;
	}
	return offers;
}

static bool binds_connection(const struct gale_head *head)
{
	const struct gale_field *field;
	struct gale_text scheme;

	if (!has(head, GALE_FIELD_AUTHORIZATION))
		return false;
	gale_for_each_field(field, head) {
		if (field->id != GALE_FIELD_AUTHORIZATION)
			continue;
		scheme = gale_text_of(head, field->value);
		scheme.end = skip_token(scheme.at, scheme.end);
		if (gale_text_is(scheme, "ntlm") || gale_text_is(scheme, "negotiate"))
			return true;
	}
	return false;
}

static noinline enum gale_reason read_telling_fields(struct gale_parser *parser)
{
	struct gale_head *head = &parser->head;

	if (has(head, GALE_FIELD_EXPECT) && !(head->flags & GALE_HEAD_HTTP_1_0) &&
	    lists(head, GALE_FIELD_EXPECT, "100-continue"))
		head->flags |= GALE_HEAD_EXPECT;
	if (has(head, GALE_FIELD_TE) && lists(head, GALE_FIELD_TE, "trailers"))
		head->flags |= GALE_HEAD_TE_TRAILERS;
	if (binds_connection(head))
		head->flags |= GALE_HEAD_BOUND_AUTH;
	return frame_request(parser);
}

enum gale_reason gale_judge_request(struct gale_parser *parser)
{
	struct gale_head *head = &parser->head;
	u32 options = read_connection(parser);
	enum gale_reason reason = GALE_OK;

	if (unlikely(options & (OPTION_MALFORMED | OPTION_TOO_MANY)))
		return GALE_BAD_CONNECTION;
	if (head->present & GALE_TELLING_FIELDS)
		reason = read_telling_fields(parser);
	if (unlikely(options & OPTION_UPGRADE) && head->framing == GALE_BODY_NONE &&
	    !(head->flags & GALE_HEAD_HTTP_1_0) && offers_protocol(head))
		head->flags |= GALE_HEAD_UPGRADE;
	return reason;
}

/* RFC 9112, section 6.3. */
enum gale_reason gale_judge_response(struct gale_parser *parser)
{
	struct gale_head *head = &parser->head;

	if (unlikely(read_connection(parser) & OPTION_TOO_MANY))
		return GALE_BAD_CONNECTION;
	if (parser->kind == GALE_KIND_RESPONSE_TO_HEAD || head->status < 200 ||
	    head->status == 204 || head->status == 304)
		return has(head, GALE_FIELD_CONTENT_LENGTH) ? read_length(parser) : GALE_OK;

	if (has(head, GALE_FIELD_TRANSFER_ENCODING)) {
		if (has(head, GALE_FIELD_CONTENT_LENGTH))
			head->flags |= GALE_HEAD_CLOSE;
		return frame_by_chunks(parser);
	}
	if (has(head, GALE_FIELD_CONTENT_LENGTH))
		return frame_by_length(parser);
	head->framing = GALE_BODY_UNTIL_CLOSE;
	head->flags |= GALE_HEAD_CLOSE;
	return GALE_OK;
}
