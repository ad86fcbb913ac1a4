/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder of HPACK's Huffman code: RFC 7541, appendix B. */
#ifndef GALE_HTTP_HUFFMAN_H
#define GALE_HTTP_HUFFMAN_H

#include <linux/types.h>

/* No code is shorter than 5 bits, and a step may write one byte too many. */
#define GALE_HUFFMAN_ROOM(length) ((size_t)(length)*8 / 5 + 1)

void gale_huffman_init(void);
/* Returns the end of what it wrote, or NULL for wrong padding or the EOS symbol. */
u8 *gale_huffman_decode(u8 *to, const u8 *from, u32 length);

#endif
