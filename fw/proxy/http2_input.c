// SPDX-License-Identifier: GPL-2.0
/* What each frame from an HTTP/2 client does to its session. */
#include "fw/proxy/edits.h"
#include "fw/proxy/http2_session.h"

/* One call stops at this effort, and lets other connections have a turn. */
#define EFFORT_PER_READ 128
#define EVENTS_PER_EFFORT 8
/* A block that is over the limit by less than this is decoded to its end, and gets 431. */
#define TOLERATED_EXCESS SZ_64K
/* A client that opens windows in smaller steps pays for each with its allowance. */
#define SMALL_INCREMENT SZ_1K

static struct gale_stream *find(struct gale_http2 *session, u32 id)
{
	struct gale_stream *stream;

	hash_for_each_possible(session->by_id, stream, by_id, id)
		if (stream->id == id)
			return stream;
	return NULL;
}

static bool is_idle(const struct gale_http2 *session, u32 id)
{
	return id > session->last_id || !(id & 1);
}

/* Whether the client may have sent a frame before it learnt that the stream is gone. */
static bool is_ignored(const struct gale_http2 *session, u32 id)
{
	for (u32 index = 0; index < GALE_RESETS_KEPT; index++)
		if (session->resets[index] == id)
			return true;
	return id <= session->forgotten || id > session->last_taken;
}

/* NULL if it is closed, or was never opened, which is the client's fault. */
static struct gale_stream *stream_of_frame(struct gale_http2 *session)
{
	if (likely(!is_idle(session, session->frames.stream)))
		return find(session, session->frames.stream);
	gale_http2_fail(session, GALE_HTTP2_BAD_STREAM);
	return NULL;
}

static u32 largest_list(void)
{
	return gale_generation_now()->config->max_head_size + TOLERATED_EXCESS;
}

static void begin_data(struct gale_http2 *session)
{
	const struct gale_frames *frames = &session->frames;
	struct gale_stream *stream = stream_of_frame(session);

	session->unreturned += frames->length;
	if (session->unreturned >= GALE_SESSION_WINDOW / 4) {
		gale_http2_send_word(session, GALE_FRAME_WINDOW_UPDATE, 0, session->unreturned);
		session->unreturned = 0;
	}
	if (!frames->left && !(stream && frames->flags & GALE_FLAG_END_STREAM))
		gale_http2_spend(session, 1);
	if (unlikely(!stream)) {
		if (!session->fault && !is_ignored(session, frames->stream))
			gale_http2_refuse(session, frames->stream, GALE_HTTP2_STREAM_CLOSED);
	} else if (unlikely(stream->request_ended)) {
		gale_stream_fail(stream, GALE_HTTP2_STREAM_CLOSED);
	} else if (unlikely(frames->length > stream->window)) {
		gale_stream_fail(stream, GALE_HTTP2_FLOW_CONTROL);
	} else if (unlikely(stream->received + frames->left > stream->length)) {
		gale_stream_fail(stream, GALE_HTTP2_BODY_LENGTH);
	} else {
		stream->window -= frames->length - frames->left;
		session->receiving = stream;
		gale_http2_earn(session, !!frames->left);
	}
}

static void take_data(struct gale_http2 *session, const struct gale_reader *reader, u32 length)
{
	struct gale_stream *stream = session->receiving;
	struct gale_pen pen gale_uninitialized;

	if (!stream)
		return;
	gale_pen_open(&pen, &session->loop->store);
	gale_pen_quote(&pen, reader->page, reader->data, length);
	if (!gale_pen_close(&pen, &stream->in)) {
		gale_stream_fail(stream, GALE_NO_MEMORY);
		return;
	}
	gale_count_add(reader->page && length >= GALE_COPY_BELOW ? GALE_COUNT_BYTES_SHARED :
								   GALE_COUNT_BYTES_COPIED,
		       length);
	stream->window -= length;
	stream->received += length;
	stream->since = session->loop->now;
	session->held += length;
	gale_stream_make_due(stream);
}

