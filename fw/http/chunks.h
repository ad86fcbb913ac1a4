/* SPDX-License-Identifier: GPL-2.0 */
/* The framing of a chunked body. It reads each byte once and needs no contiguous input. */
#ifndef GALE_HTTP_CHUNKS_H
#define GALE_HTTP_CHUNKS_H

#include <linux/types.h>

/* The most bytes of framing between two chunks' data, extensions included. */
#define GALE_MAX_CHUNK_LINE 4096

struct gale_chunks {
	u64 size; /* below 2^63; the caller may count it down while the data passes */

	/* The rest is private. */
	u16 line_length;
	u8 state;
	bool lenient;
};

enum gale_chunks_result {
	GALE_CHUNKS_MORE, /* all bytes were framing, and more of it must come */
	GALE_CHUNKS_DATA, /* size bytes of data follow; call again behind them */
	GALE_CHUNKS_LAST, /* the last chunk's line has ended; the trailer follows */
	GALE_CHUNKS_BAD,
};

/* lenient is for servers: it allows white space behind a size, and a bare LF. */
void gale_chunks_init(struct gale_chunks *chunks, bool lenient);
enum gale_chunks_result gale_chunks_parse(struct gale_chunks *chunks, const u8 *data, u32 length,
					  u32 *used);

#endif
