/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a socket's receive queue in place. The socket is locked from open to close. */
#ifndef GALE_NET_READER_H
#define GALE_NET_READER_H

#include "fw/net/conn.h"

struct gale_reader {
	struct gale_conn *conn;
	u32 available;
	bool eof; /* a FIN follows what is available */

	/* The contiguous piece at the position, once gale_reader_peek() has found it. */
	const u8 *data;
	u32 length;
	struct page *page; /* NULL if a reference to it would not keep the bytes */
	bool stable; /* nobody else can change the bytes */

	u32 position; /* a sequence number */
	struct sk_buff *skb;
};

/* Fails as gale_conn_lock() does. Opening also has the loop try again what could not be sent. */
bool gale_reader_open(struct gale_reader *reader, struct gale_conn *conn);
void gale_reader_close(struct gale_reader *reader);
bool gale_reader_find(struct gale_reader *reader);
/* Copies bytes, at most those available, without consuming them. */
bool gale_reader_copy(const struct gale_reader *reader, u8 *to, u32 length);

static inline bool gale_reader_peek(struct gale_reader *reader)
{
	return reader->length || (reader->available && gale_reader_find(reader));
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
