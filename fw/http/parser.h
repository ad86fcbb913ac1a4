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

/* Between calls the parser, its bytes and its fields may all be moved. */
struct gale_parser {
	struct gale_head head;
	u32 max_length;
	u32 max_fields;
};

#define GALE_PARSE_MORE (-1)
/* No field line is shorter, so n new bytes add at most n / 3 + 1 fields. */
#define GALE_SHORTEST_FIELD 3

void gale_parser_init(struct gale_parser *parser, enum gale_head_kind kind,
		      struct gale_field *fields, u32 max_fields, u32 max_length);

/*
 * Go on parsing. data holds all of the head so far, from its first byte, and perhaps more.
 * Returns GALE_OK once the head is whole, GALE_PARSE_MORE, or why it is refused.
 * The AVX2 twin runs only between gale_fpu_begin() and gale_fpu_end().
 */
int gale_parse_scalar(struct gale_parser *parser, const u8 *data, u32 length);
int gale_parse_avx2(struct gale_parser *parser, const u8 *data, u32 length);

#endif
