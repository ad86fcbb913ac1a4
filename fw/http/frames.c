// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/frames.h"

#define LARGEST_FRAME_SIZE 0xffffff

enum state {
	IN_PREFACE,
	IN_HEADER,
	IN_FIXED,
	IN_PAYLOAD
};

enum error_code {
	NO_ERROR,
	PROTOCOL_ERROR,
	INTERNAL_ERROR,
	FLOW_CONTROL_ERROR,
	STREAM_CLOSED = 5,
	FRAME_SIZE_ERROR,
	REFUSED_STREAM,
	CANCEL,
	COMPRESSION_ERROR,
	ENHANCE_YOUR_CALM = 11,
};

static const struct rule {
	u8 fixed; /* bytes */
	u8 flags; /* those that change the layout */
	bool exact, needs_stream, needs_connection;
} rules[] = {
	[GALE_FRAME_DATA] = { .flags = GALE_FLAG_PADDED, .needs_stream = true },
	[GALE_FRAME_HEADERS] = { .flags = GALE_FLAG_PADDED | GALE_FLAG_PRIORITY,
				 .needs_stream = true },
	[GALE_FRAME_PRIORITY] = { .fixed = 5, .exact = true, .needs_stream = true },
	[GALE_FRAME_RST_STREAM] = { .fixed = 4, .exact = true, .needs_stream = true },
	[GALE_FRAME_SETTINGS] = { .needs_connection = true },
	[GALE_FRAME_PING] = { .fixed = 8, .exact = true, .needs_connection = true },
	[GALE_FRAME_GOAWAY] = { .fixed = 8, .needs_connection = true },
	[GALE_FRAME_WINDOW_UPDATE] = { .fixed = 4, .exact = true },
	[GALE_FRAME_CONTINUATION] = { .needs_stream = true },
	[GALE_FRAME_PRIORITY_UPDATE] = { .fixed = 4, .needs_connection = true },
	{}, /* for any later type */
};

static const struct rule *rule_of(const struct gale_frames *frames)
{
	return &rules[min_t(u32, frames->type, ARRAY_SIZE(rules) - 1)];
}

static __always_inline bool gather(struct gale_frames *frames, u32 wanted, const u8 *data,
				   u32 length, u32 *used)
{
	if (likely(!frames->have && length - *used >= wanted)) {
		memcpy(frames->bytes, data + *used, wanted);
		*used += wanted;
		return true;
	}
	while (frames->have < wanted && *used < length)
		frames->bytes[frames->have++] = data[(*used)++];
	if (frames->have < wanted)
		return false;
	frames->have = 0;
	return true;
}

static enum gale_reason check_order(struct gale_frames *frames)
{
	bool continues = frames->type == GALE_FRAME_CONTINUATION;

	if (unlikely(!frames->settled) &&
	    (frames->type != GALE_FRAME_SETTINGS || frames->flags & GALE_FLAG_ACK))
		return GALE_HTTP2_PREFACE;
	frames->settled = true;
	if (frames->continued != (continues ? frames->stream : 0) ||
	    frames->type == GALE_FRAME_PUSH_PROMISE)
		return GALE_HTTP2_BAD_FRAME;
	if (continues || frames->type == GALE_FRAME_HEADERS)
		frames->continued = frames->flags & GALE_FLAG_END_HEADERS ? 0 : frames->stream;
	return GALE_OK;
}

static enum gale_reason read_header(struct gale_frames *frames)
{
	const struct rule *rule;
	u8 layout;

	frames->length = gale_get_32(frames->bytes) >> 8;
	frames->type = frames->bytes[3];
	frames->flags = frames->bytes[4];
	frames->stream = gale_get_32(frames->bytes + 5) & GALE_MAX_31;
	rule = rule_of(frames);
	layout = frames->flags & rule->flags;
	frames->wanted =
		rule->fixed + !!(layout & GALE_FLAG_PADDED) + (layout & GALE_FLAG_PRIORITY ? 5 : 0);
	if (frames->stream ? rule->needs_connection : rule->needs_stream)
		return GALE_HTTP2_BAD_FRAME;
	if (frames->length > GALE_MAX_FRAME || frames->length < frames->wanted ||
	    (rule->exact && frames->length != frames->wanted))
		return frames->settled ? GALE_HTTP2_FRAME_SIZE : GALE_HTTP2_PREFACE;
	if (frames->type == GALE_FRAME_SETTINGS &&
	    (frames->flags & GALE_FLAG_ACK ? frames->length : frames->length % GALE_SETTING_SIZE))
		return GALE_HTTP2_FRAME_SIZE;
	return check_order(frames);
}

