// SPDX-License-Identifier: GPL-2.0
/* Reads a link's responses, and passes each to the attempt whose turn it is. */
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/upstream/health.h"
#include "fw/upstream/link.h"

#define STEPS_PER_RUN 256

DEFINE_PER_CPU(struct gale_latency, gale_response_times);

static u32 room_for(const struct gale_attempt *attempt)
{
	u32 window = gale_window();

	return attempt->cancelled ? window : window - min(window, attempt->unreturned);
}

static void record(struct gale_link *link, const struct gale_attempt *attempt, u16 status)
{
	struct gale_loop *loop = attempt->loop;
	struct gale_server *server = link->server;
	u64 took = loop->now_us - attempt->queued_us, now = loop->now;
	u32 bucket = gale_latency_bucket(took);

	link->pool->responses[min(status / 100U, 5U) - 1]++;
	if (status < 200)
		return;
	gale_latency_record(&link->pool->latency, now, bucket);
	gale_histogram_record(&link->pool->times, took);
	gale_latency_record(per_cpu_ptr(&gale_response_times, loop->cpu), now, bucket);
	if (unlikely(server->is_timed))
		gale_server_note_time(server, took);
	if (unlikely(server->queue.failover_count | READ_ONCE(server->timeouts)))
		gale_health_note(server, status, false, now);
}

/* The margin is for the way there and back, and for a server whose clock ticks in seconds. */
static noinline void note_keep_alive(struct gale_link *link, const struct gale_head *head)
{
	u32 limit = min_t(u32, gale_head_keep_alive_timeout(head), 86400) * MSEC_PER_SEC;

	link->idle_limit = limit - min_t(u32, limit / 4, MSEC_PER_SEC);
}

static noinline enum gale_reason become_tunnel(struct gale_link *link, const struct gale_head *head)
{
	struct gale_attempt *attempt = link->first;

	if (!(attempt->flags & GALE_ATTEMPT_UPGRADE) || !(head->present & BIT(GALE_FIELD_UPGRADE)))
		return GALE_BAD_UPGRADE;
	if (!gale_link_change_role(link, GALE_ROLE_STREAM))
		return GALE_TOO_MANY_STREAMS;
	attempt->ended = false;
	link->credited = attempt->ends_at;
	link->tunnel = link->doomed = link->endless = true;
	link->refuses_body = false;
	link->stage = GALE_RESPONSE_BODY;
	gale_intake_expect(&link->intake, GALE_BODY_UNTIL_CLOSE, 0);
	return GALE_OK;
}

static void note_final_head(struct gale_link *link, const struct gale_head *head)
{
	link->stage = GALE_RESPONSE_BODY;
	link->endless = head->framing >= GALE_BODY_CHUNKED;
	if (unlikely(head->flags & GALE_HEAD_CLOSE || head->framing == GALE_BODY_UNTIL_CLOSE)) {
		link->doomed = true;
		/* Later links stop short of that, and do not send what would have to be sent again. */
		if (link->depth > 1)
			WRITE_ONCE(link->server->requests_per_link, link->served + 1);
	}
	link->refuses_body = head->status >= 300 || link->doomed;
	if (unlikely(head->present & BIT(GALE_FIELD_KEEP_ALIVE)))
		note_keep_alive(link, head);
}

static noinline enum gale_reason malformed(struct gale_link *link, enum gale_reason cause)
{
	if (cause == GALE_NO_MEMORY || cause == GALE_INTERNAL)
		return cause;
	/* What follows a response and is no status line is that response's excess. */
	if (link->served && link->stage == GALE_RESPONSE_HEAD &&
	    (cause == GALE_BAD_STATUS || cause == GALE_BAD_VERSION))
		return GALE_STRAY_BYTES;
	gale_report_response(cause, &link->server->config.at);
	return GALE_BAD_RESPONSE;
}

static __always_inline int end_response(struct gale_link *link, struct gale_message *message)
{
	struct gale_attempt *attempt = link->first;

	message->events |= GALE_EVENT_END;
	if (unlikely(!gale_link_has_sent(link, attempt) || link->tunnel) && !link->refuses_body) {
		link->stage = GALE_RESPONSE_ENDED;
		gale_attempt_reply(attempt, message);
		return GALE_OK;
	}
	gale_link_complete(link, message);
	/* The server has announced the close, so those behind have lost nothing. */
	return link->doomed ? GALE_REQUEUED : GALE_OK;
}

