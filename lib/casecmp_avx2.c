// SPDX-License-Identifier: GPL-2.0
#include "lib/casecmp.h"
#include "lib/vector.h"

/* Zero for each byte that agrees. The sum moves A to Z to the lowest signed values. */
static __always_inline __m256i differ(__m256i text, __m256i lower)
{
	__m256i moved = _mm256_add_epi8(text, _mm256_set1_epi8(0x80 - 'A'));
	__m256i capitals = _mm256_cmpgt_epi8(_mm256_set1_epi8(-128 + 26), moved);
	__m256i case_bits = _mm256_and_si256(capitals, _mm256_set1_epi8(0x20));

	return _mm256_xor_si256(_mm256_or_si256(text, case_bits), lower);
}

static __always_inline __m256i differ_at(const u8 *text, const char *lower, size_t at)
{
	return differ(gale_vector_load(text + at), gale_vector_load(lower + at));
}

static __always_inline bool is_zero(__m256i bytes)
{
	return _mm256_testz_si256(bytes, bytes);
}

static __always_inline bool equal_at(const u8 *text, const char *lower, size_t one, size_t other)
{
	return is_zero(_mm256_or_si256(differ_at(text, lower, one), differ_at(text, lower, other)));
}

bool gale_case_equal_avx2(const u8 *text, const char *lower, u32 length)
{
	size_t at, last;

	if (length < GALE_HALF_VECTOR)
		return gale_case_equal(text, lower, length);
	if (length <= GALE_VECTOR)
		return is_zero(differ(gale_vector_load_ends(text, length),
				      gale_vector_load_ends(lower, length)));

	last = length - GALE_VECTOR;
	for (at = 0; at + GALE_VECTOR < last; at += 2 * GALE_VECTOR)
		if (!equal_at(text, lower, at, at + GALE_VECTOR))
			return false;
	return equal_at(text, lower, at < last ? at : last, last);
}
