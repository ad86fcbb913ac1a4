/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is told of a request when it ends: to its vhost's tally, the log and the tracepoints. Every
 * request ends here, whichever version it has and whoever answers it.
 */
#ifndef GALE_PROXY_STORY_H
#define GALE_PROXY_STORY_H

#include "fw/http/head_syntax.h"
#include "fw/log/tap.h"
#include "fw/proxy/client.h"
#include "fw/proxy/trace.h"

struct gale_exchange;

struct gale_story {
	u64 began; /* microseconds; 0 if it has ended, or if the exchange is the cache's */
	u64 sent;
	struct gale_log_entry *entry; /* or NULL, also for want of memory */
	u32 entry_size; /* as it was asked for; 0 if nobody reads the log */
	u16 status;
	u8 reason; /* where it is not the exchange's own failure */
};

/*
 * As much as is known of a request. It must have no padding: where that follows a long array of
 * structures, GCC 12 with -ftrivial-auto-var-init clears bytes of the array in its place.
 */
struct gale_glimpse {
	struct gale_text texts[GALE_TEXT_VHOST];
	u64 version; /* enum gale_version */
};

void gale_story_log_head(struct gale_story *story, struct gale_client *client,
			 const struct gale_config *config, const struct gale_head *head);

static inline void gale_story_begin(struct gale_story *story, struct gale_client *client,
				    const struct gale_config *config, const struct gale_head *head)
{
	story->began = gale_client_loop(client)->now_us;
	if (gale_log_is_on())
		gale_story_log_head(story, client, config, head);
}

/* For a request that is refused before it has a head. */
void gale_story_begin_refused(struct gale_story *story, struct gale_client *client,
			      const struct gale_glimpse *glimpse);
/* The whole story of one that does not even get an exchange. */
void gale_story_of_refusal(struct gale_client *client, const struct gale_glimpse *glimpse,
			   enum gale_reason reason, u16 status);
/* From the bytes of an HTTP/1 head, however malformed. */
struct gale_glimpse gale_glimpse_of(struct gale_text bytes);

/* Makes a random id for $request_id, which the entry then has too. */
void gale_story_identify(struct gale_story *story, u8 id[GALE_REQUEST_ID_BYTES]);
void gale_story_log_attempt(struct gale_log_entry *entry, const struct gale_exchange *asker,
			    const struct gale_message *message);

/* Notes where the asker's attempt has gone. message is what has just come from there, or NULL. */
static inline void gale_story_note_attempt(struct gale_story *story,
					   const struct gale_exchange *asker,
					   const struct gale_message *message)
{
	if (story->entry)
		gale_story_log_attempt(story->entry, asker, message);
}

/* A front end that sends another status than the head's has set that by now. */
static inline void gale_story_note_head(struct gale_story *story, const struct gale_loop *loop,
					u16 status)
{
	story->status = story->status ?: status;
	if (story->entry)
		story->entry->head_time = loop->now_us - story->began;
}

/* A tunnel's length says nothing about speed, and so stays out of the histogram. */
static __always_inline void gale_story_count(const struct gale_story *story,
					     const struct gale_tally *tally,
					     const struct gale_loop *loop)
{
	struct gale_tally_counts *counts = this_cpu_ptr(tally->counts);
	u32 status = story->status;

	counts->requests[min(status / 100, 5U)]++;
	counts->sent += story->sent;
	if (likely(status >= 200))
		gale_histogram_record(&counts->durations, loop->now_us - story->began);
}

/* To the log and the tracepoint. */
void gale_story_tell(struct gale_exchange *exchange);

#endif
