/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_KERNEL_H
#define GALE_USER_KERNEL_H

#include <linux/compiler.h>
#include <stdarg.h>
#include <stdio.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define BIT(n) (1UL << (n))
#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX UINT64_MAX
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))

static inline int hex_to_bin(unsigned char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	digit |= 0x20;
	return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static inline int hex2bin(u8 *bytes, const char *text, size_t count)
{
	for (; count--; text += 2) {
		if (hex_to_bin(text[0]) < 0 || hex_to_bin(text[1]) < 0)
			return -1;
		*bytes++ = hex_to_bin(text[0]) << 4 | hex_to_bin(text[1]);
	}
	return 0;
}

static inline char *bin2hex(char *text, const void *bytes, size_t count)
{
	for (size_t i = 0; i < 2 * count; i++)
		*text++ = "0123456789abcdef"[((const u8 *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
	return text;
}

#endif
