// SPDX-License-Identifier: GPL-2.0
#include "fw/http/head_syntax.h"
#include "tests/unit/unit.h"

#define AREA 8192
#define LONGEST 300

static void check_span(const struct gale_alphabet *alphabet, const u8 *data, u32 length, u32 wanted)
{
	CHECK_EQ(gale_alphabet_span_scalar(alphabet, data, length), wanted);
	CHECK_EQ(gale_alphabet_span_avx2(alphabet, data, length), wanted);
}

static void check_every_stop(const struct gale_alphabet *letters, u8 *data, u32 length)
{
	check_span(letters, data, length, length);
	for (u32 stop = 0; stop < length; stop++) {
		data[stop] = 'q' + 128;
		check_span(letters, data, length, stop);
		data[stop] = 'q';
	}
}

TEST(every_length_and_alignment_beside_guard_pages)
{
	struct gale_alphabet letters = {};
	u8 *area = memset(unit_guarded(AREA), 'q', AREA);

	gale_alphabet_add(&letters, 'a', 'z');
	for (u32 length = 0; length <= LONGEST; length++) {
		for (u32 gap = 0; gap < 32; gap++) {
			unit_context("%u bytes, %u from the guard", length, gap);
			check_every_stop(&letters, area + gap, length);
			check_every_stop(&letters, area + AREA - gap - length, length);
		}
	}
	check_every_stop(&letters, area, AREA);
}

TEST(every_byte_in_random_alphabets)
{
	u8 data[LONGEST];

	for (int round = 0; round < 300; round++) {
		struct gale_alphabet alphabet = {};
		u8 filler = unit_random(256);
		bool member[256];

		for (u32 byte = 0; byte < 256; byte++) {
			member[byte] = byte == filler || unit_random(2);
			if (member[byte])
				gale_alphabet_add(&alphabet, byte, byte);
		}
		for (u32 byte = 0; byte < 256; byte++) {
			u32 length = 1 + unit_random(LONGEST), at = unit_random(length);

			memset(data, filler, length);
			data[at] = byte;
			check_span(&alphabet, data, length, member[byte] ? length : at);
		}
	}
}

TEST(the_empty_and_the_full_alphabet)
{
	struct gale_alphabet alphabet = {};
	u8 data[256];

	for (u32 byte = 0; byte < 256; byte++)
		data[byte] = byte;
	check_span(&alphabet, data, 256, 0);
	gale_alphabet_add(&alphabet, 0, 255);
	check_span(&alphabet, data, 256, 256);
}

static void check_constant(const struct gale_alphabet *constant, const char *signs)
{
	struct gale_alphabet built = {};

	gale_alphabet_add(&built, '0', '9');
	gale_alphabet_add(&built, 'a', 'z');
	gale_alphabet_add(&built, 'A', 'Z');
	for (; *signs; signs++)
		gale_alphabet_add(&built, *signs, *signs);
	CHECK(!memcmp(constant, &built, sizeof(built)));
}

TEST(constant_alphabets_follow_the_grammar)
{
	struct gale_alphabet built = {};

	check_constant(&gale_alphabets[GALE_TOKEN_BYTES], "!#$%&'*+-.^_`|~");
	check_constant(&gale_alphabets[GALE_HOST_BYTES], "-._~%!$&'()*+,;=");
	gale_alphabet_add(&built, 0x21, 0x7e);
	gale_alphabet_add(&built, 0x80, 0xff);
	CHECK(!memcmp(&gale_alphabets[GALE_TARGET_BYTES], &built, sizeof(built)));
	gale_alphabet_add(&built, ' ', ' ');
	CHECK(!memcmp(&gale_alphabets[GALE_TEXT_BYTES], &built, sizeof(built)));
}
