/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_TESTS_CHAINS_H
#define GALE_TESTS_CHAINS_H

#include "lib/chain.h"

/* Copies a chain's bytes, ends them with a NUL, and returns their number. */
static inline u32 chain_read(const struct gale_chain *chain, u8 *to)
{
	u32 length = 0;

	for (const struct gale_block *block = chain->first; block; block = block->next) {
		for (u32 i = block->first; i < block->end; i++) {
			const struct bio_vec *slice = &block->slices[i];

			memcpy(to + length, page_address(slice->bv_page) + slice->bv_offset,
			       slice->bv_len);
			length += slice->bv_len;
		}
	}
	to[length] = 0;
	return length;
}

#endif
