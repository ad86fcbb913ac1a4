// SPDX-License-Identifier: GPL-2.0
#include "fw/guard/checks.h"

#include <linux/string.h>

#include "fw/http/head_syntax.h"

static const struct gale_access_line *longest_match(const struct gale_trie *list,
						    const struct gale_address *address)
{
	u8 spelling[GALE_SPELLING_SIZE];
	u32 length;

	if (!list->child)
		return NULL;
	length = gale_address_spell(spelling, address, 128);
	return gale_trie_longest(list, spelling, &length, false);
}

enum gale_reason gale_check_access(const struct gale_access *access,
				   const struct gale_address *client,
				   const struct gale_address *peer)
{
	for (; access; access = access->outer) {
		const struct gale_access_line *line = longest_match(&access->clients, client);

		if (access->has_peers && !longest_match(&access->peers, peer))
			return GALE_PEER_DENIED;
		if (line ? line->verdict == GALE_ACCESS_DENY : access->has_allow)
			return GALE_DENIED;
	}
	return GALE_OK;
}

static bool has_longer_field(const struct gale_head *head, u32 most)
{
	const struct gale_field *field;

	gale_for_each_field(field, head)
		if (field->value.offset + field->value.length - field->name > most)
			return true;
	return false;
}

static bool has_method(const struct gale_names *methods, const struct gale_head *head)
{
	for (u32 i = 0; i < methods->count; i++)
		if (methods->each[i].length == head->method_name.length &&
		    !memcmp(methods->each[i].bytes, head->data + head->method_name.offset,
			    head->method_name.length))
			return true;
	return false;
}

static bool has_type(const struct gale_names *types, struct gale_text value)
{
	struct gale_text type;
	size_t length;

	gale_text_next(&value, ';', &type);
	length = gale_text_length(type);
	/* Of a list, some servers take the last. */
	if (memchr(type.at, ',', length))
		return false;
	for (const struct gale_pattern *each = types->each; each < types->each + types->count;
	     each++)
		if ((each->match == GALE_MATCH_PREFIX ? length > each->length :
							length == each->length) &&
		    gale_case_equal_scalar(type.at, each->bytes, each->length))
			return true;
	return false;
}

static enum gale_reason check_types(const struct gale_limits *limits, const struct gale_head *head)
{
	const struct gale_field *field;
	bool found = false;

	gale_for_each_field(field, head) {
		if (!gale_case_is(head->data + field->name, field->name_length, "content-type"))
			continue;
		if (limits->types.count &&
		    !has_type(&limits->types, gale_text_of(head, field->value)))
			return GALE_TYPE_FORBIDDEN;
		found |= field->value.length && field->id != GALE_FIELD_HOP;
	}
	return found || !limits->type_required ? GALE_OK : GALE_TYPE_MISSING;
}

static u32 target_as_sent(const struct gale_head *head)
{
	if (likely(!(head->flags & GALE_HEAD_ABSOLUTE)))
		return head->target.length;
	return strlen("http://") + head->host.length + head->target.length;
}

enum gale_reason gale_check_head(const struct gale_limits *limits, const struct gale_head *head)
{
	if (limits->uri_length && target_as_sent(head) > limits->uri_length)
		return GALE_URI_LENGTH;
	if (limits->field_length && head->length > limits->field_length &&
	    has_longer_field(head, limits->field_length))
		return GALE_FIELD_LENGTH;
	if (limits->methods.count && !has_method(&limits->methods, head))
		return GALE_METHOD_FORBIDDEN;
	if (likely(!head->framing))
		return GALE_OK;
	if (limits->body_length && head->framing == GALE_BODY_LENGTH &&
	    head->content_length > limits->body_length)
		return GALE_BODY_TOO_LARGE;
	return limits->type_required || limits->types.count ? check_types(limits, head) : GALE_OK;
}

enum gale_reason gale_check_unfinished(const struct gale_protection *protection,
				       const struct gale_parser *parser)
{
	if (parser->head.target.length > protection->uri_length)
		return GALE_URI_LENGTH;
	if (gale_parser_field_so_far(parser) > protection->field_length ||
	    has_longer_field(&parser->head, protection->field_length))
		return GALE_FIELD_LENGTH;
	return GALE_OK;
}

bool gale_is_error_status(const struct gale_limits *limits, u16 status)
{
	for (u32 i = 0; i < limits->error_code_count; i++)
		if (status >= limits->error_codes[i].first && status <= limits->error_codes[i].last)
			return true;
	return false;
}
