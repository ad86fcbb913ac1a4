/* SPDX-License-Identifier: GPL-2.0 */
/* Takes one message through the parsers and the writer, as the proxy does without its sockets. */
#ifndef GALE_TESTS_RELAYING_H
#define GALE_TESTS_RELAYING_H

#include <assert.h>

#include "fw/http/writer.h"
#include "tests/unit/chains.h"
#include "tests/unit/parsing.h"

#define RELAY_ORDER 2
#define RELAY_MAX (PAGE_SIZE << RELAY_ORDER)
#define RELAY_FIELDS 256

struct relay {
	struct parsed head;
	struct parsed trailer;
	bool whole; /* the message ended, and was not refused */
	u32 body_length;
	u32 output_length;
	u8 body[RELAY_MAX];
	u8 output[2 * RELAY_MAX];
};

static inline void relay_parse(struct parsed *parsed, enum gale_head_kind kind, const u8 *data,
			       u32 length)
{
	parsed_free(parsed);
	*parsed = parsed_begin(kind, RELAY_FIELDS, RELAY_MAX);
	parsed_feed(parsed, gale_parse_avx2, data, length);
}

static inline void relay_chunk(struct relay *relay, struct gale_store *store,
			       struct gale_chain *output, const struct gale_head *trailer)
{
	struct gale_chain data = {};
	struct gale_pen pen;

	gale_pen_open(&pen, store);
	gale_pen_write(&pen, relay->body, relay->body_length);
	assert(gale_pen_close(&pen, &data));
	gale_pen_open(&pen, store);
	if (data.bytes)
		gale_write_chunk(&pen, &data);
	if (relay->whole)
		gale_write_last_chunk(&pen, trailer);
	assert(gale_pen_close(&pen, output));
}

/* Returns the trailer, if there is one. */
static inline const struct gale_head *relay_read_body(struct relay *relay, bool request,
						      const u8 *data, u32 length)
{
	const struct gale_head *head = &relay->head.parser.head;
	struct dechunked chunks;

	if (head->framing != GALE_BODY_CHUNKED) {
		u64 wanted = head->framing == GALE_BODY_LENGTH ? head->content_length :
			     head->framing == GALE_BODY_NONE   ? 0 :
								 length;

		relay->whole = wanted <= length;
		relay->body_length = min(wanted, length);
		memcpy(relay->body, data, relay->body_length);
		return NULL;
	}
	chunks = dechunk(data, length, !request, 0, length, relay->body);
	relay->body_length = chunks.length;
	if (chunks.result != GALE_CHUNKS_LAST)
		return NULL;
	relay_parse(&relay->trailer,
		    request ? GALE_KIND_REQUEST_TRAILER : GALE_KIND_RESPONSE_TRAILER,
		    data + chunks.used, length - chunks.used);
	relay->whole = relay->trailer.result == GALE_OK;
	return &relay->trailer.parser.head;
}

/*
 * The end of the input is the sender's close. drop is for gale_write_request().
 * Returns false, with no output, if the head is refused or unfinished.
 */
static inline bool relay_message(struct relay *relay, enum gale_head_kind kind, const void *input,
				 u32 length, u32 drop)
{
	bool request = kind == GALE_KIND_REQUEST, chunked;
	const struct gale_head *trailer;
	struct gale_chain output = {};
	struct gale_store store = {};
	struct gale_head head;
	struct gale_via via = {};
	struct gale_pen pen;
	struct page *page;

	relay->whole = false;
	relay_parse(&relay->head, kind, input, length);
	if (relay->head.result != GALE_OK)
		return false;
	page = alloc_pages(GFP_ATOMIC, RELAY_ORDER);
	head = relay->head.parser.head;
	head.data = memcpy(page_address(page), input, length);
	chunked = head.framing == GALE_BODY_CHUNKED || head.framing == GALE_BODY_UNTIL_CLOSE;
	trailer = relay_read_body(relay, request, head.data + head.length, length - head.length);

	gale_pen_open(&pen, &store);
	if (request)
		gale_write_request(&pen, &head, page, &(struct gale_request_edits){ .drop = drop });
	else
		gale_write_response(&pen, &head, page, chunked);
	gale_via_init(&via, "gale");
	gale_write_via(&pen, &head, &via);
	gale_pen_literal(&pen, "\r\n");
	if (!chunked)
		gale_pen_write(&pen, relay->body, relay->body_length);
	assert(gale_pen_close(&pen, &output));
	if (chunked)
		relay_chunk(relay, &store, &output, trailer);

	put_page(page);
	relay->output_length = chain_read(&output, relay->output);
	gale_chain_clear(&store, &output);
	gale_store_empty(&store);
	assert(!store.charged && !store.references);
	return true;
}

#endif
