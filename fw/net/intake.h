/* SPDX-License-Identifier: GPL-2.0 */
/* Takes HTTP/1 messages from a socket, for clients and servers alike. All zero is a new one. */
#ifndef GALE_NET_INTAKE_H
#define GALE_NET_INTAKE_H

#include "fw/http/chunks.h"
#include "fw/http/head_syntax.h"
#include "fw/net/port.h"
#include "fw/net/reader.h"

struct gale_head_limits {
	u32 length, fields;
	const struct gale_request_alphabets *alphabets; /* NULL: the built-in ones */
};

struct gale_intake {
	struct gale_gather *gather; /* a head or trailer that has not come whole */
	struct page *lent; /* the page under the parcel that is out, if it needs a reference */
	u64 remaining; /* of the body or of its chunk */
	struct gale_chunks chunks;
	u8 stage;
	bool from_server;
};

/* With AVX2 if the FPU can be had. */
int gale_parse(struct gale_parser *parser, const u8 *data, u32 length);

/*
 * Both return GALE_OK at the end of their part, GALE_PARSE_MORE, or why they failed. A parcel
 * that they fill lasts until gale_intake_release(), which must come before the reader closes.
 */
int gale_intake_head(struct gale_intake *intake, struct gale_reader *reader,
		     enum gale_head_kind kind, struct gale_head_limits limits,
		     struct gale_parcel *parcel);
/* Appends up to room bytes without their framing. trailer->head stays NULL if there is none. */
int gale_intake_body(struct gale_intake *intake, struct gale_reader *reader, u32 room,
		     struct gale_head_limits limits, struct gale_chain *data,
		     struct gale_parcel *trailer);

/* Right after a head: takes its body along if that is short and in the same piece, or absent. */
static inline bool gale_intake_short_body(struct gale_reader *reader, struct gale_parcel *parcel)
{
	const struct gale_head *head = parcel->head;

	if (head->framing != GALE_BODY_LENGTH)
		return head->framing == GALE_BODY_NONE;
	if (head->content_length >= GALE_COPY_BELOW || head->content_length > reader->length ||
	    reader->data != head->data + head->length)
		return false;
	parcel->body_length = head->content_length;
	gale_reader_skip(reader, parcel->body_length);
	gale_count_add(GALE_COUNT_BYTES_COPIED, parcel->body_length);
	return true;
}

void gale_intake_expect(struct gale_intake *intake, enum gale_framing framing, u64 length);
/* Whether a head has begun, apart from the empty lines that may come before it. */
bool gale_intake_has_begun(const struct gale_intake *intake);
/* The parser of a head that has begun, as the loop's. Its head's data may not be read. */
const struct gale_parser *gale_intake_unfinished(const struct gale_intake *intake,
						 struct gale_loop *loop);
/* The start of a head that has failed or not ended. reader may be NULL. */
struct gale_text gale_intake_seen(const struct gale_intake *intake,
				  const struct gale_reader *reader);
size_t gale_intake_size(const struct gale_intake *intake);
void gale_intake_free(struct gale_intake *intake, struct gale_loop *loop);

static inline void gale_intake_release(struct gale_intake *intake, struct gale_loop *loop)
{
	if (intake->gather || intake->lent)
		gale_intake_free(intake, loop);
}

#endif
