// SPDX-License-Identifier: GPL-2.0
#include "lib/alphabet.h"
#include "lib/casecmp.h"
#include "lib/vector.h"

/* Out of the straight line, but not cold. */
#define aside(condition) __builtin_expect_with_probability(condition, 1, 0.3)

/* Zero for each byte that agrees. The sum moves A to Z to the lowest signed values. */
static __always_inline __m256i differ(__m256i text, __m256i lower)
{
	__m256i moved = _mm256_add_epi8(text, gale_vector_load(gale_operands.capitals_to_lowest));
	__m256i capitals = _mm256_cmpgt_epi8(gale_vector_load(gale_operands.past_lowest_26), moved);
	__m256i case_bits = _mm256_and_si256(capitals, gale_vector_load(gale_operands.space));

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

static __always_inline bool equal_halves(__m128i text, __m128i lower)
{
	__m128i half = _mm256_castsi256_si128(
		differ(_mm256_castsi128_si256(text), _mm256_castsi128_si256(lower)));

	return _mm_testz_si128(half, half);
}

/* Each of these loads all of its 1 to 3, 4 to 8, or 8 to 16 bytes, some of them twice. */
static __always_inline __m128i load_bytes(const u8 *from, size_t length)
{
	return _mm_insert_epi8(_mm_insert_epi8(_mm_cvtsi32_si128(from[0]), from[length / 2], 1),
			       from[length - 1], 2);
}

static __always_inline __m128i load_fours(const u8 *from, size_t length)
{
	return _mm_set_epi32(0, 0, gale_word(from + length - 4, 4), gale_word(from, 4));
}

static __always_inline __m128i load_eights(const u8 *from, size_t length)
{
	return _mm_set_epi64x(gale_word(from + length - 8, 8), gale_word(from, 8));
}

static __always_inline bool equal_vectors(const u8 *text, const char *lower, size_t length)
{
	size_t at, last = length - GALE_VECTOR;

	if (likely(last <= GALE_VECTOR))
		return equal_at(text, lower, 0, last);
	if (!length)
		return true;
	for (at = 0; at + GALE_VECTOR < last; at += 2 * GALE_VECTOR)
		if (!equal_at(text, lower, at, at + GALE_VECTOR))
			return false;
	return equal_at(text, lower, at < last ? at : last, last);
}

/* A branch that is taken costs a fifth of a short comparison, so no length takes two. */
bool gale_case_equal_avx2(const u8 *text, const char *lower, u32 length)
{
	if (aside(length - 1 >= GALE_VECTOR))
		return equal_vectors(text, lower, length);
	if (aside(length > GALE_HALF_VECTOR))
		return is_zero(differ(gale_vector_load_ends(text, length),
				      gale_vector_load_ends(lower, length)));
	if (aside(length >= 8))
		return equal_halves(load_eights(text, length), load_eights(lower, length));
	if (aside(length >= 4))
		return equal_halves(load_fours(text, length), load_fours(lower, length));
	return equal_halves(load_bytes(text, length), load_bytes(lower, length));
}
