/* SPDX-License-Identifier: GPL-2.0 */
/* Drives the parsers of HTTP/2, for unit tests and fuzzers. */
#ifndef GALE_TESTS_DECODING_H
#define GALE_TESTS_DECODING_H

#include <stdlib.h>

#include "fw/http/frames.h"
#include "fw/http/hpack.h"

/* The list gets just the room that the decoder asks for. The caller frees its records. */
static inline int decode_block(struct gale_hpack *table, const u8 *data, u32 length,
			       struct gale_list *list)
{
	struct gale_text block = { data, data + length };
	u32 size = 1;
	int result;

	*list = (struct gale_list){};
	do {
		list->records = realloc(list->records, size);
		result = gale_hpack_decode(table, &block, list, &size);
	} while (result == GALE_PARSE_MORE);
	return result;
}

/* Tells of each event, whatever the cuts: "<type flags stream word" payload "[id=value]" ">". */
static inline int trace_frames(const u8 *data, u32 length, u32 step, FILE *trace)
{
	struct gale_frames frames = {};

	for (u32 at = 0, used;; at += used) {
		u32 part = min(step - at % step, length - at);
		int event = gale_frames_parse(&frames, data + at, part, &used);

		if (event == GALE_FRAMES_BEGIN)
			fprintf(trace, "<%u %u %u %u ", frames.type, frames.flags, frames.stream,
				frames.word);
		else if (event == GALE_FRAMES_PIECE)
			fwrite(data + at, 1, used, trace);
		else if (event == GALE_FRAMES_SETTING)
			fprintf(trace, "[%u=%u]", frames.setting, frames.word);
		else if (event == GALE_FRAMES_END)
			fputc('>', trace);
		else if (event != GALE_FRAMES_MORE)
			return event;
		else if (at == length)
			return GALE_OK;
		if (used > part)
			abort();
	}
}

#endif
