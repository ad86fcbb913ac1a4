/* SPDX-License-Identifier: GPL-2.0 */
/* Text taken a word at a time. The compiler folds a word of a string constant to a number. */
#ifndef GALE_WORD_H
#define GALE_WORD_H

#include <linux/compiler.h>
#include <linux/types.h>

/* size is 1, 2, 4 or 8. A copy into part of a wider word would go through the stack. */
static __always_inline u64 gale_word(const void *text, u32 size)
{
	u16 two;
	u32 four;
	u64 eight;

	switch (size) {
	case 2:
		__builtin_memcpy(&two, text, 2);
		return two;
	case 4:
		__builtin_memcpy(&four, text, 4);
		return four;
	case 8:
		__builtin_memcpy(&eight, text, 8);
		return eight;
	default:
		return *(const u8 *)text;
	}
}

/* constant has 2, 4 or 8 bytes. */
#define gale_word_is(text, constant) \
	(gale_word(text, sizeof(constant) - 1) == gale_word(constant, sizeof(constant) - 1))

#endif
