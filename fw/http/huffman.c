// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "fw/http/huffman.h"
#include "lib/word.h"

#define EOS 256
#define LONGEST 30
#define STEP_BITS 12

/* The code is canonical: codes count up by length and then by symbol, so lengths define it. */
/* clang-format off */
static const u8 lengths[EOS + 1] = {
	13, 23, 28, 28, 28, 28, 28, 28, 28, 24, 30, 28, 28, 30, 28, 28,
	28, 28, 28, 28, 28, 28, 30, 28, 28, 28, 28, 28, 28, 28, 28, 28,
	 6, 10, 10, 12, 13,  6,  8, 11, 10, 10,  8, 11,  8,  6,  6,  6,
	 5,  5,  5,  6,  6,  6,  6,  6,  6,  6,  7,  8, 15,  6, 12, 10,
	13,  6,  7,  7,  7,  7,  7,  7,  7,  7,  7,  7,  7,  7,  7,  7,
	 7,  7,  7,  7,  7,  7,  7,  7,  8,  7,  8, 13, 19, 13, 14,  6,
	15,  5,  6,  5,  6,  5,  6,  6,  6,  5,  7,  7,  6,  6,  6,  5,
	 6,  7,  6,  5,  5,  6,  7,  7,  7,  7,  7, 15, 11, 14, 13, 28,
	20, 22, 20, 20, 22, 22, 22, 23, 22, 23, 23, 23, 23, 23, 24, 23,
	24, 24, 22, 23, 24, 23, 23, 23, 23, 21, 22, 23, 22, 23, 23, 24,
	22, 21, 20, 22, 22, 23, 23, 21, 23, 22, 22, 24, 21, 22, 23, 23,
	21, 21, 22, 21, 23, 22, 23, 23, 20, 22, 22, 22, 23, 22, 22, 23,
	26, 26, 20, 19, 22, 23, 22, 25, 26, 26, 26, 27, 27, 26, 24, 25,
	19, 21, 26, 27, 27, 26, 27, 24, 21, 21, 26, 26, 28, 27, 27, 27,
	20, 24, 20, 21, 22, 21, 21, 23, 22, 22, 25, 25, 24, 24, 26, 23,
	26, 27, 26, 26, 27, 27, 27, 27, 27, 28, 27, 27, 27, 27, 27, 26,
	30,
};
/* clang-format on */

/* What the next STEP_BITS bits decode to. No count: they begin a longer code. */
static struct step {
	u8 symbols[2];
	u8 count, bits;
} steps[1 << STEP_BITS];

/* For each length: its first code, how many it has, and where their symbols begin in by_code. */
static struct {
	u32 first;
	u16 count, index;
} ranks[LONGEST + 1];
static u16 by_code[EOS + 1];

/* The symbol whose code is at the top of bits. The code is complete, so there is one. */
static u32 symbol_at(u64 bits, u32 shortest)
{
	u32 length = shortest;

	while ((bits >> (64 - length)) - ranks[length].first >= ranks[length].count)
		length++;
	return by_code[ranks[length].index + (bits >> (64 - length)) - ranks[length].first];
}

static struct step step_for(u64 bits)
{
	struct step step = {};

	while (step.count < ARRAY_SIZE(step.symbols)) {
		u32 symbol = symbol_at(bits << step.bits, 1);

		if (step.bits + lengths[symbol] > STEP_BITS)
			break;
		step.symbols[step.count++] = symbol;
		step.bits += lengths[symbol];
	}
	return step;
}

void gale_huffman_init(void)
{
	u32 code = 0, index = 0;

	for (u32 length = 1; length <= LONGEST; length++) {
		ranks[length].first = code;
		ranks[length].index = index;
		for (u32 symbol = 0; symbol <= EOS; symbol++)
			if (lengths[symbol] == length)
				by_code[index++] = symbol;
		ranks[length].count = index - ranks[length].index;
		code = (code + ranks[length].count) << 1;
	}
	for (u64 top = 0; top < ARRAY_SIZE(steps); top++)
		steps[top] = step_for(top << (64 - STEP_BITS));
}

u8 *gale_huffman_decode(u8 *to, const u8 *from, u32 length)
{
	const u8 *end = from + length;
	u32 count = 0, symbol;
	u64 bits = 0; /* count of them, from the top */

	for (;;) {
		const struct step *step;

		if (count < 32 && end - from >= 4) {
			bits |= (u64)__builtin_bswap32(gale_word(from, 4)) << (32 - count);
			from += 4;
			count += 32;
		}
		for (; count < 32 && from < end; count += 8)
			bits |= (u64)*from++ << (56 - count);
		step = &steps[bits >> (64 - STEP_BITS)];
		if (likely(step->count && step->bits <= count)) {
			__builtin_memcpy(to, step->symbols, sizeof(step->symbols));
			to += step->count;
			bits <<= step->bits;
			count -= step->bits;
			continue;
		}
		symbol = step->count ? step->symbols[0] : symbol_at(bits, STEP_BITS + 1);
		if (lengths[symbol] > count)
			return count < 8 && bits == ~(U64_MAX >> count) ? to : NULL;
		if (symbol == EOS)
			return NULL;
		*to++ = symbol;
		bits <<= lengths[symbol];
		count -= lengths[symbol];
	}
}
