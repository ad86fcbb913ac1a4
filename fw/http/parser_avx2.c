// SPDX-License-Identifier: GPL-2.0
#include "fw/http/head_syntax.h"
#include "lib/alphabet_avx2.h"

/* The searches need a vector's length before their end, and some end two bytes early. */
#define SHORTEST (GALE_VECTOR + 2)
#define WINDOW 64

/* The bytes that end text, as bits, among the WINDOW bytes before end. */
struct window {
	uintptr_t end;
	u64 stops;
};

/* Text and targets are ranges without DEL, which need no table. */
static __always_inline u32 range_stops(__m256i data, const u8 *below)
{
	__m256i low = _mm256_cmpeq_epi8(_mm256_min_epu8(data, gale_vector_load(below)), data);
	__m256i delete = _mm256_cmpeq_epi8(data, gale_vector_load(gale_operands.delete));

	return gale_vector_bits(_mm256_or_si256(low, delete));
}

/* A bit for each of 32 bytes that is not in the alphabet or, with an own one, not in ASCII. */
static __always_inline u64 stops(const struct gale_alphabet *own, enum gale_bytes bytes,
				 const u8 *at)
{
	__m256i data = gale_vector_load(at);

	if (own)
		return gale_vector_zeros(gale_alphabet_find_ascii(own, data));
	if (bytes == GALE_TEXT_BYTES)
		return range_stops(data, gale_operands.last_control);
	if (bytes == GALE_TARGET_BYTES)
		return range_stops(data, gale_operands.space);
	return gale_vector_zeros(gale_alphabet_find_ascii(&gale_alphabets[bytes], data));
}

/* The last load reaches back instead of past the end, which counts as a stop. */
static __always_inline u64 final_stops(const struct gale_alphabet *own, enum gale_bytes bytes,
				       const u8 *last)
{
	return stops(own, bytes, last) | 1ULL << GALE_VECTOR;
}

static __always_inline const u8 *search(const struct gale_alphabet *own, enum gale_bytes bytes,
					const u8 *at, const u8 *end)
{
	const u8 *last = end - GALE_VECTOR;

	for (; likely(at <= last); at += GALE_VECTOR) {
		u64 found = stops(own, bytes, at);

		if (likely(found))
			return at + _tzcnt_u64(found);
	}
	return at + _tzcnt_u64(final_stops(own, bytes, last) >> (at - last));
}

static __always_inline const u8 *skip(enum gale_bytes bytes, const u8 *at, const u8 *end)
{
	return search(NULL, bytes, at, end);
}

static __always_inline bool has_window(const struct gale_alphabet *own, const u8 *at)
{
	__m256i front = gale_alphabet_find_ascii(own, gale_vector_load(at));
	__m256i back = gale_alphabet_find_ascii(own, gale_vector_load(at + GALE_VECTOR));

	return !gale_vector_zeros(_mm256_min_epu8(front, back));
}

/* Bytes beyond ASCII are rare, and would add half to the work of each look-up. */
static __always_inline const u8 *skip_own(const struct gale_alphabet *own, const u8 *at,
					  const u8 *end)
{
	while (end - at >= WINDOW && has_window(own, at))
		at += WINDOW;
	at = search(own, GALE_TEXT_BYTES, at, end);
	if (likely(at == end || *at < 0x80))
		return at;
	return at + gale_alphabet_span_avx2(own, at, end - at);
}

static __always_inline const u8 *skip_name(const struct gale_alphabet *own, const u8 *at,
					   const u8 *end)
{
	const u8 *last = end - GALE_VECTOR;

	if (likely(at <= last))
		return at + _tzcnt_u32(stops(own, GALE_TOKEN_BYTES, at));
	return at + _tzcnt_u64(final_stops(own, GALE_TOKEN_BYTES, last) >> (at - last));
}

/* The stops in the WINDOW bytes from at. */
static __always_inline u64 window_stops(const struct gale_alphabet *own, const u8 *at,
					const u8 *end)
{
	const u8 *last = end - GALE_VECTOR;

	if (likely(at + GALE_VECTOR <= last))
		return stops(own, GALE_TEXT_BYTES, at) |
		       stops(own, GALE_TEXT_BYTES, at + GALE_VECTOR) << GALE_VECTOR;
	if (at >= last)
		return final_stops(own, GALE_TEXT_BYTES, last) >> (at - last);
	return stops(own, GALE_TEXT_BYTES, at) | final_stops(own, GALE_TEXT_BYTES, last)
							 << (last - at);
}

/*
 * Windows follow each other whatever they hold, so their loads need not wait for the end of a
 * line, and most lines find theirs in a window that is already there. A name is text too, so
 * starting before it spares this search the wait for the name's end.
 */
static __always_inline const u8 *skip_line(const struct gale_alphabet *own, struct window *window,
					   const u8 *at, const u8 *name_end, const u8 *end)
{
	if (likely((uintptr_t)at < window->end)) {
		u64 found = window->stops >> ((uintptr_t)at - window->end) % WINDOW;

		if (found)
			return at + _tzcnt_u64(found);
		at = (const u8 *)window->end;
	}
	while (!(window->stops = window_stops(own, at, end)))
		at += WINDOW;
	window->end = (uintptr_t)at + WINDOW;
	return at + _tzcnt_u64(window->stops);
}

#include "fw/http/parser_machine.h"

static noinline int parse_with_own(struct gale_parser *parser, const u8 *data, u32 length)
{
	return run_machine(parser, parser->alphabets, data, length);
}

int gale_parse_avx2(struct gale_parser *parser, const u8 *data, u32 length)
{
	length = min(length, parser->max_length);
	if (unlikely(length < SHORTEST))
		return gale_parse_scalar(parser, data, length);
	if (unlikely(parser->alphabets))
		return parse_with_own(parser, data, length);
	return run_machine(parser, NULL, data, length);
}
