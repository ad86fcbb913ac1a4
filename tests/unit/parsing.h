/* SPDX-License-Identifier: GPL-2.0 */
/* Drives the parsers as the network would, for the unit tests and the fuzzers. */
#ifndef GALE_TESTS_PARSING_H
#define GALE_TESTS_PARSING_H

#include <linux/string.h>
#include <stdlib.h>

#include "fw/http/chunks.h"
#include "fw/http/parser.h"

typedef int parse_function(struct gale_parser *parser, const u8 *data, u32 length);

/* Its bytes and its fields have just the room that is promised, so ASan sees any step outside. */
struct parsed {
	struct gale_parser parser;
	int result;
	u32 length;
};

static inline void *copy_to_new(const void *from, size_t length, size_t room)
{
	void *to = malloc(room);

	return length ? memcpy(to, from, length) : to;
}

static inline struct parsed parsed_begin(enum gale_head_kind kind, u32 max_fields, u32 max_length)
{
	struct parsed parsed;

	memset(&parsed, 0xa5, sizeof(parsed));
	gale_parser_init(&parsed.parser, kind, NULL, max_fields, max_length);
	parsed.parser.head.data = NULL;
	parsed.result = GALE_PARSE_MORE;
	parsed.length = 0;
	return parsed;
}

static inline void parsed_free(struct parsed *parsed)
{
	free(parsed->parser.head.fields);
	free((void *)parsed->parser.head.data);
}

/* The first length bytes of data have come. Everything is moved before the parser sees them. */
static inline void parsed_feed(struct parsed *parsed, parse_function *parse, const void *data,
			       u32 length)
{
	struct gale_head *head = &parsed->parser.head;
	u32 room = head->field_count + (length - parsed->length) / GALE_SHORTEST_FIELD + 1;
	struct gale_field *fields;

	if (parsed->result != GALE_PARSE_MORE)
		return;
	room = min(room, parsed->parser.max_fields);
	fields = copy_to_new(head->fields, head->field_count * sizeof(*fields),
			     room * sizeof(*fields));
	parsed_free(parsed);
	head->fields = fields;
	parsed->length = length;
	parsed->result = parse(&parsed->parser, copy_to_new(data, length, length), length);
}

static inline bool parsed_agree(const struct parsed *one, const struct parsed *other)
{
	const struct gale_head *a = &one->parser.head, *b = &other->parser.head;
	size_t from = offsetof(struct gale_head, field_count);

	if (one->result != GALE_OK || other->result != GALE_OK)
		return one->result == other->result;
	return !memcmp((const u8 *)a + from, (const u8 *)b + from, sizeof(*a) - from) &&
	       !memcmp(a->fields, b->fields, a->field_count * sizeof(*a->fields));
}

struct dechunked {
	enum gale_chunks_result result; /* MORE also where the bytes end within data */
	u32 used;
	u32 length;
};

/* Copies the data of a chunked body to body. The bytes come step at a time, after the first cut. */
static inline struct dechunked dechunk(const u8 *data, u32 length, bool lenient, u32 cut, u32 step,
				       u8 *body)
{
	struct dechunked out = { .result = GALE_CHUNKS_MORE };
	struct gale_chunks chunks;
	u64 owed = 0;

	gale_chunks_init(&chunks, lenient);
	while (out.used < length && out.result == GALE_CHUNKS_MORE) {
		u32 used, piece = min(length - out.used, out.used < cut ? cut - out.used : step);
		u8 *copy = copy_to_new(data + out.used, piece, piece);

		if (owed) {
			used = min(owed, piece);
			memcpy(body + out.length, copy, used);
			out.length += used;
			owed -= used;
		} else {
			out.result = gale_chunks_parse(&chunks, copy, piece, &used);
		}
		if (out.result == GALE_CHUNKS_DATA) {
			owed = chunks.size;
			out.result = GALE_CHUNKS_MORE;
		}
		out.used += used;
		free(copy);
	}
	return out;
}

#endif
