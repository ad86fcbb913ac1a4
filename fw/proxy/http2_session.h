/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An HTTP/2 connection and its streams. The client's loop owns them. Frames, timers and exchanges
 * only change a stream's state and make it due; it is advanced, and freed, with no socket locked.
 */
#ifndef GALE_PROXY_HTTP2_SESSION_H
#define GALE_PROXY_HTTP2_SESSION_H

#include <linux/hashtable.h>

#include "fw/http/frames.h"
#include "fw/http/list_request.h"
#include "fw/proxy/exchange.h"

/* Credit for the connection returns as bytes arrive, so no stream can use it up for the others. */
#define GALE_SESSION_WINDOW SZ_16M
#define GALE_RESETS_KEPT 64
#define GALE_NO_LENGTH U64_MAX

struct gale_stream {
	struct gale_front front;
	struct gale_http2 *session;
	struct gale_exchange *exchange; /* NULL while its head is parked */
	struct hlist_node by_id; /* until the protocol calls it closed */
	struct list_head listed, due, ready, lagging;
	u32 id;
	u32 pinned; /* bytes, as the session has counted them */
	u8 priority;
	bool reset; /* by either side: nothing more passes */
	bool is_told; /* it has failed, and its story has ended */
	u64 since; /* when the client last added to its request, or reset it */

	/* The request. */
	struct gale_lines parked, trailer; /* lists of fields */
	struct gale_chain in;
	u64 length, received;
	u32 window; /* what the client may still send */
	u32 quota; /* the most that window and in may come to */
	bool request_ended;
	bool feeds; /* the exchange waits for more of the body, or for its end */
	bool announces_body, websocket;
	bool waited; /* for Gale or the server, when it was last advanced */

	/* The response. */
	struct gale_chain out;
	struct gale_lines last_block; /* its trailer, encoded */
	s64 credit; /* the client's window, less the initial one of its settings */
	u64 flowed_at;
	u32 sent;
	bool informed; /* a 1xx has gone out */
	bool ending; /* all of it is in out */
	bool response_ended;
};

enum gale_farewell {
	GALE_FAREWELL_NONE,
	GALE_FAREWELL_WARNED, /* a GOAWAY without a last stream has gone, and a PING behind it */
	GALE_FAREWELL_SAID,
};

struct gale_http2 {
	struct gale_client *client;
	struct gale_loop *loop;
	u8 fault; /* why the connection must end now */
	u8 farewell;
	bool polls; /* some exchange must be advanced whenever the task runs */
	bool frees_slot; /* for which a parked stream may wait */
	bool held_back; /* one waits for memory */
	u64 warned_at, shed_at;
	u64 deadline; /* when to advance every stream */

	struct list_head streams, due;
	struct list_head ready; /* those that have data and a window for it, in their turn */
	struct list_head lagging; /* those that wait for the client, for bytes or for a window */
	u32 max_streams;
	u32 open; /* streams that the protocol counts */
	u32 parked, exchanges;
	/* Requests that were cancelled unanswered: a server may be working on them until then. */
	u32 ghosts;
	u64 ghosts_until;
	size_t pinned;

	/* Input. */
	struct gale_frames frames;
	struct gale_stream *receiving; /* the DATA frame's, if it is wanted */
	struct gale_lines block; /* a header block, or a priority, as far as it has come */
	u64 block_began;
	u8 block_flags, block_fault;
	bool in_body; /* the last frame was a part of one */
	bool paused; /* Gale, and not the client, keeps its input from coming */
	u32 last_id, last_taken;
	u32 gap_from, gap_to; /* the last numbers that the client skipped */
	u32 early_id; /* a stream that got its priority before its head */
	u8 early_priority;
	u32 unreturned; /* of the connection's window */
	u32 held; /* bytes of requests that no exchange has taken yet */
	u32 lent; /* to streams' quotas, beyond the default window */
	s32 allowance; /* for frames that move no request forward */
	u64 allowed_at;
	/* Frames may still come for streams that Gale has reset: these, and any up to forgotten. */
	u32 resets[GALE_RESETS_KEPT], reset_count, forgotten;

	/* Output. */
	u32 credit, initial_credit, next_initial_credit;
	u32 table_size;
	bool shrinks_table; /* the next block has to say so */
	u64 flowed_at;

	DECLARE_HASHTABLE(by_id, 5);
	struct gale_hpack table;
};

