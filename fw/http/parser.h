/* SPDX-License-Identifier: GPL-2.0 */
/* The HTTP/1.x parser of heads. It is pure: bytes in, spans out. */
#ifndef GALE_HTTP_PARSER_H
#define GALE_HTTP_PARSER_H

#include "fw/http/head.h"
#include "lib/reason.h"

enum gale_head_kind {
	GALE_KIND_REQUEST,
	GALE_KIND_RESPONSE,
	GALE_KIND_RESPONSE_TO_HEAD,
	GALE_KIND_REQUEST_TRAILER,
	GALE_KIND_RESPONSE_TRAILER,
};

struct gale_request_alphabets;

/* Between calls the parser, its bytes and its fields may all be moved. */
struct gale_parser {
	struct gale_head head;
	u32 max_length;
	u32 max_fields;
	/* For a request or its trailer. NULL, as it starts: the built-in ones. */
	const struct gale_request_alphabets *alphabets;

	/* The rest is private. Places are offsets from the head's first byte. */
	u32 position;
	u32 line; /* where the current line began; on a start line, its version */
	u32 name_end;
	u32 value;
	u8 state;
	u8 kind;
	u32 last[GALE_FIELD_HOP + 1]; /* for each id that is present, the index of its last field */
};

#define GALE_PARSE_MORE (-1)
/* No field line is shorter, so n new bytes add at most n / 3 + 1 fields. */
#define GALE_SHORTEST_FIELD 3

/* Before a request line. */
#define GALE_MAX_EMPTY_LINES 4
/* In Connection, besides close, keep-alive and upgrade. */
#define GALE_MAX_HOP_NAMES 16

/* Member by member, since a memset of this size becomes a slow string instruction. */
static inline void gale_parser_init(struct gale_parser *parser, enum gale_head_kind kind,
				    struct gale_field *fields, u32 max_fields, u32 max_length)
{
	struct gale_head *head = &parser->head;

	head->fields = fields;
	head->field_count = 0;
	head->length = 0;
	head->fields_start = 0;
	head->fields_end = 0;
	head->present = 0;
	head->repeated = 0;
	head->flags = 0;
	head->framing = GALE_BODY_NONE;
	head->method = GALE_METHOD_GET;
	head->status = 0;
	head->content_length = 0;
	head->method_name = (struct gale_span){};
	head->target = (struct gale_span){};
	head->host = (struct gale_span){};
	head->phrase = (struct gale_span){};
	parser->max_length = max_length;
	parser->max_fields = max_fields;
	parser->alphabets = NULL;
	parser->position = 0;
	parser->state = 0;
	parser->kind = kind;
}

/*
 * Go on parsing. data holds all of the head so far, from its first byte, and perhaps more.
 * Returns GALE_OK once the head is whole, GALE_PARSE_MORE, or why it is refused.
 * The AVX2 twin runs only between gale_fpu_begin() and gale_fpu_end().
 */
int gale_parse_scalar(struct gale_parser *parser, const u8 *data, u32 length);
int gale_parse_avx2(struct gale_parser *parser, const u8 *data, u32 length);

/* After GALE_PARSE_MORE: how much has come of a field line that has not ended. */
u32 gale_parser_field_so_far(const struct gale_parser *parser);

#endif
