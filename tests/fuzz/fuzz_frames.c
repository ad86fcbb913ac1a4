// SPDX-License-Identifier: GPL-2.0
/* Cuts change neither the frames nor the fault that ends them. */
#include <assert.h>
#include <string.h>

#include "tests/unit/decoding.h"

struct outcome {
	int reason;
	char *text;
	size_t length;
};

static struct outcome run(const u8 *data, u32 length, u32 step)
{
	struct outcome outcome;
	FILE *trace = open_memstream(&outcome.text, &outcome.length);

	outcome.reason = trace_frames(data, length, step, trace);
	fclose(trace);
	return outcome;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct outcome whole = run(data, size, size + 1);
	u32 steps[] = { 1, 2 + size % 13 };

	for (u32 index = 0; index < ARRAY_SIZE(steps); index++) {
		struct outcome cut = run(data, size, steps[index]);

		assert(cut.reason == whole.reason && cut.length == whole.length);
		assert(!memcmp(cut.text, whole.text, cut.length));
		free(cut.text);
	}
	free(whole.text);
	return 0;
}
