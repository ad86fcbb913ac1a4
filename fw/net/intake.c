// SPDX-License-Identifier: GPL-2.0
#include "fw/net/intake.h"
#include "lib/fpu.h"

/* The pieces or chunks that one call takes before it lets other connections have a turn. */
#define BODY_STEPS 512

enum stage {
	STAGE_LENGTH,
	STAGE_UNTIL_CLOSE,
	STAGE_CHUNK_LINE,
	STAGE_CHUNK_DATA,
	STAGE_TRAILER,
};

/* A parser that waits for more: its bytes, and its fields at the far end. */
struct gale_gather {
	struct gale_parser parser;
	u32 size;
	u32 length;
	u8 bytes[];
};

static __always_inline int parse(struct gale_parser *parser, const u8 *data, u32 length)
{
	int result;

	if (unlikely(!gale_fpu_begin())) {
		gale_count(GALE_COUNT_PARSE_SCALAR);
		return gale_parse_scalar(parser, data, length);
	}
	result = gale_parse_avx2(parser, data, length);
	gale_fpu_end();
	gale_count(GALE_COUNT_PARSE_AVX2);
	return result;
}

int gale_parse(struct gale_parser *parser, const u8 *data, u32 length)
{
	return parse(parser, data, length);
}

static size_t fields_size(const struct gale_parser *parser)
{
	return parser->head.field_count * sizeof(struct gale_field);
}

/* Makes room behind the gathered bytes. It does not keep the fields. */
static bool make_room(struct gale_intake *intake, struct gale_loop *loop, size_t room)
{
	struct gale_gather *old = intake->gather, *new;
	u32 length = old ? old->length : 0;
	size_t size = sizeof(*old) + length + room;

	if (old && size <= old->size)
		return true;
	size = roundup_pow_of_two(size);
	new = gale_store_alloc(&loop->store, size, GALE_FAULT_GATHER);
	if (!new)
		return false;
	new->size = size;
	new->length = length;
	if (old) {
		memcpy(new->bytes, old->bytes, length);
		gale_store_free(&loop->store, old, old->size);
	}
	intake->gather = new;
	return true;
}

static int suspend(struct gale_intake *intake, struct gale_loop *loop)
{
	size_t size = fields_size(&loop->parser);

	if (!make_room(intake, loop, size))
		return GALE_NO_MEMORY;
	intake->gather->parser = loop->parser;
	memcpy((u8 *)intake->gather + intake->gather->size - size, loop->fields, size);
	return GALE_PARSE_MORE;
}

static void resume(const struct gale_gather *gather, struct gale_loop *loop)
{
	size_t size = fields_size(&gather->parser);

	loop->parser = gather->parser;
	loop->parser.head.fields = loop->fields;
	memcpy(loop->fields, (u8 *)gather + gather->size - size, size);
}

/* The loop's parser has seen the gathered bytes and then seen more of those available. */
static noinline int gather_rest(struct gale_intake *intake, struct gale_reader *reader, u32 seen)
{
	struct gale_loop *loop = reader->conn->task.loop;
	int result = GALE_PARSE_MORE;

	while (result == GALE_PARSE_MORE && reader->available) {
		/* In steps, since most of what is available may belong to later messages. */
		u32 part = min(reader->available, seen + (u32)SZ_4K);
		struct gale_gather *gather;

		if (!make_room(intake, loop, part))
			return GALE_NO_MEMORY;
		gather = intake->gather;
		if (!gale_reader_copy(reader, gather->bytes + gather->length, part))
			return GALE_INTERNAL;
		result = gale_parse(&loop->parser, gather->bytes, gather->length + part);
		if (result == GALE_OK)
			part = loop->parser.head.length - gather->length;
		gather->length += part;
		gale_reader_skip(reader, part);
		seen = 0;
	}
	return result == GALE_PARSE_MORE ? suspend(intake, loop) : result;
}

/*
 * A head that has all come, but in pieces, is put together in the arena and sent from there.
 * Its empty line is left to be written over, so that added fields continue the same slice.
 */