static int read_fixed(struct gale_frames *frames)
{
	bool padded = frames->flags & rule_of(frames)->flags & GALE_FLAG_PADDED;

	frames->padding = padded ? frames->bytes[0] : 0;
	frames->word = frames->wanted >= 4 ? gale_get_32(frames->bytes + padded) & GALE_MAX_31 : 0;
	if (frames->padding > frames->length - frames->wanted)
		return GALE_HTTP2_BAD_FRAME;
	frames->left = frames->length - frames->wanted - frames->padding;
	frames->state = IN_PAYLOAD;
	return GALE_FRAMES_BEGIN;
}

static int read_setting(struct gale_frames *frames)
{
	u32 value = gale_get_32(frames->bytes + 2);

	frames->setting = gale_get_32(frames->bytes) >> 16;
	frames->word = value;
	frames->left -= GALE_SETTING_SIZE;
	switch (frames->setting) {
	case GALE_SETTING_PUSH:
	case GALE_SETTING_CONNECT:
	case GALE_SETTING_NO_OLD_PRIORITIES:
		if (value > 1)
			return GALE_HTTP2_BAD_SETTING;
		break;
	case GALE_SETTING_FRAME_SIZE:
		if (value < GALE_MAX_FRAME || value > LARGEST_FRAME_SIZE)
			return GALE_HTTP2_BAD_SETTING;
		break;
	case GALE_SETTING_WINDOW:
		if (value > GALE_MAX_31)
			return GALE_HTTP2_FLOW_CONTROL;
	}
	return GALE_FRAMES_SETTING;
}

static int read_payload(struct gale_frames *frames, const u8 *data, u32 length, u32 *used)
{
	if (!frames->left) {
		*used = min_t(u32, frames->padding, length);
		frames->padding -= *used;
		if (frames->padding)
			return GALE_FRAMES_MORE;
		frames->state = IN_HEADER;
		return GALE_FRAMES_END;
	}
	if (unlikely(frames->type == GALE_FRAME_SETTINGS))
		return gather(frames, GALE_SETTING_SIZE, data, length, used) ?
			       read_setting(frames) :
			       GALE_FRAMES_MORE;
	*used = min(frames->left, length);
	frames->left -= *used;
	return *used ? GALE_FRAMES_PIECE : GALE_FRAMES_MORE;
}

int gale_frames_parse(struct gale_frames *frames, const u8 *data, u32 length, u32 *used)
{
	enum gale_reason reason;

	*used = 0;
	if (frames->state == IN_PAYLOAD)
		return read_payload(frames, data, length, used);
	if (unlikely(frames->state == IN_PREFACE)) {
		while (frames->have < strlen(GALE_PREFACE)) {
			if (*used == length)
				return GALE_FRAMES_MORE;
			if (data[(*used)++] != GALE_PREFACE[frames->have++])
				return GALE_HTTP2_PREFACE;
		}
		frames->have = 0;
		frames->state = IN_HEADER;
	}
	if (frames->state == IN_HEADER) {
		if (!gather(frames, GALE_FRAME_HEADER, data, length, used))
			return GALE_FRAMES_MORE;
		reason = read_header(frames);
		if (unlikely(reason))
			return reason;
		frames->state = IN_FIXED;
	}
	if (frames->wanted && !gather(frames, frames->wanted, data, length, used))
		return GALE_FRAMES_MORE;
	return read_fixed(frames);
}

u32 gale_frames_error_code(enum gale_reason reason)
{
	switch (reason) {
	case GALE_OK:
		return NO_ERROR;
	case GALE_HTTP2_FLOW_CONTROL:
		return FLOW_CONTROL_ERROR;
	case GALE_HTTP2_STREAM_CLOSED:
		return STREAM_CLOSED;
	case GALE_HTTP2_FRAME_SIZE:
		return FRAME_SIZE_ERROR;
	case GALE_HTTP2_REFUSED:
		return REFUSED_STREAM;
	case GALE_HTTP2_COMPRESSION:
		return COMPRESSION_ERROR;
	case GALE_HTTP2_FLOOD:
	case GALE_HTTP2_HEADER_BOMB:
		return ENHANCE_YOUR_CALM;
	case GALE_SEND_TIMEOUT:
	case GALE_TUNNEL_TIMEOUT:
	case GALE_CLIENT_STALLED:
	case GALE_MEMORY_LIMIT:
		return CANCEL;
	default:
		if (gale_reasons[reason].status == 400)
			return PROTOCOL_ERROR;
		return gale_reasons[reason].status / 100 == 4 ? CANCEL : INTERNAL_ERROR;
	}
}
