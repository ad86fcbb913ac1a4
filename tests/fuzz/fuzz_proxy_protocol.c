// SPDX-License-Identifier: GPL-2.0
/* A verdict never changes as more bytes arrive, and what is read can be written and read again. */
#include <assert.h>
#include <string.h>

#include "fw/http/proxy_protocol.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_round_trip(const struct gale_proxy_header *header, u32 version)
{
	u8 out[GALE_PROXY_HEADER_ROOM];
	u32 length = gale_proxy_protocol_write(out, version, header);
	struct gale_proxy_header again;

	assert(gale_proxy_protocol_parse(&again, out, length) == GALE_OK);
	assert(again.length == length && again.has_addresses == header->has_addresses);
	assert(!memcmp(&again.source, &header->source, sizeof(again.source)));
	assert(!memcmp(&again.destination, &header->destination, sizeof(again.destination)));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct gale_proxy_header header, part;
	int verdict = gale_proxy_protocol_parse(&header, data, size);

	assert(verdict != GALE_PARSE_MORE || size < GALE_PROXY_HEADER_MAX);
	for (size_t cut = 0; cut < size && cut < 256; cut++) {
		int early = gale_proxy_protocol_parse(&part, data, cut);

		assert(early == GALE_PARSE_MORE || early == verdict);
		assert(verdict != GALE_OK || (early == GALE_OK) == (cut >= header.length));
	}
	if (verdict == GALE_OK) {
		assert(header.length <= size);
		check_round_trip(&header, 1);
		check_round_trip(&header, 2);
	}
	return 0;
}
