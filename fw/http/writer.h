/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes parsed messages as HTTP/1.1 for the next hop: the fields that stay are quoted from
 * where they were received, and all framing is written anew.
 */
#ifndef GALE_HTTP_WRITER_H
#define GALE_HTTP_WRITER_H

#include "fw/http/head.h"
#include "lib/chain.h"

#define GALE_HOP_BY_HOP                                                                 \
	(BIT(GALE_FIELD_CONNECTION) | BIT(GALE_FIELD_KEEP_ALIVE) | BIT(GALE_FIELD_TE) | \
	 BIT(GALE_FIELD_TRANSFER_ENCODING) | BIT(GALE_FIELD_HOP))

struct gale_request_edits {
	u32 drop; /* a BIT(id) for each field to leave out, besides those that end at this hop */
	u32 target_length;
	const u8 *target; /* NULL: as it came */
};

/*
 * The two writers of heads leave the head open: the caller adds its own fields and the empty
 * line. page holds the head's bytes, or is NULL if they must be copied.
 */
void gale_write_request(struct gale_pen *pen, const struct gale_head *head, struct page *page,
			const struct gale_request_edits *edits);
/* chunked: the body will be sent in chunks. */
void gale_write_response(struct gale_pen *pen, const struct gale_head *head, struct page *page,
			 bool chunked);

/* The Via lines for messages that came as HTTP/1.1, as HTTP/1.0 and as HTTP/2. */
struct gale_via {
	u32 length;
	char lines[3][80];
};

void gale_via_init(struct gale_via *via, const char *name);

static inline void gale_write_via(struct gale_pen *pen, const struct gale_head *head,
				  const struct gale_via *via)
{
	u32 version = !!(head->flags & GALE_HEAD_HTTP_1_0) + 2 * !!(head->flags & GALE_HEAD_HTTP_2);

	gale_pen_write_padded(pen, via->lines[version], via->length);
}

/* Takes data, which must not be empty. */
void gale_write_chunk(struct gale_pen *pen, struct gale_chain *data);
/* trailer may be NULL. */
void gale_write_last_chunk(struct gale_pen *pen, const struct gale_head *trailer);

/* Whether its Content-Length, if it has one, must not go on. */
static inline bool gale_response_is_lengthless(const struct gale_head *head)
{
	return head->status < 200 || head->status == 204 || head->framing == GALE_BODY_CHUNKED;
}

static inline void gale_write_span(struct gale_pen *pen, const struct gale_head *head,
				   struct gale_span span)
{
	gale_pen_write(pen, head->data + span.offset, span.length);
}

#endif
