// SPDX-License-Identifier: GPL-2.0
/* How a stream's head becomes an exchange, and how its body gets there. */
#include <linux/random.h>

#include "fw/net/budget.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/http2_session.h"
#include "fw/observe/log.h"

/* Beyond the default window: at an upload's start, as its server keeps up, and for all streams. */
#define FIRST_LOAN SZ_1M
#define LARGEST_QUOTA (3 * SZ_1M)
#define MOST_LENT (5 * SZ_1M)
/* How long a head that names no length waits to see whether a body follows. */
#define BODY_DOUBT 250

static struct gale_list list_of(const struct gale_lines *lines)
{
	return (struct gale_list){ lines->text, lines->length };
}

static enum gale_reason keep_list(struct gale_stream *stream, struct gale_lines *lines,
				  const struct gale_list *list)
{
	if (!gale_lines_reserve(gale_stream_store(stream), lines, list->length))
		return GALE_NO_MEMORY;
	memcpy(lines->text, list->records, list->length);
	lines->length = list->length;
	stream->session->held += list->length;
	return GALE_OK;
}

static void forget_list(struct gale_stream *stream, struct gale_lines *lines)
{
	stream->session->held -= lines->length;
	if (lines->text)
		gale_lines_free(gale_stream_store(stream), lines);
}

static void set_quota(struct gale_stream *stream, u32 wanted)
{
	struct gale_http2 *session = stream->session;
	u32 most = min_t(u32, stream->quota + MOST_LENT - session->lent, LARGEST_QUOTA);

	if (gale_window() < GALE_LARGEST_WINDOW)
		most = GALE_DEFAULT_WINDOW;
	wanted = min(wanted, most);
	session->lent += wanted - stream->quota;
	stream->quota = wanted;
}

static bool has_wrong_length(const struct gale_stream *stream)
{
	if (stream->length == GALE_NO_LENGTH)
		return false;
	return stream->request_ended ? stream->received != stream->length :
				       stream->received > stream->length;
}

void gale_stream_end_request(struct gale_stream *stream)
{
	stream->request_ended = true;
	if (has_wrong_length(stream))
		gale_stream_fail(stream, GALE_HTTP2_BODY_LENGTH);
	else
		gale_stream_note_end(stream);
}

void gale_stream_take_trailer(struct gale_stream *stream, const struct gale_list *list)
{
	enum gale_reason reason =
		stream->websocket ? GALE_HTTP2_BAD_FRAME : gale_list_check_trailer(list);

	if (!reason && list->length)
		reason = keep_list(stream, &stream->trailer, list);
	if (reason)
		gale_stream_fail(stream, reason);
	else
		gale_stream_end_request(stream);
}

static int parse(struct gale_loop *loop, enum gale_head_kind kind, const struct gale_config *config,
		 const u8 *text, u32 length)
{
	int result;

	gale_parser_init(&loop->parser, kind, loop->fields, config->max_fields,
			 config->max_head_size);
	loop->parser.alphabets = config->protection.alphabets;
	result = gale_parse(&loop->parser, text, length);
	/* The list was checked so that this cannot happen. */
	if (WARN_ON_ONCE(result == GALE_PARSE_MORE ||
			 (!result && loop->parser.head.length != length)))
		return GALE_INTERNAL;
	return result;
}

/* parcel is NULL for a request that only gets an error. */
static enum gale_reason open_exchange(struct gale_stream *stream, const struct gale_parcel *parcel)
{
	struct gale_http2 *session = stream->session;

	stream->exchange = gale_exchange_open(session->client, gale_generation_now(), parcel);
	if (unlikely(!stream->exchange))
		return GALE_NO_MEMORY;
	stream->exchange->front = &stream->front;
	/* The newest request goes first, so that it need not wait for a flood that came before it. */
	if (unlikely(gale_window() == GALE_SMALLEST_WINDOW) && parcel)
		stream->exchange->flags |= GALE_ATTEMPT_AGAIN;
	session->parked--;
	session->exchanges++;
	return GALE_OK;
}

