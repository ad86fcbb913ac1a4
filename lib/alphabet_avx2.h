/* SPDX-License-Identifier: GPL-2.0 */
/* The look-up of 32 bytes in an alphabet, by their nibbles. */
#ifndef GALE_ALPHABET_AVX2_H
#define GALE_ALPHABET_AVX2_H

#include "lib/alphabet.h"
#include "lib/vector.h"

/* A shuffle gives zero for an index from 0x80, so each table answers for half of the bytes. */
static __always_inline __m256i gale_alphabet_columns(const u8 *table, __m256i bytes)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)), bytes);
}

static __always_inline __m256i gale_alphabet_rows(__m256i bytes)
{
	__m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4),
					gale_vector_load(gale_operands.nibble));

	return _mm256_shuffle_epi8(gale_vector_load(gale_operands.row_bits), high);
}

/* Zero for each byte that is not in the alphabet. */
static __always_inline __m256i gale_alphabet_find(const struct gale_alphabet *alphabet,
						  __m256i bytes)
{
	__m256i flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8(-128));
	__m256i columns = _mm256_or_si256(gale_alphabet_columns(alphabet->columns[0], bytes),
					  gale_alphabet_columns(alphabet->columns[1], flipped));

	return _mm256_and_si256(columns, gale_alphabet_rows(bytes));
}

/* The same in fewer steps, for an alphabet that has no byte from 0x80. */
static __always_inline __m256i gale_alphabet_find_ascii(const struct gale_alphabet *alphabet,
							__m256i bytes)
{
	return _mm256_and_si256(gale_alphabet_columns(alphabet->columns[0], bytes),
				gale_alphabet_rows(bytes));
}

#endif