/* These two return GALE_OK to go on, GALE_PARSE_MORE to wait, or why the link must close. */
static int read_head(struct gale_link *link, struct gale_reader *reader)
{
	struct gale_attempt *attempt = link->first;
	struct gale_parcel parcel gale_uninitialized;
	struct gale_message message = { .events = GALE_EVENT_HEAD, .heads = &parcel };
	int result =
		gale_intake_head(&link->intake, reader,
				 attempt->flags & GALE_ATTEMPT_HEAD ? GALE_KIND_RESPONSE_TO_HEAD :
								      GALE_KIND_RESPONSE,
				 attempt->limits, &parcel);
	bool whole = false;

	if (unlikely(result != GALE_OK))
		return result == GALE_PARSE_MORE ? result : malformed(link, result);
	gale_count(GALE_COUNT_SERVER_MESSAGES);
	if (likely(!(attempt->flags & GALE_ATTEMPT_PROBE)))
		record(link, attempt, parcel.head->status);
	if (likely(parcel.head->status >= 200)) {
		note_final_head(link, parcel.head);
		whole = gale_intake_short_body(reader, &parcel);
		if (!whole)
			gale_intake_expect(&link->intake, parcel.head->framing,
					   parcel.head->content_length);
	} else if (parcel.head->status == 101) {
		result = become_tunnel(link, parcel.head);
	}
	attempt->unreturned += parcel.head->length;
	if (unlikely(result || !gale_attempt_pack(attempt, &message.heads)))
		result = result ?: GALE_NO_MEMORY;
	else if (whole)
		result = end_response(link, &message);
	else
		gale_attempt_reply(attempt, &message);
	gale_intake_release(&link->intake, link->conn.task.loop);
	return result;
}

static noinline int read_body(struct gale_link *link, struct gale_reader *reader)
{
	struct gale_loop *loop = link->conn.task.loop;
	struct gale_attempt *attempt = link->first;
	struct gale_parcel trailer gale_uninitialized;
	struct gale_message message = {};
	int result = gale_intake_body(&link->intake, reader, room_for(attempt), attempt->limits,
				      &message.data, &trailer);

	/* Anyone on the way could have sent the FIN. What a tunnel carries has its own framing. */
	if (result == GALE_OK && unlikely(link->intake.remaining) && !link->tunnel &&
	    gale_conn_end_is_doubtful(&link->conn))
		result = GALE_PARSE_MORE;
	attempt->unreturned += message.data.bytes;
	if (unlikely(attempt->cancelled))
		gale_chain_clear(&loop->store, &message.data);
	if (message.data.bytes)
		message.events = GALE_EVENT_DATA;
	if (unlikely(trailer.head)) {
		message.trailer = &trailer;
		if (!gale_attempt_pack(attempt, &message.trailer))
			result = GALE_NO_MEMORY;
	}
	if (result == GALE_OK) {
		result = end_response(link, &message);
		gale_intake_release(&link->intake, loop);
		return result;
	}
	if (message.events)
		gale_attempt_reply(attempt, &message);
	if (result != GALE_PARSE_MORE)
		return malformed(link, result);
	return reader->eof && !reader->available ? GALE_RESPONSE_CUT : GALE_PARSE_MORE;
}

enum gale_reason gale_link_read(struct gale_link *link, struct gale_reader *reader)
{
	struct gale_loop *loop = link->conn.task.loop;
	u32 position = reader->position;
	int result = GALE_OK, steps;

	for (steps = 0; steps < STEPS_PER_RUN && result == GALE_OK; steps++) {
		struct gale_attempt *attempt = link->first;

		if (link->stage == GALE_RESPONSE_BODY)
			result = read_body(link, reader);
		else if (!reader->available)
			break;
		else if (!attempt || link->stage == GALE_RESPONSE_ENDED ||
			 !gale_link_has_left(link, attempt))
			result = GALE_STRAY_BYTES;
		else if (room_for(attempt))
			result = read_head(link, reader);
		else
			break;
	}
	loop->effort += steps / 2;
	if (reader->position != position)
		link->active_at = loop->now;
	/* An end that needs no more bytes would otherwise wait for some. */
	if (unlikely(steps == STEPS_PER_RUN))
		gale_task_schedule(&link->conn.task);
	return result == GALE_PARSE_MORE ? GALE_OK : result;
}
