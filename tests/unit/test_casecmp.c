// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "lib/casecmp.h"
#include "tests/unit/unit.h"

#define AREA 4096

static void check_equal(const u8 *text, const u8 *lower, u32 length, bool wanted)
{
	CHECK_EQ(gale_case_equal_scalar(text, (const char *)lower, length), wanted);
	CHECK_EQ(gale_case_equal_avx2(text, (const char *)lower, length), wanted);
}

static void check_every_difference(u8 *text, u8 *lower, u32 length)
{
	for (u32 at = 0; at < length; at++) {
		text[at] = unit_random(256);
		lower[at] = tolower(text[at]);
	}
	check_equal(text, lower, length, true);
	for (u32 at = 0; at < length; at++) {
		text[at] ^= 1;
		check_equal(text, lower, length, false);
		text[at] ^= 1;
	}
}

TEST(every_length_and_alignment_beside_guard_pages)
{
	u8 *text = unit_guarded(AREA), *lower = unit_guarded(AREA);

	for (u32 length = 0; length <= 200; length++) {
		for (u32 gap = 0; gap < 32; gap++) {
			unit_context("%u bytes, %u from the guard", length, gap);
			check_every_difference(text + gap, lower + AREA - length, length);
			check_every_difference(text + AREA - gap - length, lower, length);
		}
	}
}

TEST(only_letters_have_two_cases)
{
	static const u32 lengths[] = { 1, 3, 7, 12, 20, 40, 100 };
	u8 text[100], lower[100];

	for (u32 pair = 0; pair < 256 * 256; pair++) {
		u8 got = pair / 256, wanted = tolower(pair % 256);

		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
			u32 at = unit_random(lengths[i]);

			memset(text, 'K', sizeof(text));
			memset(lower, 'k', sizeof(lower));
			text[at] = got;
			lower[at] = wanted;
			check_equal(text, lower, lengths[i], tolower(got) == wanted);
		}
	}
}
