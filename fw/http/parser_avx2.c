// SPDX-License-Identifier: GPL-2.0
#include "fw/http/head_syntax.h"
#include "lib/alphabet_avx2.h"

/*
 * A name is text too. With both searches started from the line's first byte, they share a load and
 * run side by side, and the next line waits for only one of them.
 */
#define TEXT_FROM_NAME true

enum run {
	TOKEN,
	TARGET,
	TEXT
};

/* A bit for each of 32 bytes that ends the run. Two of the alphabets are just ranges. */
static __always_inline u64 stops(enum run run, const u8 *at)
{
	__m256i bytes = gale_vector_load(at);
	__m256i low, delete;

	if (run == TOKEN)
		return gale_vector_zeros(gale_alphabet_find_ascii(&gale_token_alphabet, bytes));
	low = _mm256_min_epu8(bytes, _mm256_set1_epi8(run == TARGET ? ' ' : ' ' - 1));
	delete = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(0x7f));
	return gale_vector_bits(_mm256_or_si256(_mm256_cmpeq_epi8(low, bytes), delete));
}

/* The head has a vector's length at least, so the last load may reach back instead of past it. */
static __always_inline const u8 *skip(enum run run, const u8 *at, const u8 *end)
{
	const u8 *last = end - GALE_VECTOR;

	for (; likely(at <= last); at += GALE_VECTOR) {
		u64 found = stops(run, at);

		if (likely(found))
			return at + _tzcnt_u64(found);
	}
	return at + _tzcnt_u64((stops(run, last) | 1ULL << GALE_VECTOR) >> (at - last));
}

static __always_inline const u8 *skip_token(const u8 *at, const u8 *end)
{
	return skip(TOKEN, at, end);
}

static __always_inline const u8 *skip_target(const u8 *at, const u8 *end)
{
	return skip(TARGET, at, end);
}

static __always_inline const u8 *skip_text(const u8 *at, const u8 *end)
{
	return skip(TEXT, at, end);
}

#include "fw/http/parser_machine.h"

int gale_parse_avx2(struct gale_parser *parser, const u8 *data, u32 length)
{
	length = min(length, parser->max_length);
	if (unlikely(length < GALE_VECTOR))
		return gale_parse_scalar(parser, data, length);
	return run_machine(parser, data, length);
}
