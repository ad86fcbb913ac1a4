// SPDX-License-Identifier: GPL-2.0
/*
 * llhttp reads what Gale forwards as Gale meant it: one message, which ends at the last byte and
 * has the same body. A message that Gale found cut or broken never looks whole.
 */
#include <llhttp.h>

#include "tests/unit/relaying.h"

static struct relay relay;
static struct {
	u32 messages, ended, fields, body_length;
	bool head_only;
} seen;

static int on_begin(llhttp_t *judge)
{
	seen.messages++;
	return 0;
}

static int on_field(llhttp_t *judge)
{
	seen.fields++;
	return 0;
}

/* llhttp leaves it to its caller to say which responses have no body. */
static int on_head_end(llhttp_t *judge)
{
	return seen.head_only || judge->status_code / 100 == 1 || judge->status_code == 204 ||
	       judge->status_code == 304;
}

static int on_body(llhttp_t *judge, const char *bytes, size_t length)
{
	assert(seen.body_length + length <= relay.body_length);
	assert(!memcmp(bytes, relay.body + seen.body_length, length));
	seen.body_length += length;
	return 0;
}

static int on_end(llhttp_t *judge)
{
	seen.ended++;
	return 0;
}

static void feed(llhttp_t *judge, const void *bytes, size_t length)
{
	llhttp_errno_t error = llhttp_execute(judge, bytes, length);

	if (error == HPE_OK ||
	    (error == HPE_PAUSED_UPGRADE && llhttp_get_error_pos(judge) == bytes + length))
		return;
	fprintf(stderr, "llhttp: %s, in:\n%s\n", llhttp_get_error_reason(judge), relay.output);
	abort();
}

/* llhttp knows only a list of methods, so it gets one of those in place of any other. */
static const u8 *feed_method(llhttp_t *judge, const struct gale_head *head)
{
	if (head->method != GALE_METHOD_OTHER)
		return relay.output;
	assert(!memcmp(relay.output, head->data + head->method_name.offset,
		       head->method_name.length));
	feed(judge, "PUT", 3);
	return relay.output + head->method_name.length;
}

static void ask_llhttp(enum gale_head_kind kind)
{
	static const llhttp_settings_t settings = {
		.on_message_begin = on_begin,
		.on_header_field_complete = on_field,
		.on_headers_complete = on_head_end,
		.on_body = on_body,
		.on_message_complete = on_end,
	};
	const u8 *at, *last = relay.output + relay.output_length - 1;
	llhttp_t judge;

	memset(&seen, 0, sizeof(seen));
	seen.head_only = kind == GALE_KIND_RESPONSE_TO_HEAD;
	llhttp_init(&judge, kind == GALE_KIND_REQUEST ? HTTP_REQUEST : HTTP_RESPONSE, &settings);
	at = feed_method(&judge, &relay.head.parser.head);
	feed(&judge, at, last - at);
	assert(!seen.ended);
	feed(&judge, last, 1);
	assert(seen.messages == 1 && seen.ended == relay.whole);
	assert(seen.body_length == relay.body_length);
	assert(judge.http_major == 1 && judge.http_minor == 1);
	assert(judge.status_code == relay.head.parser.head.status);
}

/* To a second Gale the output is tidy, and has the fields that llhttp counted. */
static void ask_gale(enum gale_head_kind kind)
{
	static struct relay again;
	const struct gale_head *head = &again.head.parser.head;
	u32 fields;

	if (!relay_message(&again, kind, relay.output, relay.output_length, 0)) {
		/* The proxy adds a missing Host itself, and Via may be one field too many. */
		assert(again.head.result == GALE_TOO_MANY_FIELDS ||
		       (again.head.result == GALE_NO_HOST &&
			relay.head.parser.head.flags & GALE_HEAD_HTTP_1_0));
		return;
	}
	assert(!(head->flags & (GALE_HEAD_SLOPPY | GALE_HEAD_CLOSE | GALE_HEAD_ABSOLUTE)));
	assert(again.whole == relay.whole && again.body_length == relay.body_length);
	fields = head->field_count;
	if (again.whole && head->framing == GALE_BODY_CHUNKED)
		fields += again.trailer.parser.head.field_count;
	assert(fields == seen.fields);
}

/* The first byte chooses the kind of message. */
int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	enum gale_head_kind kind;

	if (!size || size > RELAY_MAX / 2)
		return 0;
	kind = data[0] % (GALE_KIND_RESPONSE_TO_HEAD + 1);
	if (relay_message(&relay, kind, data + 1, size - 1, 0)) {
		ask_llhttp(kind);
		ask_gale(kind);
	}
	return 0;
}