static void end_data(struct gale_http2 *session)
{
	struct gale_stream *stream = session->receiving;

	session->receiving = NULL;
	session->in_body = !(session->frames.flags & GALE_FLAG_END_STREAM);
	if (!stream)
		return;
	gale_stream_make_due(stream);
	if (!session->in_body)
		gale_stream_end_request(stream);
}

static void gather(struct gale_http2 *session, const u8 *data, u32 length)
{
	struct gale_lines *block = &session->block;
	u8 *room;

	if (unlikely(block->length + length > largest_list())) {
		gale_http2_fail(session, GALE_HTTP2_HEADER_BOMB);
		return;
	}
	room = gale_lines_reserve(&session->loop->store, block, length);
	if (unlikely(!room)) {
		gale_http2_fail(session, GALE_NO_MEMORY);
		return;
	}
	memcpy(room, data, length);
	block->length += length;
}

static struct gale_text gathered(const struct gale_http2 *session)
{
	return (struct gale_text){ session->block.text,
				   session->block.text + session->block.length };
}

static noinline enum gale_reason decode_large(struct gale_http2 *session, struct gale_text *block,
					      struct gale_list *list, u32 size,
					      struct gale_lines *buffer)
{
	struct gale_store *store = &session->loop->store;
	int result = GALE_PARSE_MORE;

	if (!gale_lines_reserve(store, buffer, size))
		return GALE_NO_MEMORY;
	memcpy(buffer->text, list->records, list->length);
	while (result == GALE_PARSE_MORE && list->length <= largest_list()) {
		buffer->length = list->length;
		if (!gale_lines_reserve(store, buffer, size - list->length))
			return GALE_NO_MEMORY;
		list->records = buffer->text;
		size = buffer->size;
		result = gale_hpack_decode(&session->table, block, list, &size);
	}
	return list->length > largest_list() ? GALE_HTTP2_HEADER_BOMB : result;
}

static void take_head(struct gale_http2 *session, u32 id, const struct gale_list *list)
{
	if (unlikely(id > session->last_id + 2)) {
		session->gap_from = session->last_id;
		session->gap_to = id;
	}
	session->last_id = id;
	session->client->is_new = false;
	if (unlikely(session->farewell == GALE_FAREWELL_SAID)) {
		gale_http2_spend(session, 1);
		return;
	}
	session->last_taken = id;
	session->client->began = session->loop->now;
	if (unlikely(session->block_fault))
		gale_http2_turn_away(session, id, NULL, session->block_fault);
	else if (unlikely(session->open >= session->max_streams))
		gale_http2_turn_away(session, id, list, GALE_HTTP2_REFUSED);
	else
		gale_stream_open(session, id, list, session->block_flags & GALE_FLAG_END_STREAM);
}

static noinline void take_later_list(struct gale_http2 *session, const struct gale_list *list)
{
	struct gale_stream *stream = stream_of_frame(session);
	u32 id = session->frames.stream;

	if (!stream) {
		if (id > session->gap_from && id < session->gap_to)
			gale_http2_fail(session, GALE_HTTP2_BAD_STREAM);
		else if (!is_ignored(session, id))
			gale_http2_fail(session, GALE_HTTP2_STREAM_CLOSED);
		gale_http2_spend(session, 1);
	} else if (stream->request_ended) {
		gale_stream_fail(stream, GALE_HTTP2_STREAM_CLOSED);
	} else if (session->block_fault || !(session->block_flags & GALE_FLAG_END_STREAM)) {
		gale_stream_fail(stream, GALE_HTTP2_BAD_FRAME);
	} else {
		gale_stream_take_trailer(stream, list);
	}
}

