/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a socket's receive queue in place, or the plain text of its layer. The socket is locked
 * from open to close.
 */
#ifndef GALE_NET_READER_H
#define GALE_NET_READER_H

#include "fw/net/conn.h"

/* When what was read is acknowledged. A pure ACK costs more than all of HTTP for a request. */
enum gale_ack {
	GALE_ACK_PROMPTLY, /* in the middle of a message, as TCP does by itself */
	GALE_ACK_PER_READ, /* between messages, with more to come */
	GALE_ACK_WITH_REPLY, /* the peer has said all; the next write or TCP's timer does it */
};

struct gale_reader {
	struct gale_conn *conn;
	u32 available;
	bool eof; /* a FIN follows what is available */

	/* The contiguous piece at the position, once gale_reader_peek() has found it. */
	const u8 *data;
	u32 length;
	struct page *page; /* NULL if the bytes are few, or a reference would not keep them */
	bool stable; /* nobody else can change the bytes */

	u32 position; /* a sequence number, or an offset in the layer's text */
	struct sk_buff *skb;
	/* Those behind the piece, and the position at which they begin. */
	const skb_frag_t *fragments;
	u32 fragments_left, next_position;
	/* In a layer's text, skb is NULL and this slice begins at next_position. */
	const struct gale_block *block;
	u32 slice;
};

/* Fails as gale_conn_lock() does. Opening also has the loop try again what could not be sent. */
bool gale_reader_open(struct gale_reader *reader, struct gale_conn *conn);
void gale_reader_close(struct gale_reader *reader, enum gale_ack ack);
bool gale_reader_find(struct gale_reader *reader);
/* Copies bytes, at most those available, without consuming them. */
bool gale_reader_copy(const struct gale_reader *reader, u8 *to, u32 length);

static inline bool gale_reader_peek(struct gale_reader *reader)
{
	return reader->length || (reader->available && gale_reader_find(reader));
}

/* The netfilter mark of the bytes that were last peeked at. */
static inline u32 gale_reader_mark(const struct gale_reader *reader)
{
	return likely(reader->skb) ? reader->skb->mark : reader->conn->layer->mark;
}

static inline void gale_reader_skip(struct gale_reader *reader, u32 length)
{
	u32 within = min(length, reader->length);

	reader->data += within;
	reader->length -= within;
	reader->available -= length;
	reader->position += length;
}

#endif
