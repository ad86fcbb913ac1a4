// SPDX-License-Identifier: GPL-2.0
#include "lib/alphabet.h"

#define ROW_BITS 1, 2, 4, 8, 16, 32, 64, 128

const struct gale_operands gale_operands __aligned(32) = {
	.row_bits = { ROW_BITS, ROW_BITS, ROW_BITS, ROW_BITS },
	.nibble = { [0 ... 31] = 0x0f },
	.last_control = { [0 ... 31] = 0x1f },
	.space = { [0 ... 31] = ' ' },
	.delete = { [0 ... 31] = 0x7f },
	.capitals_to_lowest = { [0 ... 31] = 0x80 - 'A' },
	.past_lowest_26 = { [0 ... 31] = 0x80 + 26 },
};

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
