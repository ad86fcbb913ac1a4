// SPDX-License-Identifier: GPL-2.0
/* The frames that go to an HTTP/2 client, and the order in which streams get to send. */
#include "fw/http/list_response.h"
#include "fw/observe/log.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/http2_session.h"

/* Data is framed only while less than this waits for the socket, so that priorities hold. */
#define BURST SZ_32K
/* A window that opens by fewer bytes is no progress for the timeouts. */
#define PROGRESS SZ_1K
/* For Via, and for a table size update. */
#define SPARE_ROOM 96

static __always_inline void write_header(struct gale_pen *pen, u32 length, u8 type, u8 flags,
					 u32 id)
{
	u8 header[GALE_FRAME_HEADER] gale_uninitialized;

	gale_put_frame_header(header, length, type, flags, id);
	gale_pen_write(pen, header, sizeof(header));
}

static bool close_pen(struct gale_http2 *session, struct gale_pen *pen)
{
	gale_conn_flush(&session->client->conn);
	return gale_pen_close(pen, &session->client->conn.out);
}

void gale_http2_send(struct gale_http2 *session, u8 type, u8 flags, u32 id, const void *payload,
		     u32 length)
{
	struct gale_pen pen gale_uninitialized;

	gale_pen_open(&pen, &session->loop->store);
	write_header(&pen, length, type, flags, id);
	if (length)
		gale_pen_write(&pen, payload, length);
	if (!close_pen(session, &pen))
		gale_http2_fail(session, GALE_NO_MEMORY);
}

void gale_http2_send_word(struct gale_http2 *session, u8 type, u32 id, u32 word)
{
	u8 payload[4];

	gale_put_32(payload, word);
	gale_http2_send(session, type, 0, id, payload, sizeof(payload));
}

/* The block begins at its second byte. The first is for a table size update, if one is owed. */
static void write_block(struct gale_pen *pen, const struct gale_stream *stream, u8 *block,
			const u8 *end, u8 flags)
{
	const u8 *at = block + !stream->session->shrinks_table;
	u8 type = GALE_FRAME_HEADERS;

	*block = GALE_HPACK_NO_TABLE;
	while (unlikely(end - at > GALE_MAX_FRAME)) {
		write_header(pen, GALE_MAX_FRAME, type, flags, stream->id);
		gale_pen_write(pen, at, GALE_MAX_FRAME);
		at += GALE_MAX_FRAME;
		type = GALE_FRAME_CONTINUATION;
		flags = 0;
	}
	write_header(pen, end - at, type, flags | GALE_FLAG_END_HEADERS, stream->id);
	gale_pen_write(pen, at, end - at);
}

static void end_response(struct gale_stream *stream)
{
	stream->response_ended = true;
	gale_http2_earn(stream->session, 2);
	gale_stream_note_end(stream);
}

static void note_sent(struct gale_stream *stream, u32 length)
{
	struct gale_http2 *session = stream->session;

	if (stream->sent % PROGRESS + length >= PROGRESS)
		stream->flowed_at = session->flowed_at = session->loop->now;
	stream->sent += length;
	stream->credit -= length;
	session->credit -= length;
}

/* The end needs no window, and so does not wait for a turn. */
static noinline void send_end(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;
	struct gale_lines *block = &stream->last_block;
	struct gale_pen pen;

	gale_pen_open(&pen, &session->loop->store);
	if (block->length)
		write_block(&pen, stream, block->text, block->text + block->length,
			    GALE_FLAG_END_STREAM);
	else
		write_header(&pen, 0, GALE_FRAME_DATA, GALE_FLAG_END_STREAM, stream->id);
	if (!close_pen(session, &pen)) {
		gale_stream_fail(stream, GALE_NO_MEMORY);
		return;
	}
	session->shrinks_table &= !block->length;
	end_response(stream);
}

static bool goes_before(const struct gale_stream *stream, const struct gale_stream *other)
{
	if (stream->priority != other->priority)
		return stream->priority < other->priority;
	return !(stream->priority & GALE_INCREMENTAL) && stream->id < other->id;
}

void gale_stream_requeue(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;
	struct gale_stream *other;
	u32 passed = 0;

	list_del_init(&stream->ready);
	if (!stream->out.bytes || gale_stream_credit(stream) <= 0)
		return;
	list_for_each_entry_reverse(other, &session->ready, ready) {
		if (!goes_before(stream, other))
			break;
		passed++;
	}
	list_add(&stream->ready, &other->ready);
	session->loop->effort += passed / 128;
}

static void send_data(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;
	u32 length = min3(stream->out.bytes, gale_stream_room(stream), GALE_MAX_FRAME);
	bool drains = length == stream->out.bytes;
	bool ends = drains && stream->ending && !stream->last_block.length;
	struct gale_pen pen gale_uninitialized;

	gale_pen_open(&pen, &session->loop->store);
	write_header(&pen, length, GALE_FRAME_DATA, ends ? GALE_FLAG_END_STREAM : 0, stream->id);
	gale_pen_quote_chain(&pen, &stream->out, length);
	if (!close_pen(session, &pen)) {
		gale_stream_fail(stream, GALE_NO_MEMORY);
		return;
	}
	gale_chain_drop(&session->loop->store, &stream->out, length);
	note_sent(stream, length);
	gale_http2_earn(session, 2);
	gale_stream_make_due(stream);
	if (stream->priority & GALE_INCREMENTAL || drains || gale_stream_credit(stream) <= 0)
		gale_stream_requeue(stream);
	if (ends)
		end_response(stream);
	else if (drains && stream->ending)
		send_end(stream);
}