static int gather_in_arena(struct gale_intake *intake, struct gale_reader *reader, u32 length,
			   struct gale_parcel *parcel)
{
	struct gale_loop *loop = reader->conn->task.loop;
	struct gale_store *store = &loop->store;
	int result;

	if (!gale_store_reserve(store, length))
		return GALE_NO_MEMORY;
	if (!gale_reader_copy(reader, store->at, length))
		return GALE_INTERNAL;
	result = gale_parse(&loop->parser, store->at, length);
	if (result != GALE_OK)
		return result;
	gale_reader_skip(reader, loop->parser.head.length);
	store->at += loop->parser.head.fields_end;
	parcel->page = intake->lent = store->page;
	gale_page_get(store, store->page);
	return GALE_OK;
}

/* The loop's parser has seen so much of what is available, and wants more. */
static noinline int begin_gathering(struct gale_intake *intake, struct gale_reader *reader,
				    u32 seen, struct gale_parcel *parcel)
{
	struct gale_loop *loop = reader->conn->task.loop;
	u32 length = min_t(u32, reader->available, PAGE_SIZE);
	int result;

	gale_count(GALE_COUNT_HEADS_GATHERED);
	if (seen < length) {
		result = gather_in_arena(intake, reader, length, parcel);
		if (result != GALE_PARSE_MORE)
			return result;
		/* The next copy could differ from this one, which is what was checked. */
		if (!make_room(intake, loop, min_t(u32, reader->available, SZ_16K)))
			return GALE_NO_MEMORY;
		memcpy(intake->gather->bytes, loop->store.at, length);
		intake->gather->length = length;
		gale_reader_skip(reader, length);
		seen = 0;
	}
	return gather_rest(intake, reader, seen);
}

static noinline int go_on_gathering(struct gale_intake *intake, struct gale_reader *reader,
				    const struct gale_request_alphabets *alphabets)
{
	struct gale_loop *loop = reader->conn->task.loop;

	resume(intake->gather, loop);
	/* Those that it had may have gone with a reload. */
	loop->parser.alphabets = alphabets;
	return gather_rest(intake, reader, 0);
}

int gale_intake_head(struct gale_intake *intake, struct gale_reader *reader,
		     enum gale_head_kind kind, struct gale_head_limits limits,
		     struct gale_parcel *parcel)
{
	struct gale_loop *loop = reader->conn->task.loop;
	int result;

	if (!gale_reader_peek(reader))
		return GALE_PARSE_MORE;
	*parcel = (struct gale_parcel){ .head = &loop->parser.head };
	if (unlikely(intake->gather))
		return go_on_gathering(intake, reader, limits.alphabets);
	gale_parser_init(&loop->parser, kind, loop->fields, limits.fields, limits.length);
	loop->parser.alphabets = limits.alphabets;
	if (unlikely(!reader->stable))
		return begin_gathering(intake, reader, 0, parcel);
	result = parse(&loop->parser, reader->data, reader->length);
	if (unlikely(result != GALE_OK))
		return result == GALE_PARSE_MORE ?
			       begin_gathering(intake, reader, reader->length, parcel) :
			       result;
	parcel->page = reader->page;
	gale_reader_skip(reader, loop->parser.head.length);
	return GALE_OK;
}

noinline bool gale_intake_has_begun(const struct gale_intake *intake)
{
	const struct gale_gather *gather = intake->gather;
	u32 index;

	for (index = 0; gather && index < gather->length; index++)
		if (gather->bytes[index] != '\r' && gather->bytes[index] != '\n')
			return true;
	return false;
}

const struct gale_parser *gale_intake_unfinished(const struct gale_intake *intake,
						 struct gale_loop *loop)
{
	resume(intake->gather, loop);
	return &loop->parser;
}

struct gale_text gale_intake_seen(const struct gale_intake *intake,
				  const struct gale_reader *reader)
{
	const struct gale_gather *gather = intake->gather;

	if (gather)
		return (struct gale_text){ gather->bytes, gather->bytes + gather->length };
	if (reader && reader->length)
		return (struct gale_text){ reader->data, reader->data + reader->length };
	return (struct gale_text){};
}