/* A malformed request resets its stream. One that Gale only declines gets a response. */
static noinline void decline(struct gale_stream *stream, enum gale_reason reason,
			     const struct gale_list_request *request)
{
	struct gale_client *client = stream->session->client;
	struct gale_glimpse glimpse = gale_http2_glimpse(request);

	if (gale_reasons[reason].status == 400 || open_exchange(stream, NULL)) {
		gale_story_of_refusal(client, &glimpse, reason, 0);
		stream->is_told = true;
		gale_stream_fail(stream, reason);
		return;
	}
	gale_story_begin_refused(&stream->exchange->story, client, &glimpse);
	stream->exchange->wants_head = gale_text_is(request->method, "head");
	gale_exchange_give_up(stream->exchange, reason);
}

static enum gale_reason take_head(struct gale_stream *stream, struct gale_parcel *parcel,
				  const u8 *text, u32 length)
{
	struct gale_head *head = parcel->head;
	enum gale_reason reason = parse(stream->session->loop, GALE_KIND_REQUEST,
					gale_generation_now()->config, text, length);

	if (unlikely(reason))
		return reason;
	gale_count(GALE_COUNT_CLIENT_MESSAGES);
	head->flags |= GALE_HEAD_HTTP_2;
	if (head->framing != GALE_BODY_CHUNKED && !stream->websocket)
		stream->length = head->content_length;
	if (unlikely(has_wrong_length(stream)))
		return GALE_HTTP2_BODY_LENGTH;
	stream->feeds = head->framing;
	if (unlikely(stream->feeds))
		set_quota(stream, GALE_DEFAULT_WINDOW + min_t(u64, stream->length, FIRST_LOAN));
	return open_exchange(stream, parcel);
}

/* The list may lie in the loop's scratch space, which the exchange will use. */
static void begin(struct gale_stream *stream, const struct gale_list_request *request, u32 size)
{
	struct gale_loop *loop = stream->session->loop;
	struct gale_store *store = &loop->store;
	struct gale_parcel parcel = { .head = &loop->parser.head };
	bool ended = stream->request_ended && !stream->received && !stream->trailer.length;
	enum gale_reason reason = GALE_NO_MEMORY;
	struct gale_lines buffer = {};
	u8 nonce[16] gale_uninitialized, *text;
	u32 length;

	size += GALE_LIST_GROWTH;
	if (unlikely(stream->websocket))
		get_random_bytes(nonce, sizeof(nonce));
	if (likely(size <= PAGE_SIZE) && gale_store_reserve(store, size)) {
		text = store->at;
		length = gale_list_write_request(text, request, ended, nonce);
		store->at += length;
		parcel.page = store->page;
		gale_page_get(store, parcel.page);
		reason = take_head(stream, &parcel, text, length);
		gale_page_put(store, parcel.page);
	} else if (gale_lines_reserve(store, &buffer, size)) {
		length = gale_list_write_request(buffer.text, request, ended, nonce);
		reason = take_head(stream, &parcel, buffer.text, length);
		gale_lines_free(store, &buffer);
	}
	if (unlikely(reason))
		decline(stream, reason, request);
}

static bool has_slot(struct gale_http2 *session)
{
	if (unlikely(session->ghosts) && session->loop->now >= session->ghosts_until)
		session->ghosts = 0;
	return session->exchanges + session->ghosts < session->max_streams;
}

static bool may_have_no_body(const struct gale_stream *stream)
{
	return !stream->request_ended && !stream->received && !stream->announces_body;
}

void gale_stream_open(struct gale_http2 *session, u32 id, const struct gale_list *list, bool ended)
{
	struct gale_stream *stream = gale_stream_new(session, id);
	struct gale_list_request request gale_uninitialized;
	enum gale_reason reason;

	if (unlikely(!stream)) {
		gale_http2_turn_away(session, id, list, GALE_NO_MEMORY);
		return;
	}
	reason = gale_list_read_request(&request, list);
	stream->request_ended = ended;
	stream->priority = id == session->early_id ? session->early_priority : request.priority;
	stream->websocket = request.protocol.at;
	stream->announces_body = request.announces_body || stream->websocket;
	if (likely(!reason && has_slot(session) && !may_have_no_body(stream) &&
		   gale_pressure() < GALE_PRESSURE_TIGHT)) {
		begin(stream, &request, list->length);
		return;
	}
	reason = reason ?: keep_list(stream, &stream->parked, list);
	if (reason)
		decline(stream, reason, &request);
}

