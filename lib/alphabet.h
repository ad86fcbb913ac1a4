/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of bytes, and how far a string stays within one. */
#ifndef GALE_ALPHABET_H
#define GALE_ALPHABET_H

#include <linux/compiler.h>
#include <linux/types.h>

/* All zeros is the empty alphabet. */
struct gale_alphabet {
	/* The byte 0xHL is bit H % 8 of columns[H / 8][L], so a shuffle looks up 32 at once. */
	u8 columns[2][16];
	bool has[256];
};

/* The initializer of a constant alphabet, from a macro that says whether a byte is in it. */
/* clang-format off */
#define GALE_ALPHABET(in) { \
	.columns = { { GALE_SIXTEEN(GALE_COLUMN, in, 0, 1) }, \
		     { GALE_SIXTEEN(GALE_COLUMN, in, 128, 1) } }, \
	.has = { GALE_SIXTEEN(GALE_ROW, in, 0, 16) } }
#define GALE_FOUR(each, in, c, step) \
	each(in, c), each(in, c + step), each(in, c + 2 * step), each(in, c + 3 * step)
#define GALE_SIXTEEN(each, in, c, step) \
	GALE_FOUR(each, in, c, step), GALE_FOUR(each, in, c + 4 * step, step), \
	GALE_FOUR(each, in, c + 8 * step, step), GALE_FOUR(each, in, c + 12 * step, step)
#define GALE_COLUMN(in, c) \
	(in((c)) | in((c + 16)) << 1 | in((c + 32)) << 2 | in((c + 48)) << 3 | \
	 in((c + 64)) << 4 | in((c + 80)) << 5 | in((c + 96)) << 6 | in((c + 112)) << 7)
#define GALE_ROW(in, c) \
	GALE_CELLS(in, c), GALE_CELLS(in, c + 4), GALE_CELLS(in, c + 8), GALE_CELLS(in, c + 12)
#define GALE_CELLS(in, c) in((c)), in((c + 1)), in((c + 2)), in((c + 3))
/* clang-format on */

/*
 * Constant operands of the AVX2 matchers. Given their values, the compiler would build each from
 * a number at every use, in three instructions.
 */
extern const struct gale_operands {
	u8 row_bits[32], nibble[32], last_control[32], space[32], delete[32];
	u8 capitals_to_lowest[32], past_lowest_26[32];
} gale_operands;

void gale_alphabet_add(struct gale_alphabet *alphabet, u8 first, u8 last);

/* The first byte from at that is not in the alphabet, or end. */
static __always_inline const u8 *gale_alphabet_skip(const struct gale_alphabet *alphabet,
						    const u8 *at, const u8 *end)
{
	for (; end - at >= 4; at += 4) {
		if (!alphabet->has[at[0]])
			return at;
		if (!alphabet->has[at[1]])
			return at + 1;
		if (!alphabet->has[at[2]])
			return at + 2;
		if (!alphabet->has[at[3]])
			return at + 3;
	}
	while (at < end && alphabet->has[*at])
		at++;
	return at;
}

/*
 * How many of the first bytes of data are in the alphabet. Neither twin reads outside data.
 * The AVX2 twin runs only between gale_fpu_begin() and gale_fpu_end().
 */
u32 gale_alphabet_span_scalar(const struct gale_alphabet *alphabet, const u8 *data, u32 length);
u32 gale_alphabet_span_avx2(const struct gale_alphabet *alphabet, const u8 *data, u32 length);

#endif
