/* SPDX-License-Identifier: GPL-2.0 */
/* Text taken a word at a time. The compiler folds a word of a string constant to a number. */
#ifndef GALE_WORD_H
#define GALE_WORD_H

#include <linux/compiler.h>
#include <linux/types.h>

/* size is a constant of at most 8. */
static __always_inline u64 gale_word(const void *text, u32 size)
{
	u64 word = 0;

	__builtin_memcpy(&word, text, size);
	return word;
}

#define gale_word_is(text, constant) \
	(gale_word(text, sizeof(constant) - 1) == gale_word(constant, sizeof(constant) - 1))

#endif
