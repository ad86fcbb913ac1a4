// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/head_syntax.h"
#include "fw/http/parser_verdict.h"
#include "lib/casecmp.h"

#define text_is(text, constant) gale_case_is((text).at, gale_text_length(text), constant)
#define text_starts(text, constant) gale_case_starts((text).at, gale_text_length(text), constant)

/* What Connection says. */
#define OPTION_CLOSE BIT(0)
#define OPTION_KEEP_ALIVE BIT(1)
#define OPTION_UPGRADE BIT(2)
#define OPTION_MALFORMED BIT(3)
#define OPTION_TOO_MANY BIT(4)

/* The fields that Connection may name away. Gale itself decides the fate of the others. */
#define REMOVABLE (BIT(GALE_FIELD_OTHER) | BIT(GALE_FIELD_AUTHORIZATION) | BIT(GALE_FIELD_COOKIE))
/* A request with none of these has no body and no flag that fields set. */
#define TELLING                                                                                    \
	(BIT(GALE_FIELD_CONTENT_LENGTH) | BIT(GALE_FIELD_TRANSFER_ENCODING) | BIT(GALE_FIELD_TE) | \
	 BIT(GALE_FIELD_EXPECT) | BIT(GALE_FIELD_AUTHORIZATION))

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
	return gale_alphabet_skip(&gale_token_alphabet, at, end);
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
	if (text_is(name, "keep-alive"))
		return OPTION_KEEP_ALIVE;
	if (text_is(name, "close"))
		return OPTION_CLOSE;
	return text_is(name, "upgrade") ? OPTION_UPGRADE : 0;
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

	if (has_several(head, GALE_FIELD_TRANSFER_ENCODING) || !text_is(coding, "chunked") ||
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

/* The byte behind the "]" of the address that starts at the "[", or NULL. */
static noinline const u8 *skip_address(const u8 *bracket, const u8 *end)
{
	const u8 *at = bracket + 1;

	while (at < end && (*at == ':' || gale_host_alphabet.has[*at]))
		at++;
	return at > bracket + 1 && at < end && *at == ']' ? at + 1 : NULL;
}

/* A name or an address, and perhaps a port. */
static __always_inline bool is_authority(struct gale_text host)
{
	const u8 *at = gale_alphabet_skip(&gale_host_alphabet, host.at, host.end);

	if (unlikely(at == host.at)) {
		at = at < host.end && *at == '[' ? skip_address(at, host.end) : NULL;
		if (!at)
			return false;
	}
	if (at < host.end && *at++ != ':')
		return false;
	while (at < host.end && gale_is_digit(*at))
		at++;
	return at == host.end;
}

static __always_inline enum gale_reason read_host(struct gale_parser *parser)
{
	struct gale_head *head = &parser->head;
	struct gale_span host;

	if (unlikely(!has(head, GALE_FIELD_HOST)))
		return head->flags & GALE_HEAD_HTTP_1_0 ? GALE_OK : GALE_NO_HOST;
	if (unlikely(has_several(head, GALE_FIELD_HOST)))
		return GALE_TWO_HOSTS;
	host = head->fields[parser->last[GALE_FIELD_HOST]].value;
	head->host = host;
	return !host.length || is_authority(gale_text_of(head, host)) ? GALE_OK : GALE_BAD_HOST;
}

/* Any target but a path: "*", or the absolute form. */
static noinline enum gale_reason read_rare_target(struct gale_head *head)
{
	struct gale_text target = gale_text_of(head, head->target);
	struct gale_text host;

	if (text_is(target, "*"))
		return head->method == GALE_METHOD_OPTIONS ? GALE_OK : GALE_BAD_TARGET;
	if (text_starts(target, "http://"))
		host.at = target.at + strlen("http://");
	else if (text_starts(target, "https://"))
		host.at = target.at + strlen("https://");
	else
		return GALE_BAD_TARGET;

	host.end = host.at;
	while (host.end < target.end && *host.end != '/' && *host.end != '?')
		host.end++;
	head->host = gale_span_of(head->data, host.at, host.end);
	head->target = gale_span_of(head->data, host.end, target.end);
	head->flags |= GALE_HEAD_ABSOLUTE;
	return is_authority(host) ? GALE_OK : GALE_BAD_HOST;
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
		if (at != item.end || text_starts(item, "h2c"))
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
		if (text_is(scheme, "ntlm") || text_is(scheme, "negotiate"))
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
	enum gale_reason reason;
	u32 options;

	if (unlikely(head->method == GALE_METHOD_CONNECT))
		return GALE_CONNECT_METHOD;
	reason = read_host(parser);
	if (!reason && unlikely(head->data[head->target.offset] != '/'))
		reason = read_rare_target(head);
	if (unlikely(reason))
		return reason;

	options = read_connection(parser);
	if (unlikely(options & (OPTION_MALFORMED | OPTION_TOO_MANY)))
		return GALE_BAD_CONNECTION;
	if (head->present & TELLING)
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
