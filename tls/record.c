// SPDX-License-Identifier: GPL-2.0
#include "tls/record.h"

#include <linux/kernel.h>
#include <linux/string.h>

#define MESSAGE_HEADER 4
#define WARNING 1

static void put_sequence(u8 *to, u64 sequence)
{
	u64 swapped = __builtin_bswap64(sequence);

	memcpy(to, &swapped, sizeof(swapped));
}

static void put_header(u8 *to, u8 type, u32 length)
{
	to[0] = type;
	to[1] = to[2] = 3;
	to[3] = length >> 8;
	to[4] = length;
}

enum gale_tls_alert gale_tls_check_early(const u8 *header)
{
	if (header[0] < GALE_TLS_CHANGE_CIPHER || header[0] > GALE_TLS_DATA)
		return GALE_ALERT_UNEXPECTED_MESSAGE;
	if (header[1] != 3)
		return GALE_ALERT_PROTOCOL_VERSION;
	return gale_tls_record_length(header) > GALE_TLS_MAX_RECORD ? GALE_ALERT_RECORD_OVERFLOW :
								      0;
}

enum gale_tls_alert gale_tls_check(struct gale_tls_suite suite, const u8 *header)
{
	u32 overhead = gale_tls_prefix_length(suite) + !suite.legacy + GALE_TLS_TAG;
	u32 length = gale_tls_record_length(header);

	if (header[0] < (suite.legacy ? GALE_TLS_ALERT : GALE_TLS_DATA) ||
	    header[0] > GALE_TLS_DATA)
		return GALE_ALERT_UNEXPECTED_MESSAGE;
	if (suite.legacy && (header[1] != 3 || header[2] != 3))
		return GALE_ALERT_PROTOCOL_VERSION;
	if (length > overhead + GALE_TLS_MAX_TEXT)
		return GALE_ALERT_RECORD_OVERFLOW;
	return length < overhead ? GALE_ALERT_BAD_RECORD_MAC : 0;
}

void gale_tls_write_prefix(u8 *prefix, struct gale_tls_suite suite, u64 sequence, u8 type,
			   u32 length)
{
	u32 explicit = gale_tls_prefix_length(suite) - GALE_TLS_HEADER;

	put_header(prefix, suite.legacy ? type : GALE_TLS_DATA, explicit + length + GALE_TLS_TAG);
	if (explicit)
		put_sequence(prefix + GALE_TLS_HEADER, sequence);
}

void gale_tls_frame(struct gale_tls_frame *frame, struct gale_tls_suite suite, const u8 *iv,
		    u64 sequence, const u8 *prefix)
{
	u32 prefix_length = gale_tls_prefix_length(suite);
	u64 counter;

	if (prefix_length > GALE_TLS_HEADER) {
		memcpy(&counter, prefix + GALE_TLS_HEADER, sizeof(counter));
	} else {
		memcpy(&counter, iv + 4, sizeof(counter));
		counter ^= __builtin_bswap64(sequence);
	}
	memcpy(frame->nonce, iv, 4);
	memcpy(frame->nonce + 4, &counter, sizeof(counter));
	if (!suite.legacy) {
		memcpy(frame->associated, prefix, GALE_TLS_HEADER);
		frame->associated_length = GALE_TLS_HEADER;
		return;
	}
	put_sequence(frame->associated, sequence);
	put_header(frame->associated + sizeof(sequence), prefix[0],
		   gale_tls_record_length(prefix) - prefix_length - GALE_TLS_TAG);
	frame->associated_length = GALE_TLS_MAX_ASSOCIATED;
}

enum gale_tls_alert gale_tls_control_begin(struct gale_tls_control *control,
					   struct gale_tls_suite suite, u8 type, u32 length)
{
	if (type == GALE_TLS_HANDSHAKE) {
		if (suite.legacy)
			return GALE_ALERT_NO_RENEGOTIATION;
		return length ? 0 : GALE_ALERT_UNEXPECTED_MESSAGE;
	}
	/* Nothing may come between the parts of a message. */
	if (control->have || control->to_skip)
		return GALE_ALERT_UNEXPECTED_MESSAGE;
	if (type == GALE_TLS_DATA)
		return 0;
	if (type != GALE_TLS_ALERT || !length)
		return GALE_ALERT_UNEXPECTED_MESSAGE;
	return length == 2 ? 0 : GALE_ALERT_DECODE_ERROR;
}

static void take_alert(struct gale_tls_control *control, struct gale_tls_suite suite)
{
	u8 level = control->bytes[0], alert = control->bytes[1];

	control->have = 0;
	if (alert == GALE_ALERT_CLOSE_NOTIFY)
		control->events |= GALE_TLS_PEER_CLOSED;
	else if (suite.legacy ? level != WARNING : alert != GALE_ALERT_USER_CANCELED)
		control->events |= GALE_TLS_PEER_FAILED;
}

static enum gale_tls_alert take_message_header(struct gale_tls_control *control)
{
	const u8 *bytes = control->bytes;
	u32 length = bytes[1] << 16 | bytes[2] << 8 | bytes[3];

	if (bytes[0] == GALE_TLS_KEY_UPDATE)
		return length == 1 ? 0 : GALE_ALERT_DECODE_ERROR;
	if (bytes[0] != GALE_TLS_NEW_TICKET || !control->from_server)
		return GALE_ALERT_UNEXPECTED_MESSAGE;
	control->have = 0;
	control->to_skip = length;
	return 0;
}

/* Whatever followed it in its record would have been sealed with the old key. */
static enum gale_tls_alert take_key_update(struct gale_tls_control *control, bool ends_record)
{
	u8 asks = control->bytes[MESSAGE_HEADER];

	control->have = 0;
	if (asks > 1)
		return GALE_ALERT_ILLEGAL_PARAMETER;
	if (!ends_record)
		return GALE_ALERT_UNEXPECTED_MESSAGE;
	control->events |= GALE_TLS_PEER_RENEWED | (asks ? GALE_TLS_PEER_ASKS : 0);
	return 0;
}

enum gale_tls_alert gale_tls_control_read(struct gale_tls_control *control,
					  struct gale_tls_suite suite, u8 type, const u8 *data,
					  u32 length, u32 left)
{
	const u8 *end = data + length;
	enum gale_tls_alert alert = 0;

	while (data < end && !alert) {
		u32 skipped = min_t(u32, control->to_skip, end - data);

		control->to_skip -= skipped;
		data += skipped;
		if (skipped)
			continue;
		control->bytes[control->have++] = *data++;
		if (type == GALE_TLS_ALERT && control->have == 2)
			take_alert(control, suite);
		else if (control->have == MESSAGE_HEADER)
			alert = take_message_header(control);
		else if (control->have > MESSAGE_HEADER)
			alert = take_key_update(control, data == end && !left);
	}
	return alert;
}