/* Every block is decoded, wanted or not, because it may change the table. */
static void end_block(struct gale_http2 *session)
{
	struct gale_loop *loop = session->loop;
	struct gale_text block = gathered(session);
	struct gale_list list = { loop->scratch };
	u32 size = sizeof(loop->scratch), id = session->frames.stream;
	int result = gale_hpack_decode(&session->table, &block, &list, &size);
	struct gale_lines buffer = {};

	if (unlikely(result == GALE_PARSE_MORE))
		result = decode_large(session, &block, &list, size, &buffer);
	loop->effort += 1 + (list.length + session->block.length) / SZ_1K;
	/* A few bytes can stand for a large head, but only so often. */
	if (unlikely(list.length > SZ_16K + 4 * session->block.length))
		gale_http2_spend(session, list.length / SZ_16K);
	gale_lines_free(&loop->store, &session->block);
	session->block_began = 0;
	session->in_body = false;
	if (unlikely(result))
		gale_http2_fail(session, result);
	else if (likely(id > session->last_id && id & 1))
		take_head(session, id, &list);
	else
		take_later_list(session, &list);
	if (unlikely(buffer.text))
		gale_lines_free(&loop->store, &buffer);
}

static void take_reset(struct gale_http2 *session)
{
	struct gale_stream *stream = stream_of_frame(session);

	if (stream)
		gale_stream_abandon(stream);
}

static void take_old_priority(struct gale_http2 *session)
{
	u32 id = session->frames.stream;
	struct gale_stream *stream = find(session, id);

	if (session->frames.word != id)
		return;
	if (stream)
		gale_stream_fail(stream, GALE_HTTP2_BAD_FRAME);
	else if (is_idle(session, id))
		gale_http2_fail(session, GALE_HTTP2_BAD_FRAME);
}

static void take_priority(struct gale_http2 *session)
{
	u8 priority = gale_priority_of(gathered(session));
	u32 id = session->frames.word;
	struct gale_stream *stream = find(session, id);

	gale_lines_free(&session->loop->store, &session->block);
	if (stream) {
		stream->priority = priority;
		gale_stream_requeue(stream);
	} else if (!(id & 1)) {
		gale_http2_fail(session, GALE_HTTP2_BAD_STREAM);
	} else if (id > session->last_id) {
		session->early_id = id;
		session->early_priority = priority;
	}
}

static void take_setting(struct gale_http2 *session)
{
	u32 value = session->frames.word;

	if (session->frames.setting == GALE_SETTING_WINDOW) {
		session->next_initial_credit = value;
	} else if (session->frames.setting == GALE_SETTING_TABLE_SIZE) {
		session->shrinks_table |= value < session->table_size;
		session->table_size = value;
	}
}

static void end_settings(struct gale_http2 *session)
{
	struct gale_stream *stream;

	if (session->frames.flags & GALE_FLAG_ACK)
		return;
	gale_http2_send(session, GALE_FRAME_SETTINGS, GALE_FLAG_ACK, 0, NULL, 0);
	if (session->initial_credit == session->next_initial_credit)
		return;
	session->initial_credit = session->next_initial_credit;
	session->loop->effort += session->open / 8;
	list_for_each_entry(stream, &session->streams, listed) {
		if (gale_stream_credit(stream) > GALE_MAX_31)
			gale_http2_fail(session, GALE_HTTP2_FLOW_CONTROL);
		gale_stream_requeue(stream);
	}
}

static void take_ping(struct gale_http2 *session)
{
	const struct gale_frames *frames = &session->frames;

	if (!(frames->flags & GALE_FLAG_ACK))
		gale_http2_send(session, GALE_FRAME_PING, GALE_FLAG_ACK, 0, frames->bytes,
				frames->length);
	else if (session->farewell)
		gale_http2_say_farewell(session);
}

static enum gale_reason check_increment(u32 increment, s64 credit)
{
	if (!increment)
		return GALE_HTTP2_BAD_FRAME;
	return credit + increment > GALE_MAX_31 ? GALE_HTTP2_FLOW_CONTROL : GALE_OK;
}

