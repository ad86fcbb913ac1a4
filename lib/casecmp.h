/* SPDX-License-Identifier: GPL-2.0 */
/* Whether text equals a string in lower case, whatever the case of the text's ASCII letters. */
#ifndef GALE_CASECMP_H
#define GALE_CASECMP_H

#include "lib/word.h"

#define GALE_EACH_BYTE(byte) ((byte)*0x0101010101010101ULL)

/* Zero if size bytes agree. The case bit is ignored just where lower has a letter. */
static __always_inline u64 gale_case_differ(const u8 *text, const char *lower, u32 size)
{
	u64 wanted = gale_word(lower, size);
	u64 ascii = wanted & GALE_EACH_BYTE(0x7f);
	u64 from_a = ascii + GALE_EACH_BYTE(0x80 - 'a');
	u64 past_z = ascii + GALE_EACH_BYTE(0x7f - 'z');
	u64 letters = from_a & ~past_z & ~wanted & GALE_EACH_BYTE(0x80);

	return (gale_word(text, size) | letters >> 2) ^ wanted;
}

/* For size to 2 * size bytes: one word from each end. */
static __always_inline bool gale_case_equal_ends(const u8 *text, const char *lower, u32 length,
						 u32 size)
{
	return !gale_case_differ(text, lower, size) &&
	       !gale_case_differ(text + length - size, lower + length - size, size);
}

/* With a constant for lower, this becomes a few comparisons of whole words. */
static __always_inline bool gale_case_equal(const u8 *text, const char *lower, u32 length)
{
	u32 at;

	if (length < 2)
		return !length || !gale_case_differ(text, lower, 1);
	if (length < 4)
		return gale_case_equal_ends(text, lower, length, 2);
	if (length < 8)
		return gale_case_equal_ends(text, lower, length, 4);
	for (at = 0; length - at > 16; at += 8)
		if (gale_case_differ(text + at, lower + at, 8))
			return false;
	return gale_case_equal_ends(text + at, lower + at, length - at, 8);
}

#define gale_case_is(text, length, constant) \
	((length) == sizeof(constant) - 1 && gale_case_equal(text, constant, sizeof(constant) - 1))
#define gale_case_starts(text, length, constant) \
	((length) >= sizeof(constant) - 1 && gale_case_equal(text, constant, sizeof(constant) - 1))

/*
 * Neither twin reads more than length bytes of either string.
 * The AVX2 twin runs only between gale_fpu_begin() and gale_fpu_end().
 */
bool gale_case_equal_scalar(const u8 *text, const char *lower, u32 length);
bool gale_case_equal_avx2(const u8 *text, const char *lower, u32 length);

#endif