size_t gale_intake_size(const struct gale_intake *intake)
{
	return intake->gather ? intake->gather->size : 0;
}

noinline void gale_intake_free(struct gale_intake *intake, struct gale_loop *loop)
{
	if (intake->gather)
		gale_store_free(&loop->store, intake->gather, intake->gather->size);
	if (intake->lent)
		gale_page_put(&loop->store, intake->lent);
	intake->gather = NULL;
	intake->lent = NULL;
}

void gale_intake_expect(struct gale_intake *intake, enum gale_framing framing, u64 length)
{
	intake->remaining = framing == GALE_BODY_LENGTH ? length : 0;
	intake->stage = STAGE_LENGTH;
	if (framing == GALE_BODY_CHUNKED) {
		intake->stage = STAGE_CHUNK_LINE;
		gale_chunks_init(&intake->chunks, intake->from_server);
	} else if (framing == GALE_BODY_UNTIL_CLOSE) {
		intake->stage = STAGE_UNTIL_CLOSE;
		intake->remaining = U64_MAX;
	}
}

static u32 take_data(struct gale_intake *intake, struct gale_reader *reader, struct gale_pen *pen,
		     u32 room)
{
	u32 length = min_t(u64, min(reader->length, room), intake->remaining);

	if (length >= GALE_COPY_BELOW && reader->page) {
		gale_pen_share(pen, reader->page, reader->data, length);
		gale_count_add(GALE_COUNT_BYTES_SHARED, length);
	} else {
		gale_pen_write(pen, reader->data, length);
		gale_count_add(GALE_COUNT_BYTES_COPIED, length);
	}
	gale_reader_skip(reader, length);
	intake->remaining -= length;
	if (!intake->remaining && intake->stage == STAGE_CHUNK_DATA)
		intake->stage = STAGE_CHUNK_LINE;
	return length;
}

static bool take_chunk_line(struct gale_intake *intake, struct gale_reader *reader)
{
	u32 used = 0;
	enum gale_chunks_result result =
		gale_chunks_parse(&intake->chunks, reader->data, reader->length, &used);

	if (result == GALE_CHUNKS_BAD)
		return false;
	gale_reader_skip(reader, used);
	if (result == GALE_CHUNKS_DATA) {
		intake->stage = STAGE_CHUNK_DATA;
		intake->remaining = intake->chunks.size;
	} else if (result == GALE_CHUNKS_LAST) {
		intake->stage = STAGE_TRAILER;
	}
	return true;
}

int gale_intake_body(struct gale_intake *intake, struct gale_reader *reader, u32 room,
		     struct gale_head_limits limits, struct gale_chain *data,
		     struct gale_parcel *trailer)
{
	struct gale_loop *loop = reader->conn->task.loop;
	int result = GALE_PARSE_MORE, steps;
	struct gale_pen pen gale_uninitialized;

	trailer->head = NULL;
	gale_pen_open(&pen, &loop->store);
	for (steps = 0; steps < BODY_STEPS; steps++) {
		if (intake->remaining) {
			if (!room || !gale_reader_peek(reader))
				break;
			room -= take_data(intake, reader, &pen, room);
		} else if (intake->stage != STAGE_CHUNK_LINE || !gale_reader_peek(reader)) {
			break;
		} else if (!take_chunk_line(intake, reader)) {
			result = GALE_BAD_CHUNK;
			break;
		}
	}
	loop->effort += steps / 8;
	if (!gale_pen_close(&pen, data))
		return GALE_NO_MEMORY;
	if (intake->stage == STAGE_LENGTH && !intake->remaining)
		return GALE_OK;
	if (intake->stage == STAGE_UNTIL_CLOSE && reader->eof && !reader->available)
		return GALE_OK;
	if (intake->stage != STAGE_TRAILER)
		return result;
	result = gale_intake_head(intake, reader,
				  intake->from_server ? GALE_KIND_RESPONSE_TRAILER :
							GALE_KIND_REQUEST_TRAILER,
				  limits, trailer);
	if (result != GALE_OK || !trailer->head->field_count)
		trailer->head = NULL;
	return result;
}