/* http2.c */
void gale_http2_fail(struct gale_http2 *session, enum gale_reason reason);
/* Ends the connection if the client has used up its allowance. */
void gale_http2_spend(struct gale_http2 *session, u32 frames);
/* The streams that Gale has taken may finish, and it takes no more. */
void gale_http2_say_farewell(struct gale_http2 *session);

/* http2_input.c. Under the socket's lock. */
void gale_http2_read(struct gale_http2 *session, struct gale_reader *reader);

/* http2_request.c. All but the last two may run under a socket's lock. */
void gale_stream_open(struct gale_http2 *session, u32 id, const struct gale_list *list, bool ended);
void gale_stream_take_trailer(struct gale_stream *stream, const struct gale_list *list);
void gale_stream_end_request(struct gale_stream *stream);
/* Opens the client's window again, up to the stream's quota. */
void gale_stream_invite(struct gale_stream *stream);
void gale_stream_forget_request(struct gale_stream *stream);
/* Begins the exchange of a parked head if it may now, or refuses one that has waited too long. */
void gale_stream_unpark(struct gale_stream *stream, const struct gale_config *config);
/* Passes on as much of the body as the exchange takes. */
enum gale_reason gale_stream_feed(struct gale_stream *stream);

/* http2_stream.c. All but the last three may run under a socket's lock. */
/* It begins as parked and due. NULL without memory. */
struct gale_stream *gale_stream_new(struct gale_http2 *session, u32 id);
/* Once both sides have ended it, the stream no longer counts as open. */
void gale_stream_note_end(struct gale_stream *stream);
/* The client has reset it. */
void gale_stream_abandon(struct gale_stream *stream);
/* Counts the reason, and resets the stream. */
void gale_stream_fail(struct gale_stream *stream, enum gale_reason reason);
/* The same for a number that has no stream. */
void gale_http2_refuse(struct gale_http2 *session, u32 id, enum gale_reason reason);
/* For one that lags: 408 if no response has begun, or else a reset. */
void gale_stream_time_out(struct gale_stream *stream, enum gale_reason reason);
void gale_stream_advance(struct gale_stream *stream);
void gale_stream_free(struct gale_stream *stream);

/* http2_story.c */
struct gale_glimpse gale_http2_glimpse(const struct gale_list_request *request);
/* Only the first failure of a stream counts. */
void gale_stream_tell_failure(struct gale_stream *stream, enum gale_reason reason);
/* Refuses and logs a new request. list may be NULL. */
void gale_http2_turn_away(struct gale_http2 *session, u32 id, const struct gale_list *list,
			  enum gale_reason reason);

/* http2_output.c. A frame that finds no memory is a fault of the session. */
void gale_http2_send(struct gale_http2 *session, u8 type, u8 flags, u32 id, const void *payload,
		     u32 length);
void gale_http2_send_word(struct gale_http2 *session, u8 type, u32 id, u32 word);
/* Turns the data of ready streams into frames, until a short burst waits for the socket. */
void gale_http2_pump(struct gale_http2 *session);
/* After a change of its window or priority. */
void gale_stream_requeue(struct gale_stream *stream);
bool gale_stream_send_head(struct gale_front *front, const struct gale_parcel *parcel);
bool gale_stream_send_body(struct gale_front *front, struct gale_message *message);

static inline struct gale_store *gale_stream_store(const struct gale_stream *stream)
{
	return &stream->session->loop->store;
}

static inline void gale_stream_look_by(struct gale_stream *stream, u64 when)
{
	stream->session->deadline = min(stream->session->deadline, when);
}

/* If it has not, the stream is advanced again by then. */
static inline bool gale_stream_has_passed(struct gale_stream *stream, u64 deadline)
{
	if (unlikely(stream->session->loop->now >= deadline))
		return true;
	gale_stream_look_by(stream, deadline);
	return false;
}

static inline void gale_stream_make_due(struct gale_stream *stream)
{
	if (list_empty(&stream->due))
		list_add_tail(&stream->due, &stream->session->due);
}

static inline s64 gale_stream_credit(const struct gale_stream *stream)
{
	return stream->credit + stream->session->initial_credit;
}

/* What both of the client's windows let it send now. */
static inline u32 gale_stream_room(const struct gale_stream *stream)
{
	return clamp_t(s64, gale_stream_credit(stream), 0, stream->session->credit);
}

/* Whatever moves a request forward pays for frames that do not. */
static inline void gale_http2_earn(struct gale_http2 *session, u32 frames)
{
	session->allowance =
		min_t(s32, session->allowance + frames, 1000 + 4 * session->max_streams);
}

#endif
