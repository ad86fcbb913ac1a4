// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/list_request.h"

#define LEAST_URGENT 7
#define NONCE_SIZE 16

#define put_literal(to, text) ((u8 *)memcpy(to, "" text, sizeof(text) - 1) + sizeof(text) - 1)
#define is_exactly(text, constant)                     \
	(gale_text_length(text) == strlen(constant) && \
	 !memcmp((text).at, constant, strlen(constant)))

static u8 *put(u8 *to, struct gale_text text)
{
	return (u8 *)memcpy(to, text.at, gale_text_length(text)) + gale_text_length(text);
}

static bool consists_of(enum gale_bytes bytes, struct gale_text text)
{
	return text.at < text.end &&
	       gale_alphabet_skip(&gale_alphabets[bytes], text.at, text.end) == text.end;
}

static bool is_name(struct gale_text name)
{
	for (const u8 *at = name.at; at < name.end; at++)
		if (!gale_is(GALE_TOKEN_BYTES, *at) || (*at >= 'A' && *at <= 'Z'))
			return false;
	return name.at < name.end;
}

/* Whole words are passed over as long as none of their bytes is below the bound. */
static __always_inline const u8 *skip_words(struct gale_text text, u8 bound)
{
	for (; text.end - text.at >= 8; text.at += 8) {
		u64 word = gale_word(text.at, 8);

		if ((word - GALE_EACH_BYTE(bound)) & ~word & GALE_EACH_BYTE(0x80))
			break;
	}
	return text.at;
}

static bool is_value(struct gale_text value)
{
	for (const u8 *at = skip_words(value, ' '); at < value.end; at++)
		if (*at < ' ' && *at != '\t')
			return false;
	return value.at == value.end || (*value.at > ' ' && value.end[-1] > ' ');
}

static bool is_path(struct gale_text path)
{
	for (const u8 *at = skip_words(path, ' ' + 1); at < path.end; at++)
		if (*at <= ' ')
			return false;
	return (path.at < path.end && *path.at == '/') || is_exactly(path, "*");
}

static __always_inline enum gale_reason check_field(struct gale_text name, struct gale_text value)
{
	if (unlikely(!is_name(name)))
		return name.at < name.end && *name.at == ':' ? GALE_HTTP2_PSEUDO_HEADER :
							       GALE_BAD_FIELD_NAME;
	if (unlikely(!is_value(value)))
		return GALE_BAD_FIELD_VALUE;
	if (gale_text_is(name, "connection") || gale_text_is(name, "proxy-connection") ||
	    gale_text_is(name, "keep-alive") || gale_text_is(name, "transfer-encoding") ||
	    gale_text_is(name, "upgrade") ||
	    (gale_text_is(name, "te") && !gale_text_is(value, "trailers")))
		return GALE_HTTP2_HOP_FIELD;
	return GALE_OK;
}

static struct gale_text *place_of(struct gale_list_request *request, struct gale_text name)
{
	if (is_exactly(name, ":method"))
		return &request->method;
	if (is_exactly(name, ":scheme"))
		return &request->scheme;
	if (is_exactly(name, ":path"))
		return &request->path;
	if (is_exactly(name, ":authority"))
		return &request->authority;
	return is_exactly(name, ":protocol") ? &request->protocol : NULL;
}

static enum gale_reason check_pseudo_headers(const struct gale_list_request *request)
{
	bool connects = is_exactly(request->method, "CONNECT");

	if (unlikely(connects && !request->protocol.at))
		return request->authority.at && !request->scheme.at && !request->path.at ?
			       GALE_CONNECT_METHOD :
			       GALE_HTTP2_PSEUDO_HEADER;
	if (!request->method.at || !request->path.at || (request->protocol.at && !connects) ||
	    !consists_of(GALE_TOKEN_BYTES, request->scheme))
		return GALE_HTTP2_PSEUDO_HEADER;
	if (!consists_of(GALE_TOKEN_BYTES, request->method))
		return GALE_BAD_METHOD;
	if (!is_path(request->path))
		return GALE_BAD_TARGET;
	if (!is_value(request->authority))
		return GALE_BAD_HOST;
	return !connects || gale_text_is(request->protocol, "websocket") ? GALE_OK :
									   GALE_CONNECT_METHOD;
}

static void note_field(struct gale_list_request *request, struct gale_text name,
		       struct gale_text value)
{
	if (gale_text_is(name, "cookie")) {
		request->has_cookie = true;
	} else if (gale_text_is(name, "priority")) {
		request->priority = gale_priority_of(value);
	} else if (gale_text_is(name, "expect")) {
		request->announces_body = true;
	} else if (gale_text_is(name, "content-length")) {
		request->has_length = true;
		request->announces_body |= !is_exactly(value, "0");
	}
}

