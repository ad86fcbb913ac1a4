/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One request and its response, over as many attempts as that takes. The client's loop owns it.
 * Messages from an attempt only change its state and wake the client, which then advances it.
 */
#ifndef GALE_PROXY_EXCHANGE_H
#define GALE_PROXY_EXCHANGE_H

#include "fw/guard/cookie.h"
#include "fw/proxy/cache_use.h"
#include "fw/proxy/client.h"
#include "fw/proxy/story.h"
#include "fw/upstream/attempt.h"

/* Header lines, each with its CRLF. */
struct gale_lines {
	u8 *text;
	u32 length, size;
};

/* What protection still has to do for an exchange, or has done. */
enum gale_watch {
	GALE_WATCH_BODY = BIT(0),
	GALE_WATCH_STATUS = BIT(1),
	GALE_WATCH_COOKIE = BIT(2), /* the response sets it */
	GALE_WATCH_PINS = BIT(3),
	GALE_WATCH_NEW_PIN = BIT(4), /* the client has not been told of it, so it binds nobody */
	GALE_WATCH_SILENCED = BIT(5), /* it is done, and its front end resets in place of a reply */
};

/* Each member is set only where a bit of the watch needs it. */
struct gale_watched {
	struct gale_address client;
	u64 body_left;
	struct gale_session session;
	bool https;
};

/* Where a response goes, if not to the HTTP/1 connection of the exchange's client. */
struct gale_front {
	/* Both fail for want of memory. They only queue, and may not close the exchange. */
	bool (*send_head)(struct gale_front *front, const struct gale_parcel *parcel);
	bool (*send_body)(struct gale_front *front, struct gale_message *message);
	/* Has the front end advance the exchange, later in this round. */
	void (*wake)(struct gale_front *front);
};

struct gale_exchange {
	/* What the front end reads. */
	bool expecting; /* the client may be waiting for a 100 */
	bool responding; /* the final head has been passed on */
	bool response_ended;
	bool done; /* nothing more comes. Unless it is responding, even its reply found no memory */
	bool adds_via;
	bool polls; /* it may be due an advance whenever its client's task runs */
	u8 failure;
	u8 watch;
	u16 answer; /* the status of Gale's own reply, if that is what the request gets */
	struct gale_lines added; /* to the final head */
	u64 deadline; /* when to advance it at the latest */
	struct gale_generation *generation;

	struct gale_client *client;
	struct gale_front *front; /* NULL unless a front end has set it */
	const struct gale_site *site;
	bool wants_head;
	const char *answer_type; /* of the answer's body, which is in request; or NULL */

	/* All of the request so far, as it goes to a server, for as long as it is whole. */
	struct gale_chain request;
	bool whole;
	bool chunked, request_ended, idempotent, credited;
	u8 outcome; /* of the last attempt */
	u16 flags; /* for the next */
	u32 most_kept;
	u32 unreturned; /* bytes of the request for which no credit has come */
	u32 owed; /* bytes of the response for which no credit has gone */

	struct gale_consumer consumer;
	const struct gale_queue_config *queue; /* of the last attempt's group */
	struct gale_choice choice;
	u32 retries, refusals;
	u64 waits_since, sent_at;
	struct gale_watched watched;

	struct gale_cache_use cache;
	struct gale_scrape *scrape; /* or NULL */
	struct gale_story story;
};

/*
 * These may run under the client socket's lock. parcel is NULL for a request that is refused
 * before it has a head; its story is then the caller's to begin. Its fields' ids may be changed.
 * Returns NULL without memory.
 */
struct gale_exchange *gale_exchange_open(struct gale_client *client,
					 struct gale_generation *generation,
					 const struct gale_parcel *parcel);
/* How much more of the request's body it takes now. */
u32 gale_exchange_room(const struct gale_exchange *exchange);
/* Takes data. trailer may be NULL. Fails for want of memory. */
bool gale_exchange_write(struct gale_exchange *exchange, struct gale_chain *data, bool end,
			 struct gale_head *trailer);
/* The next advance sends the reason's reply, unless a response has begun. */
void gale_exchange_fail(struct gale_exchange *exchange, enum gale_reason reason);
/* The same, for a failure that nobody has reported yet. */
void gale_exchange_give_up(struct gale_exchange *exchange, enum gale_reason reason);
/* Cancels what is under way. */
void gale_exchange_close(struct gale_exchange *exchange);

/* Starts an attempt or answers where that is due, and checks the timeouts. It may parse. */
void gale_exchange_advance(struct gale_exchange *exchange);
/* The client's socket has taken all of the response so far but backlog bytes. */
void gale_exchange_taken(struct gale_exchange *exchange, u32 backlog);
/* Passes heads, data and the end of a response to the front end. Fails for want of memory. */
bool gale_exchange_respond(struct gale_exchange *exchange, struct gale_message *message);

/* Whether a server may have the request, and has yet to answer it. */
bool gale_exchange_is_at_server(struct gale_exchange *exchange);

static inline struct gale_loop *gale_exchange_loop(const struct gale_exchange *exchange)
{
	return exchange->choice.loop;
}

static __always_inline void gale_story_end(struct gale_exchange *exchange)
{
	const struct gale_story *story = &exchange->story;

	if (unlikely(!story->began))
		return;
	gale_story_count(story, exchange->generation->tallies[exchange->site->vhost_number],
			 gale_exchange_loop(exchange));
	if (story->entry_size || trace_gale_end_enabled())
		gale_story_tell(exchange);
}

static inline struct gale_head_limits gale_limits_of(const struct gale_config *config)
{
	return (struct gale_head_limits){ config->max_head_size, config->max_fields };
}

static inline struct gale_head_limits gale_request_limits_of(const struct gale_config *config)
{
	return (struct gale_head_limits){ config->max_head_size, config->max_fields,
					  config->protection.alphabets };
}

#endif
