// SPDX-License-Identifier: GPL-2.0
/*
 * Gale's decoder for hpack_peer.py. Each line is "new" or a block in hex, and gets a line: the
 * fields as "name:value" in hex, or "refused".
 */
#include <string.h>

#include "tests/unit/decoding.h"

static void print_hex(struct gale_text text, char behind)
{
	while (text.at < text.end)
		printf("%02x", *text.at++);
	putchar(behind);
}

static void answer(struct gale_hpack *table, const char *hex, u32 length)
{
	const struct gale_record *record;
	u8 *block = malloc(length);
	struct gale_list list;

	for (u32 at = 0; at < length; at++)
		block[at] = hex_to_bin(hex[2 * at]) << 4 | hex_to_bin(hex[2 * at + 1]);
	if (decode_block(table, block, length, &list) != GALE_OK) {
		printf("refused");
	} else {
		gale_for_each_record(record, &list) {
			print_hex(gale_record_name(record), ':');
			print_hex(gale_record_value(record), ' ');
		}
	}
	free(list.records);
	free(block);
}

int main(void)
{
	static u8 ring[GALE_HPACK_TABLE];
	struct gale_hpack table;
	char *line = NULL;
	size_t size;

	gale_hpack_setup();
	while (getline(&line, &size, stdin) > 0) {
		if (!strcmp(line, "new\n"))
			gale_hpack_init(&table, ring);
		else
			answer(&table, line, strlen(line) / 2);
		putchar('\n');
		fflush(stdout);
	}
	free(line);
	return 0;
}
