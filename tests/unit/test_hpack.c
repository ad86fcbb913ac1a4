// SPDX-License-Identifier: GPL-2.0
#include "fw/http/huffman.h"
#include "tests/unit/decoding.h"
#include "tests/unit/unit.h"

static struct gale_hpack table;
static u8 ring[GALE_HPACK_TABLE];

static void start(void)
{
	gale_hpack_setup();
	gale_hpack_init(&table, ring);
}

/* The fields as "name=value;", or "!" for a block that is refused. */
static const char *decoded(const char *hex)
{
	static char text[1024];
	const struct gale_record *record;
	struct gale_list list;
	u8 block[256];
	u32 length = 0;
	char *at = text;

	for (; *hex; hex += 2)
		block[length++] = hex_to_bin(hex[0]) << 4 | hex_to_bin(hex[1]);
	strcpy(text, "!");
	if (decode_block(&table, block, length, &list) == GALE_OK) {
		*at = 0;
		gale_for_each_record(record, &list)
			at += sprintf(at, "%.*s=%.*s;", record->name_length, record->bytes,
				      record->value_length, gale_record_value(record).at);
	}
	free(list.records);
	return text;
}

/* RFC 7541, C.4. */
TEST(requests_of_the_rfc)
{
	start();
	CHECK_STR(decoded("828684418cf1e3c2e5f23a6ba0ab90f4ff"),
		  ":method=GET;:scheme=http;:path=/;:authority=www.example.com;");
	CHECK_STR(
		decoded("828684be5886a8eb10649cbf"),
		":method=GET;:scheme=http;:path=/;:authority=www.example.com;cache-control=no-cache;");
	CHECK_STR(decoded("828785bf408825a849e95ba97d7f8925a849e95bb8e8b4bf"),
		  ":method=GET;:scheme=https;:path=/index.html;:authority=www.example.com;"
		  "custom-key=custom-value;");
	CHECK_EQ(table.size, 164);
}

TEST(a_new_entry_may_take_its_name_from_the_one_that_it_evicts)
{
	start();
	CHECK_STR(decoded("3f0340016101317e0132"), "a=1;a=2;");
	CHECK_STR(decoded("be"), "a=2;");
	CHECK_STR(decoded("bf"), "!");
	CHECK_STR(decoded("7e023333"), "a=33;");
	CHECK_EQ(table.count, 0);
}

TEST(bad_blocks_are_refused)
{
	static const char *const blocks[] = {
		"80", /* index 0 */
		"be", /* past the table */
		"8220", /* a size update behind a field */
		"3fe21f", /* a table of 4097 bytes */
		"ffffffffff7f", /* an endless integer */
		"0001", /* cut in a name */
		"04", /* cut before a value */
		"0481ff", /* 8 bits of padding */
		"048118", /* padding of zeros */
		"0484ffffffff", /* EOS */
	};

	for (u32 index = 0; index < ARRAY_SIZE(blocks); index++) {
		unit_context("%s", blocks[index]);
		start();
		CHECK_STR(decoded(blocks[index]), "!");
	}
}

TEST(huffman_stays_within_its_input_and_its_room)
{
	u8 *from = unit_guarded(4096) + 4096, *to = unit_guarded(4096) + 4096;

	start();
	/* Zeros are the shortest code, that of the digit 0. */
	for (u32 length = 0; length < 100; length++) {
		u8 *room = to - GALE_HUFFMAN_ROOM(length);

		memset(from - length, 0, length);
		if (length)
			from[-1] = (1 << length * 8 % 5) - 1;
		CHECK_EQ(gale_huffman_decode(room, from - length, length) - room, length * 8 / 5);
	}
}
