// SPDX-License-Identifier: GPL-2.0
#include "lib/alphabet_avx2.h"

#define STRIDE (4 * GALE_VECTOR)

static __always_inline __m256i find(const struct gale_alphabet *alphabet, const u8 *at)
{
	return gale_alphabet_find(alphabet, gale_vector_load(at));
}

static __always_inline bool has_stride(const struct gale_alphabet *alphabet, const u8 *at)
{
	__m256i front = _mm256_min_epu8(find(alphabet, at), find(alphabet, at + GALE_VECTOR));
	__m256i back = _mm256_min_epu8(find(alphabet, at + 2 * GALE_VECTOR),
				       find(alphabet, at + 3 * GALE_VECTOR));

	return !gale_vector_zeros(_mm256_min_epu8(front, back));
}

static __always_inline u32 span_halves(const struct gale_alphabet *alphabet, const u8 *data,
				       u32 length)
{
	__m256i ends = gale_vector_load_ends(data, length);
	u64 misses = gale_vector_zeros(gale_alphabet_find(alphabet, ends));
	u64 back = misses >> GALE_HALF_VECTOR << (length - GALE_HALF_VECTOR);

	return _tzcnt_u64((u16)misses | back | 1ULL << length);
}

u32 gale_alphabet_span_avx2(const struct gale_alphabet *alphabet, const u8 *data, u32 length)
{
	const u8 *at = data, *end = data + length, *last;
	u64 misses;

	if (length < GALE_HALF_VECTOR)
		return gale_alphabet_skip(alphabet, data, end) - data;
	if (length <= GALE_VECTOR)
		return span_halves(alphabet, data, length);

	while (end - at >= STRIDE && has_stride(alphabet, at))
		at += STRIDE;
	for (last = end - GALE_VECTOR; at < last; at += GALE_VECTOR) {
		misses = gale_vector_zeros(find(alphabet, at));
		if (misses)
			return at - data + _tzcnt_u64(misses);
	}
	/* The last vector overlaps bytes that have passed, so that it ends with the data. */
	misses = gale_vector_zeros(find(alphabet, last));
	return last - data + _tzcnt_u64(misses | 1ULL << GALE_VECTOR);
}