static void take_credit(struct gale_http2 *session)
{
	u32 increment = session->frames.word;
	struct gale_stream *stream;
	enum gale_reason reason;

	if (increment < SMALL_INCREMENT)
		gale_http2_spend(session, 1);
	if (!session->frames.stream) {
		reason = check_increment(increment, session->credit);
		if (reason)
			gale_http2_fail(session, reason);
		else
			session->credit += increment;
		return;
	}
	stream = stream_of_frame(session);
	if (!stream)
		return;
	reason = check_increment(increment, gale_stream_credit(stream));
	if (reason) {
		gale_stream_fail(stream, reason);
		return;
	}
	stream->credit += increment;
	if (list_empty(&stream->ready))
		gale_stream_requeue(stream);
}

static void begin_frame(struct gale_http2 *session)
{
	const struct gale_frames *frames = &session->frames;

	if (frames->type == GALE_FRAME_HEADERS) {
		session->block_began = session->loop->now;
		session->block_flags = frames->flags;
		session->block_fault = frames->word == frames->stream ? GALE_HTTP2_BAD_FRAME : 0;
	} else if (frames->type == GALE_FRAME_DATA) {
		session->in_body = true;
		begin_data(session);
	} else if (frames->type != GALE_FRAME_WINDOW_UPDATE &&
		   (frames->type != GALE_FRAME_CONTINUATION || frames->left < SZ_1K)) {
		gale_http2_spend(session, 1);
	}
}

static void take_piece(struct gale_http2 *session, struct gale_reader *reader, u32 length)
{
	u8 type = session->frames.type;

	if (type == GALE_FRAME_DATA) {
		take_data(session, reader, length);
	} else if (type == GALE_FRAME_HEADERS || type == GALE_FRAME_CONTINUATION ||
		   type == GALE_FRAME_PRIORITY_UPDATE) {
		session->client->mark = gale_reader_mark(reader);
		gather(session, reader->data, length);
	}
}

static void end_frame(struct gale_http2 *session)
{
	switch (session->frames.type) {
	case GALE_FRAME_HEADERS:
	case GALE_FRAME_CONTINUATION:
		if (session->frames.flags & GALE_FLAG_END_HEADERS)
			end_block(session);
		break;
	case GALE_FRAME_DATA:
		end_data(session);
		break;
	case GALE_FRAME_WINDOW_UPDATE:
		take_credit(session);
		break;
	case GALE_FRAME_RST_STREAM:
		take_reset(session);
		break;
	case GALE_FRAME_SETTINGS:
		end_settings(session);
		break;
	case GALE_FRAME_PING:
		take_ping(session);
		break;
	case GALE_FRAME_PRIORITY:
		take_old_priority(session);
		break;
	case GALE_FRAME_PRIORITY_UPDATE:
		take_priority(session);
		break;
	}
}

/* A call never stops between a frame's last byte and its end, which nothing would wake it for. */
void gale_http2_read(struct gale_http2 *session, struct gale_reader *reader)
{
	struct gale_loop *loop = session->loop;
	int until = loop->effort + EFFORT_PER_READ;

	for (u32 events = 1; !session->fault; events++) {
		u32 length = gale_reader_peek(reader) ? reader->length : 0, used;
		int event = gale_frames_parse(&session->frames, reader->data, length, &used);

		if (event == GALE_FRAMES_BEGIN)
			begin_frame(session);
		else if (event == GALE_FRAMES_PIECE)
			take_piece(session, reader, used);
		else if (event == GALE_FRAMES_END)
			end_frame(session);
		else if (event == GALE_FRAMES_SETTING)
			take_setting(session);
		else if (event != GALE_FRAMES_MORE)
			gale_http2_fail(session, event);
		else if (!length)
			break;
		gale_reader_skip(reader, used);
		loop->effort += !(events % EVENTS_PER_EFFORT);
		if (loop->effort >= until && reader->available)
			break;
	}
}