/* With half of its slots lost to cancelled requests, a client is better off on a new connection. */
static void await_slot(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;

	if (2 * session->ghosts >= session->max_streams)
		gale_http2_say_farewell(session);
	else if (!gale_stream_has_passed(stream, stream->since + config->header_timeout)) {
		if (session->ghosts)
			gale_stream_look_by(stream, session->ghosts_until);
		return;
	}
	gale_stream_fail(stream, GALE_HTTP2_REFUSED);
}

void gale_stream_unpark(struct gale_stream *stream, const struct gale_config *config)
{
	struct gale_http2 *session = stream->session;
	struct gale_client *client = session->client;
	struct gale_list list = list_of(&stream->parked);
	struct gale_list_request request;

	if (may_have_no_body(stream) && !gale_stream_has_passed(stream, stream->since + BODY_DOUBT))
		return;
	if (!has_slot(session)) {
		await_slot(stream, config);
		return;
	}
	if (!gale_client_is_held_back(client)) {
		client->admitted = false;
		gale_list_read_request(&request, &list);
		begin(stream, &request, list.length);
	} else if (gale_stream_has_passed(stream, stream->since + GALE_LONGEST_HOLD_BACK)) {
		gale_list_read_request(&request, &list);
		decline(stream, GALE_MEMORY_LIMIT, &request);
	} else {
		session->polls = session->held_back = true;
		return;
	}
	forget_list(stream, &stream->parked);
}

static noinline enum gale_reason write_with_trailer(struct gale_stream *stream,
						    struct gale_chain *data)
{
	struct gale_loop *loop = stream->session->loop;
	struct gale_list list = list_of(&stream->trailer);
	struct gale_lines text = {};
	enum gale_reason reason = GALE_NO_MEMORY;

	if (gale_lines_reserve(&loop->store, &text, list.length + GALE_LIST_GROWTH))
		reason =
			parse(loop, GALE_KIND_REQUEST_TRAILER, stream->exchange->generation->config,
			      text.text, gale_list_write_trailer(text.text, &list));
	if (!reason && !gale_exchange_write(stream->exchange, data, true, &loop->parser.head))
		reason = GALE_NO_MEMORY;
	gale_lines_free(&loop->store, &text);
	forget_list(stream, &stream->trailer);
	return reason;
}

/* The last byte waits for the stream's end, so no server sees a whole request that is too long. */
enum gale_reason gale_stream_feed(struct gale_stream *stream)
{
	struct gale_store *store = gale_stream_store(stream);
	bool withholds = stream->received == stream->length && !stream->request_ended;
	u32 length = min(stream->in.bytes - withholds, gale_exchange_room(stream->exchange));
	bool ends = stream->request_ended && length == stream->in.bytes;
	enum gale_reason reason = GALE_OK;
	struct gale_chain data = {};

	if (!length && !ends)
		return GALE_OK;
	if (!gale_chain_take(store, &data, &stream->in, length))
		return GALE_NO_MEMORY;
	stream->session->held -= length;
	stream->feeds = !ends;
	if (ends && stream->trailer.length)
		reason = write_with_trailer(stream, &data);
	else if (!gale_exchange_write(stream->exchange, &data, ends, NULL))
		reason = GALE_NO_MEMORY;
	gale_chain_clear(store, &data);
	/* While the server keeps up, the window grows as fast as TCP's does at its start. */
	set_quota(stream, stream->quota + (stream->in.bytes < stream->quota / 2 ? length : 0));
	return reason;
}

void gale_stream_invite(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;
	u32 outstanding = stream->window + stream->in.bytes;

	if (outstanding <= stream->quota - stream->quota / 8 &&
	    stream->received != stream->length) {
		gale_http2_send_word(session, GALE_FRAME_WINDOW_UPDATE, stream->id,
				     stream->quota - outstanding);
		stream->window += stream->quota - outstanding;
	}
}

void gale_stream_forget_request(struct gale_stream *stream)
{
	struct gale_http2 *session = stream->session;

	if (session->receiving == stream)
		session->receiving = NULL;
	session->held -= stream->in.bytes;
	session->lent -= stream->quota - GALE_DEFAULT_WINDOW;
	stream->quota = GALE_DEFAULT_WINDOW;
	gale_chain_clear(gale_stream_store(stream), &stream->in);
	forget_list(stream, &stream->parked);
	forget_list(stream, &stream->trailer);
}
