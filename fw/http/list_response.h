/* SPDX-License-Identifier: GPL-2.0 */
/* Encodes the fields of an HTTP/1 response for an HTTP/2 client. Each returns the new end. */
#ifndef GALE_HTTP_LIST_RESPONSE_H
#define GALE_HTTP_LIST_RESPONSE_H

#include "fw/http/hpack.h"
#include "fw/http/writer.h"

/* For a head or a trailer, with its status. */
static inline size_t gale_encoded_room(const struct gale_head *head)
{
	return head->length + (head->field_count + 1) * GALE_HPACK_OVERHEAD;
}

/* For so many bytes of lines. A length takes a second byte only from 127 on. */
#define GALE_ENCODED_LINES_ROOM(length) ((length) + (length) / 16)

/* status may differ from the head's. What only concerns an HTTP/1 connection stays behind. */
u8 *gale_encode_head(u8 *to, const struct gale_head *head, u32 status);
u8 *gale_encode_trailer(u8 *to, const struct gale_head *trailer);
/* Lines that Gale has made itself, each with its CRLF. */
u8 *gale_encode_lines(u8 *to, const u8 *lines, u32 length);

/* The Via fields for responses that came as HTTP/1.1 and as HTTP/1.0. */
struct gale_encoded_via {
	u32 length;
	u8 fields[2][80];
};

void gale_encoded_via_init(struct gale_encoded_via *encoded, const struct gale_via *via);

/* It needs room for the longest. */
static inline u8 *gale_encode_via(u8 *to, const struct gale_head *head,
				  const struct gale_encoded_via *via)
{
	memcpy(to, via->fields[!!(head->flags & GALE_HEAD_HTTP_1_0)], sizeof(via->fields[0]));
	return to + via->length;
}

#endif
