// SPDX-License-Identifier: GPL-2.0
#include "lib/alphabet.h"

void gale_alphabet_add(struct gale_alphabet *alphabet, u8 first, u8 last)
{
	u32 byte;

	for (byte = first; byte <= last; byte++) {
		alphabet->has[byte] = true;
		alphabet->columns[byte / 128][byte % 16] |= 1 << (byte / 16 % 8);
	}
}

u32 gale_alphabet_span_scalar(const struct gale_alphabet *alphabet, const u8 *data, u32 length)
{
	return gale_alphabet_skip(alphabet, data, data + length) - data;
}
