/* SPDX-License-Identifier: GPL-2.0 */
/* The AVX2 intrinsics, for files named *_avx2.c only. */
#ifndef GALE_VECTOR_H
#define GALE_VECTOR_H

#include <linux/compiler.h>
#include <linux/types.h>

#ifdef __CHECKER__
#define __builtin_expect_with_probability(value, expected, probability) (value)
/* sparse has no vector types, so it gets the calls with numbers in their place. */
typedef u64 __m128i;
typedef u64 __m256i;
__m128i _mm_loadu_si128(const __m128i *from);
__m128i _mm_cvtsi32_si128(int number);
__m128i _mm_insert_epi8(__m128i a, int byte, int place);
__m128i _mm_set_epi32(int d, int c, int b, int a);
__m128i _mm_set_epi64x(u64 high, u64 low);
int _mm_testz_si128(__m128i a, __m128i b);
__m128i _mm256_castsi256_si128(__m256i a);
__m256i _mm256_castsi128_si256(__m128i half);
__m256i _mm256_loadu_si256(const __m256i *from);
__m256i _mm256_loadu2_m128i(const __m128i *high, const __m128i *low);
__m256i _mm256_broadcastsi128_si256(__m128i half);
__m256i _mm256_set1_epi8(char byte);
__m256i _mm256_setzero_si256(void);
__m256i _mm256_add_epi8(__m256i a, __m256i b);
__m256i _mm256_and_si256(__m256i a, __m256i b);
__m256i _mm256_or_si256(__m256i a, __m256i b);
__m256i _mm256_xor_si256(__m256i a, __m256i b);
__m256i _mm256_min_epu8(__m256i a, __m256i b);
__m256i _mm256_cmpeq_epi8(__m256i a, __m256i b);
__m256i _mm256_cmpgt_epi8(__m256i a, __m256i b);
__m256i _mm256_shuffle_epi8(__m256i table, __m256i indices);
__m256i _mm256_srli_epi16(__m256i a, int count);
int _mm256_movemask_epi8(__m256i a);
int _mm256_testz_si256(__m256i a, __m256i b);
u32 _tzcnt_u32(u32 word);
u64 _tzcnt_u64(u64 word);
#else
#ifdef __KERNEL__
/* It would include stdlib.h. */
#define _MM_MALLOC_H_INCLUDED
#endif
#include <immintrin.h>
#endif

#define GALE_VECTOR 32
#define GALE_HALF_VECTOR 16

static __always_inline __m256i gale_vector_load(const void *from)
{
	return _mm256_loadu_si256(from);
}

/* The first and the last 16 of 16 to 32 bytes. */
static __always_inline __m256i gale_vector_load_ends(const void *from, u32 length)
{
	return _mm256_loadu2_m128i(from + length - GALE_HALF_VECTOR, from);
}

/* One bit for each byte that a comparison found true. */
static __always_inline u32 gale_vector_bits(__m256i truths)
{
	return _mm256_movemask_epi8(truths);
}

static __always_inline u32 gale_vector_zeros(__m256i bytes)
{
	return gale_vector_bits(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
}

#endif
