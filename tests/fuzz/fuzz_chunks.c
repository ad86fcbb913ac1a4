// SPDX-License-Identifier: GPL-2.0
/* Cuts do not change a chunked body, and what the strict mode takes, the lenient one reads alike. */
#include <assert.h>

#include "tests/unit/parsing.h"

static u8 wanted_body[1 << 16], body[1 << 16];

static void check_same(struct dechunked got, struct dechunked wanted)
{
	assert(got.result == wanted.result && got.used == wanted.used);
	assert(got.length == wanted.length && !memcmp(body, wanted_body, got.length));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (!size || size > sizeof(body))
		return 0;
	for (int lenient = 0; lenient < 2; lenient++) {
		struct dechunked whole = dechunk(data, size, lenient, 0, size, wanted_body);

		check_same(dechunk(data, size, lenient, 0, 1, body), whole);
		check_same(dechunk(data, size, lenient, data[size - 1], 2 + size % 7, body), whole);
		if (whole.result != GALE_CHUNKS_BAD)
			check_same(dechunk(data, size, true, 0, size, body), whole);
	}
	return 0;
}