void gale_http2_pump(struct gale_http2 *session)
{
	const struct gale_conn *conn = &session->client->conn;

	while (!list_empty(&session->ready) && session->credit && conn->out.bytes < BURST &&
	       !conn->blocked && !session->fault)
		send_data(list_first_entry(&session->ready, struct gale_stream, ready));
}

static void queue_data(struct gale_stream *stream, struct gale_chain *data)
{
	struct gale_http2 *session = stream->session;
	bool was_empty = !stream->out.bytes;

	gale_chain_move(&session->loop->store, &stream->out, data);
	if (!was_empty)
		return;
	stream->flowed_at = session->loop->now;
	gale_stream_requeue(stream);
}

/* To the client, any 2xx says that its WebSocket is open. */
static noinline u32 status_of_handshake(struct gale_stream *stream, u32 status)
{
	if (status == 101) {
		stream->feeds = true;
		stream->since = stream->session->loop->now;
		gale_count(GALE_COUNT_TUNNELS);
		return 200;
	}
	if (status / 100 != 2)
		return status;
	gale_report(GALE_HTTP2_NO_SWITCH, "client", &stream->session->client->peer);
	stream->exchange->story.reason = GALE_HTTP2_NO_SWITCH;
	return stream->exchange->story.status = gale_reasons[GALE_HTTP2_NO_SWITCH].status;
}

static u8 *encode_head(u8 *to, struct gale_stream *stream, const struct gale_head *head, bool final)
{
	const struct gale_exchange *exchange = stream->exchange;

	to = gale_encode_head(to, head,
			      unlikely(stream->websocket) ?
				      status_of_handshake(stream, head->status) :
				      head->status);
	if (likely(exchange->adds_via))
		to = gale_encode_via(to, head, &exchange->generation->encoded_via);
	if (exchange->added.length && final)
		to = gale_encode_lines(to, exchange->added.text, exchange->added.length);
	return to;
}

/* A short body goes with its head, ahead of any queue, if the windows let it. */
static bool send_head(struct gale_stream *stream, const struct gale_parcel *parcel, u8 *block)
{
	struct gale_http2 *session = stream->session;
	const struct gale_head *head = parcel->head;
	bool final = head->status >= 200 || head->status == 101;
	bool bare = head->status >= 200 && !parcel->body_length &&
		    (!head->framing || stream->exchange->wants_head);
	u32 length = parcel->body_length;
	bool along = length && length <= gale_stream_room(stream);
	struct gale_pen pen gale_uninitialized;
	struct gale_chain body = {};

	gale_pen_open(&pen, &session->loop->store);
	write_block(&pen, stream, block, encode_head(block + 1, stream, head, final),
		    bare ? GALE_FLAG_END_STREAM : 0);
	if (along) {
		write_header(&pen, length, GALE_FRAME_DATA, GALE_FLAG_END_STREAM, stream->id);
		gale_pen_write(&pen, head->data + head->length, length);
	}
	if (!close_pen(session, &pen))
		return false;
	session->shrinks_table = false;
	stream->informed = !final;
	if (along)
		note_sent(stream, length);
	if (along || bare) {
		end_response(stream);
	} else if (unlikely(length)) {
		gale_pen_open(&pen, &session->loop->store);
		gale_pen_write(&pen, head->data + head->length, length);
		if (gale_pen_close(&pen, &body))
			queue_data(stream, &body);
		else
			gale_stream_fail(stream, GALE_NO_MEMORY);
	}
	return true;
}

bool gale_stream_send_head(struct gale_front *front, const struct gale_parcel *parcel)
{
	struct gale_stream *stream = container_of(front, struct gale_stream, front);
	struct gale_loop *loop = stream->session->loop;
	size_t room = gale_encoded_room(parcel->head) + SPARE_ROOM +
		      GALE_ENCODED_LINES_ROOM(stream->exchange->added.length);
	struct gale_lines buffer = {};
	bool sent;

	if (unlikely(stream->reset))
		return true;
	if (likely(room <= sizeof(loop->scratch)))
		return send_head(stream, parcel, loop->scratch);
	sent = gale_lines_reserve(&loop->store, &buffer, room) &&
	       send_head(stream, parcel, buffer.text);
	gale_lines_free(&loop->store, &buffer);
	return sent;
}

static noinline bool keep_trailer(struct gale_stream *stream, const struct gale_head *trailer)
{
	struct gale_lines *block = &stream->last_block;
	u8 *end;

	if (!gale_lines_reserve(&stream->session->loop->store, block, gale_encoded_room(trailer)))
		return false;
	end = gale_encode_trailer(block->text + 1, trailer);
	if (end > block->text + 1)
		block->length = end - block->text;
	return true;
}

bool gale_stream_send_body(struct gale_front *front, struct gale_message *message)
{
	struct gale_stream *stream = container_of(front, struct gale_stream, front);

	if (stream->response_ended || unlikely(stream->reset))
		return true;
	if (unlikely(message->trailer) && !keep_trailer(stream, message->trailer->head))
		return false;
	stream->ending = message->events & GALE_EVENT_END;
	queue_data(stream, &message->data);
	if (!stream->out.bytes && stream->ending)
		send_end(stream);
	else
		gale_http2_pump(stream->session);
	return true;
}
