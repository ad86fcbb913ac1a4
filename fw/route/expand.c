// SPDX-License-Identifier: GPL-2.0
#include "fw/route/expand.h"

#include <linux/string.h>

static u8 *put(u8 *out, const void *bytes, u32 length)
{
	memcpy(out, bytes, length);
	return out + length;
}

/* The parsers let no space or control byte into a host or target. A line does not rely on that. */
static u8 *put_from_request(u8 *out, const u8 *text, u32 length, bool lower)
{
	for (u32 i = 0; i < length; i++) {
		u8 byte = text[i] > ' ' && text[i] != 0x7f ? text[i] : '_';

		*out++ = lower ? gale_ascii_lower(byte) : byte;
	}
	return out;
}

/* An absolute target may lack its first slash, and "*" must not run into a host before it. */
static u8 *put_target(u8 *out, const struct gale_head *head)
{
	const u8 *target = head->data + head->target.offset;

	if (!head->target.length || *target != '/')
		*out++ = '/';
	return put_from_request(out, target, head->target.length, false);
}

static u8 *put_id(u8 *out, const u8 *id)
{
	static const char digits[] = "0123456789abcdef";

	for (u32 i = 0; i < GALE_REQUEST_ID_BYTES; i++) {
		*out++ = digits[id[i] >> 4];
		*out++ = digits[id[i] & 15];
	}
	return out;
}

static u8 *put_variable(u8 *out, enum gale_variable variable, const struct gale_request *request)
{
	const char *scheme = gale_request_scheme(request);
	struct gale_span host;

	switch (variable) {
	case GALE_VARIABLE_HOST:
		host = gale_request_host(request);
		return put_from_request(out, request->head->data + host.offset, host.length, true);
	case GALE_VARIABLE_REQUEST_URI:
		return put_target(out, request->head);
	case GALE_VARIABLE_REMOTE_ADDR:
		return out + gale_address_format((char *)out, &request->client);
	case GALE_VARIABLE_SCHEME:
		return put(out, scheme, strlen(scheme));
	case GALE_VARIABLE_REQUEST_ID:
		return put_id(out, request->id);
	default:
		return out;
	}
}

static u32 variable_bound(enum gale_variable variable, const struct gale_request *request)
{
	switch (variable) {
	case GALE_VARIABLE_HOST:
		return request->head->host.length;
	case GALE_VARIABLE_REQUEST_URI:
		return request->head->target.length + 1;
	case GALE_VARIABLE_REMOTE_ADDR:
		return GALE_ADDRESS_TEXT;
	case GALE_VARIABLE_SCHEME:
		return strlen(gale_request_scheme(request));
	case GALE_VARIABLE_REQUEST_ID:
		return 2 * GALE_REQUEST_ID_BYTES;
	default:
		return 0;
	}
}

size_t gale_template_bound(const struct gale_template *part, const struct gale_request *request)
{
	size_t bound = 0;

	for (; part; part = part->next)
		bound += part->length + variable_bound(part->variable, request);
	return bound;
}

u32 gale_template_write(const struct gale_template *part, const struct gale_request *request,
			u8 *out)
{
	u8 *end = out;

	for (; part; part = part->next)
		end = put_variable(put(end, part->text, part->length), part->variable, request);
	return end - out;
}

size_t gale_header_rules_bound(const struct gale_header_rules *rules,
			       const struct gale_request *request)
{
	size_t bound = 0;

	for (u32 i = 0; i < rules->count; i++) {
		const struct gale_header_rule *rule = rules->rules[i];

		if (rule->value)
			bound += rule->name_length + strlen(": \r\n") +
				 gale_template_bound(rule->value, request);
	}
	return bound;
}

u32 gale_header_rules_write(const struct gale_header_rules *rules,
			    const struct gale_request *request, u8 *out)
{
	u8 *end = out;

	for (u32 i = 0; i < rules->count; i++) {
		const struct gale_header_rule *rule = rules->rules[i];

		if (!rule->value)
			continue;
		end = put(put(end, rule->name, rule->name_length), ": ", 2);
		end += gale_template_write(rule->value, request, end);
		end = put(end, "\r\n", 2);
	}
	return end - out;
}

bool gale_header_rules_drop(const struct gale_header_rules *rules, const void *name, u32 length)
{
	if (!(rules->replaced_lengths >> length % 64 & 1))
		return false;
	for (u32 i = 0; i < rules->count; i++) {
		const struct gale_header_rule *rule = rules->rules[i];

		if (rule->replaces && rule->name_length == length &&
		    gale_field_names_alike(rule->name, name, length))
			return true;
	}
	return false;
}