enum gale_reason gale_list_read_request(struct gale_list_request *request,
					const struct gale_list *list)
{
	const struct gale_record *record;

	/* A client that says nothing of priorities expects its streams to share the connection. */
	*request = (struct gale_list_request){ .priority = GALE_PRIORITY(GALE_USUAL_URGENCY) |
							   GALE_INCREMENTAL };
	gale_for_each_record(record, list) {
		struct gale_text *place = place_of(request, gale_record_name(record));

		if (!place)
			break;
		if (place->at)
			return GALE_HTTP2_PSEUDO_HEADER;
		*place = gale_record_value(record);
	}
	request->fields.records = (u8 *)record;
	request->fields.length = list->length - (request->fields.records - list->records);
	gale_for_each_record(record, &request->fields) {
		struct gale_text name = gale_record_name(record), value = gale_record_value(record);
		enum gale_reason reason = check_field(name, value);

		if (unlikely(reason))
			return reason;
		note_field(request, name, value);
	}
	return check_pseudo_headers(request);
}

enum gale_reason gale_list_check_trailer(const struct gale_list *list)
{
	const struct gale_record *record;
	enum gale_reason reason = GALE_OK;

	gale_for_each_record(record, list)
		reason = reason ?: check_field(gale_record_name(record), gale_record_value(record));
	return reason;
}

static u8 *put_field(u8 *to, const struct gale_record *record)
{
	to = put(to, gale_record_name(record));
	to = put_literal(to, ": ");
	to = put(to, gale_record_value(record));
	return put_literal(to, "\r\n");
}

static u8 *put_cookies(u8 *to, const struct gale_list *fields)
{
	const struct gale_record *record;
	u8 *first = to = put_literal(to, "Cookie: ");

	gale_for_each_record(record, fields) {
		if (!gale_text_is(gale_record_name(record), "cookie") || !record->value_length)
			continue;
		if (to > first)
			to = put_literal(to, "; ");
		to = put(to, gale_record_value(record));
	}
	return put_literal(to, "\r\n");
}

/* The key is 16 bytes in base64. Any 21 digits and "A==" are that, so no bits need be moved. */
static noinline u8 *put_handshake(u8 *to, const u8 *nonce)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	to = put_literal(to, "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Key: ");
	for (u32 index = 0; index < 21; index++)
		*to++ = digits[(nonce[index % NONCE_SIZE] >> (index / NONCE_SIZE * 2)) % 64];
	return put_literal(to, "A==\r\n");
}

static bool is_replaced(const struct gale_list_request *request, struct gale_text name)
{
	if (unlikely(request->protocol.at) &&
	    (gale_text_is(name, "sec-websocket-key") || gale_text_is(name, "content-length")))
		return true;
	return gale_text_is(name, "cookie") ||
	       (request->authority.at && gale_text_is(name, "host"));
}

/* Many servers answer 411 to one of these that has no length. */
static bool is_meant_for_body(struct gale_text method)
{
	return is_exactly(method, "POST") || is_exactly(method, "PUT") ||
	       is_exactly(method, "PATCH");
}

u32 gale_list_write_request(u8 *start, const struct gale_list_request *request, bool ended,
			    const u8 *nonce)
{
	u8 *to = request->protocol.at ? put_literal(start, "GET") : put(start, request->method);
	const struct gale_record *record;

	*to++ = ' ';
	to = put(to, request->path);
	to = put_literal(to, " HTTP/1.1\r\n");
	if (likely(request->authority.at)) {
		to = put_literal(to, "Host: ");
		to = put(to, request->authority);
		to = put_literal(to, "\r\n");
	}
	gale_for_each_record(record, &request->fields)
		if (!is_replaced(request, gale_record_name(record)))
			to = put_field(to, record);
	if (request->has_cookie)
		to = put_cookies(to, &request->fields);
	if (unlikely(request->protocol.at))
		to = put_handshake(to, nonce);
	else if (!request->has_length && !ended)
		to = put_literal(to, "Transfer-Encoding: chunked\r\n");
	else if (!request->has_length && is_meant_for_body(request->method))
		to = put_literal(to, "Content-Length: 0\r\n");
	return put_literal(to, "\r\n") - start;
}

u32 gale_list_write_trailer(u8 *start, const struct gale_list *list)
{
	const struct gale_record *record;
	u8 *to = start;

	gale_for_each_record(record, list)
		to = put_field(to, record);
	return put_literal(to, "\r\n") - start;
}

u8 gale_priority_of(struct gale_text value)
{
	u32 urgency = GALE_USUAL_URGENCY;
	bool incremental = false;
	struct gale_text member, item;

	while (gale_text_next(&value, ',', &member)) {
		gale_text_next(&member, ';', &item);
		if (gale_text_length(item) == 3 && gale_word_is(item.at, "u=") &&
		    item.at[2] >= '0' && item.at[2] <= '0' + LEAST_URGENT)
			urgency = item.at[2] - '0';
		else if (is_exactly(item, "i") || is_exactly(item, "i=?1"))
			incremental = true;
		else if (is_exactly(item, "i=?0"))
			incremental = false;
	}
	return GALE_PRIORITY(urgency) | incremental;
}
