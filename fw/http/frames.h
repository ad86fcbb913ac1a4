/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an HTTP/2 client sends, cut into frames: RFC 9113, sections 3.4, 4 and 6. The parser
 * checks all that needs no knowledge of streams. It reads each byte once, and stops at any.
 */
#ifndef GALE_HTTP_FRAMES_H
#define GALE_HTTP_FRAMES_H

#include <linux/kernel.h>

#include "lib/reason.h"
#include "lib/word.h"

#define GALE_PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
#define GALE_FRAME_HEADER 9
#define GALE_MAX_FRAME 16384U /* either way */
#define GALE_SETTING_SIZE 6
#define GALE_DEFAULT_WINDOW 65535U
#define GALE_MAX_31 0x7fffffffU /* a window, or a stream's number */

enum gale_frame_type {
	GALE_FRAME_DATA,
	GALE_FRAME_HEADERS,
	GALE_FRAME_PRIORITY,
	GALE_FRAME_RST_STREAM,
	GALE_FRAME_SETTINGS,
	GALE_FRAME_PUSH_PROMISE,
	GALE_FRAME_PING,
	GALE_FRAME_GOAWAY,
	GALE_FRAME_WINDOW_UPDATE,
	GALE_FRAME_CONTINUATION,
	GALE_FRAME_PRIORITY_UPDATE = 0x10,
};

enum gale_frame_flag {
	GALE_FLAG_END_STREAM = 0x01,
	GALE_FLAG_ACK = 0x01,
	GALE_FLAG_END_HEADERS = 0x04,
	GALE_FLAG_PADDED = 0x08,
	GALE_FLAG_PRIORITY = 0x20,
};

enum gale_setting {
	GALE_SETTING_TABLE_SIZE = 1,
	GALE_SETTING_PUSH,
	GALE_SETTING_STREAMS,
	GALE_SETTING_WINDOW,
	GALE_SETTING_FRAME_SIZE,
	GALE_SETTING_LIST_SIZE,
	GALE_SETTING_CONNECT = 8,
	GALE_SETTING_NO_OLD_PRIORITIES,
};

/* Negative, so that none is a reason. */
enum gale_frames_event {
	GALE_FRAMES_MORE = -1, /* all bytes were taken */
	GALE_FRAMES_BEGIN = -2, /* the header and the fixed fields are in */
	GALE_FRAMES_PIECE = -3, /* the bytes that were taken are payload */
	GALE_FRAMES_SETTING = -4,
	GALE_FRAMES_END = -5,
};

/* All zero awaits the preface. */
struct gale_frames {
	u32 length, stream;
	u32 left; /* of the payload, without fixed fields and padding */
	/* The frame's first word: a dependency, an increment, a stream, or a setting's value. */
	u32 word;
	u16 setting;
	u8 type, flags;
	u8 bytes[GALE_FRAME_HEADER]; /* the fixed fields, such as a PING's */

	/* The rest is private. */
	u8 state, wanted, have, padding;
	bool settled; /* the first SETTINGS has come */
	u32 continued; /* the stream whose header block is open */
};

/* Returns the next event, or why the connection must end. Some events take no bytes. */
int gale_frames_parse(struct gale_frames *frames, const u8 *data, u32 length, u32 *used);
/* The error code that RST_STREAM or GOAWAY gives for a reason. */
u32 gale_frames_error_code(enum gale_reason reason);

static inline u32 gale_get_32(const u8 *bytes)
{
	return __builtin_bswap32(gale_word(bytes, 4));
}

static inline void gale_put_32(u8 *to, u32 value)
{
	value = __builtin_bswap32(value);
	__builtin_memcpy(to, &value, 4);
}

static inline void gale_put_frame_header(u8 *to, u32 length, u8 type, u8 flags, u32 stream)
{
	gale_put_32(to, length << 8 | type);
	to[4] = flags;
	gale_put_32(to + 5, stream);
}

static inline u8 *gale_put_setting(u8 *to, enum gale_setting setting, u32 value)
{
	to[0] = 0;
	to[1] = setting;
	gale_put_32(to + 2, value);
	return to + GALE_SETTING_SIZE;
}

#endif
