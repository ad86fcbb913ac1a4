// SPDX-License-Identifier: GPL-2.0
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/upstream/health.h"
#include "fw/upstream/link.h"
#include "fw/upstream/waiters.h"

/* How long one attempt may hold a pooled connection before it has to share the blame. */
#define LONGEST_TURN MSEC_PER_SEC
#define LONGEST_IDLE (30 * MSEC_PER_SEC)
/* Some servers give each new connection a worker, which then waits for its first request. */
#define LONGEST_UNUSED 100
/* A long poll must not keep other requests from a connection for good. */
#define LONGEST_NEWNESS (5 * MSEC_PER_SEC)

static struct gale_loop *loop_of(const struct gale_link *link)
{
	return link->conn.task.loop;
}

static void end_newness(struct gale_link *link)
{
	if (link->is_newcomer)
		gale_budget_add_newcomers(-1);
	link->is_newcomer = false;
}

static bool is_starved(const struct gale_link *link)
{
	return link->first->unreturned >= gale_window() && !link->first->cancelled;
}

static bool waits_for_client(const struct gale_link *link)
{
	return is_starved(link) || (!link->first->ended && !link->conn.out.bytes);
}

static __always_inline bool has_room(const struct gale_link *link)
{
	const struct gale_server *server = link->server;
	u32 lifetime;

	if (likely(link->depth >= server->queue.queue_size))
		return false;
	lifetime = READ_ONCE(server->requests_per_link);
	return link->role == GALE_ROLE_POOLED && !link->doomed && !server->retired &&
	       !gale_link_is_outdated(link) && !(link->last->flags & GALE_ATTEMPT_LAST) &&
	       loop_of(link)->now < link->since + LONGEST_TURN &&
	       (!lifetime || link->served + link->depth < lifetime);
}

static __always_inline void append(struct gale_link *link, struct gale_attempt *attempt,
				   struct gale_chain *data)
{
	struct gale_conn *conn = &link->conn;

	gale_chain_move(&loop_of(link)->store, &conn->out, data);
	attempt->ends_at = conn->written + conn->out.bytes;
	gale_conn_flush(conn);
}

void gale_link_enqueue(struct gale_link *link, struct gale_attempt *attempt)
{
	struct gale_loop *loop = loop_of(link);
	struct gale_server *server = link->server;
	enum gale_pool_shelf shelf;

	attempt->link = link;
	attempt->server = server;
	attempt->next = NULL;
	attempt->queued_us = loop->now_us;
	attempt->destination.address = server->config.at.address;
	smp_store_release(&attempt->destination.port, server->config.at.port);
	attempt->starts_at = link->conn.written + link->conn.out.bytes;
	if (link->first) {
		link->last->next = attempt;
	} else {
		link->first = attempt;
		link->since = link->active_at = loop->now;
		link->credited = attempt->starts_at;
		link->conn.expect_silence = true;
	}
	link->last = attempt;
	WRITE_ONCE(link->depth, link->depth + 1);
	link->wanted++;
	if (unlikely(attempt->flags & GALE_ATTEMPT_BOUND))
		link->bound = true;
	if (unlikely(server->counts_load)) {
		attempt->counted = true;
		atomic_inc(&server->load);
	}
	append(link, attempt, &attempt->request);
	gale_count(GALE_COUNT_SERVER_FORWARDED);
	shelf = has_room(link) ? GALE_SHELF_SHARING : GALE_SHELF_NONE;
	if (shelf != link->shelf)
		gale_pool_shelve(link, shelf);
}

struct gale_link *gale_link_inherit(struct gale_attempt *kept)
{
	struct gale_link *link = kept->link;

	if (link) {
		kept->link = NULL;
		link->keeper = NULL;
	}
	return link;
}

static void cancel_queued(struct gale_link *link, struct gale_attempt *attempt,
			  enum gale_reason reason)
{
	attempt->cancelled = true;
	link->wanted--;
	if (reason == GALE_FORWARD_TIMEOUT && attempt == link->first &&
	    loop_of(link)->now - link->since >= link->server->queue.forward_timeout / 2)
		gale_health_note(link->server, gale_reasons[reason].status, true,
				 loop_of(link)->now);
	gale_task_schedule(&link->conn.task);
}

void gale_link_receive(struct gale_link *link, struct gale_attempt *attempt,
		       struct gale_message *message)
{
	u32 events = message->events;

	if (unlikely(attempt == link->keeper)) {
		if (events & GALE_EVENT_RELEASE) {
			gale_link_inherit(attempt);
			gale_task_schedule(&link->conn.task);
		}
		return;
	}
	if (events & GALE_EVENT_CREDIT) {
		if (attempt->unreturned >= GALE_SMALLEST_WINDOW) {
			link->active_at = loop_of(link)->now;
			if (link->conn.unread)
				gale_task_schedule(&link->conn.task);
		}
		attempt->unreturned -= message->credit;
	}
	if (events & (GALE_EVENT_DATA | GALE_EVENT_END)) {
		link->active_at = loop_of(link)->now;
		attempt->ended = events & GALE_EVENT_END;
		append(link, attempt, &message->data);
	}
	if (unlikely(events & GALE_EVENT_CANCEL))
		cancel_queued(link, attempt, message->reason);
}

static __always_inline struct gale_attempt *dequeue(struct gale_link *link,
						    struct gale_attempt **from)
{
	struct gale_attempt *attempt = *from;

	*from = attempt->next;
	WRITE_ONCE(link->depth, link->depth - 1);
	link->wanted -= !attempt->cancelled;
	if (unlikely(attempt->counted))
		atomic_dec(&link->server->load);
	attempt->link = NULL;
	return attempt;
}

noinline bool gale_link_change_role(struct gale_link *link, enum gale_role role)
{
	struct gale_server *server = link->server;
	bool allowed = true;

	end_newness(link);
	gale_pool_shelve(link, GALE_SHELF_NONE);
	spin_lock(&server->group->lock);
	server->counts[link->role]--;
	if (role == GALE_ROLE_STREAM)
		allowed = server->counts[role] < server->queue.max_streams;
	else if (role == GALE_ROLE_POOLED)
		allowed = gale_server_can_grow(server);
	if (allowed)
		link->role = role;
	server->counts[link->role]++;
	if (role != GALE_ROLE_POOLED)
		gale_server_tend(server, loop_of(link)->now);
	spin_unlock(&server->group->lock);
	return allowed;
}

void gale_link_complete(struct gale_link *link, struct gale_message *message)
{
	struct gale_attempt *attempt = link->first;
	struct gale_server *server = link->server;
	u32 lifetime = READ_ONCE(server->requests_per_link);

	if (unlikely(!gale_link_has_sent(link, attempt)))
		link->doomed = true;
	dequeue(link, &link->first);
	link->stage = GALE_RESPONSE_HEAD;
	link->since = link->active_at = loop_of(link)->now;
	if (unlikely(!link->served++))
		end_newness(link);
	if (unlikely(lifetime) && link->served >= lifetime && !link->doomed)
		WRITE_ONCE(server->requests_per_link, 0);
	if (unlikely(link->bound) && !link->doomed) {
		link->keeper = attempt;
		attempt->link = link;
		attempt->outcome = GALE_OUTCOME_KEPT;
	}
	message->events |= GALE_EVENT_DONE;
	gale_attempt_reply(attempt, message);
}

static bool is_servers_fault(enum gale_reason reason)
{
	return reason == GALE_SERVER_CLOSED || reason == GALE_RESPONSE_CUT ||
	       reason == GALE_STRAY_BYTES;
}

/* Any request that had left may be the one that broke the server, so each uses up a retry. */
static void send_back(struct gale_link *link, struct gale_attempt **from, bool suspect, u8 outcome)
{
	while (*from) {
		struct gale_attempt *attempt = dequeue(link, from);
		bool left = gale_link_has_left(link, attempt);

		if (!attempt->cancelled && !(left && suspect))
			gale_count_failure(GALE_REQUEUED);
		gale_attempt_fail(attempt, left && suspect ? GALE_SERVER_CLOSED : GALE_REQUEUED,
				  left ? outcome : outcome | GALE_OUTCOME_UNSENT);
	}
}

static void fail_first(struct gale_link *link, enum gale_reason reason)
{
	struct gale_attempt *attempt = link->first;
	bool left = gale_link_has_left(link, attempt);
	u16 status = gale_reasons[reason].status;

	/* A server that hangs up on every new connection must use up the retries all the same. */
	if (!left && link->served && is_servers_fault(reason))
		return;
	if (link->stage != GALE_RESPONSE_ENDED && !attempt->cancelled) {
		if (reason != GALE_BAD_RESPONSE)
			gale_report(reason, "server", &link->server->config.at);
		/* That a kept-alive connection closes says nothing about the server's health. */
		if ((status == 502 || status == 504) &&
		    (reason != GALE_SERVER_CLOSED || !link->served))
			gale_health_note(link->server, status, status == 504, loop_of(link)->now);
	}
	gale_attempt_fail(dequeue(link, &link->first), reason, left ? 0 : GALE_OUTCOME_UNSENT);
}

noinline void gale_link_close(struct gale_link *link, enum gale_reason reason)
{
	struct gale_server *server = link->server;
	struct gale_loop *loop = loop_of(link);
	bool reset = link->first || gale_conn_has_output(&link->conn);

	gale_pool_shelve(link, GALE_SHELF_NONE);
	if (link->first && reason)
		fail_first(link, reason);
	else if (reason == GALE_STRAY_BYTES)
		gale_report(reason, "server", &server->config.at);
	send_back(link, &link->first, is_servers_fault(reason), 0);
	if (link->keeper)
		gale_link_inherit(link->keeper);
	end_newness(link);
	gale_intake_release(&link->intake, loop);
	gale_count_add(GALE_COUNT_SERVER_ACTIVE, -1);
	spin_lock(&server->group->lock);
	list_del(&link->member);
	server->counts[link->role]--;
	if (is_servers_fault(reason) && !link->conn.written &&
	    loop->now - link->since < LONGEST_TURN)
		gale_server_back_off(server, false, loop->now);
	gale_server_tend(server, loop->now);
	spin_unlock(&server->group->lock);
	gale_conn_close(&link->conn, reset);
}

/* The responses to those behind the first attempt are still to come, so the link is spent. */
static void rescue_queue(struct gale_link *link)
{
	send_back(link, &link->first->next, false,
		  link->server->config.conns_n ? 0 : GALE_OUTCOME_HELD_UP);
	link->last = link->first;
	link->doomed = true;
	if (gale_link_has_sent(link, link->first))
		gale_chain_clear(&loop_of(link)->store, &link->conn.out);
	if (!link->wanted)
		gale_task_schedule(&link->conn.task);
}

/* A server that takes long to answer keeps its place, so that conns_n still limits its load. */
static noinline void end_turn(struct gale_link *link)
{
	bool for_client = waits_for_client(link);
	bool streams = link->stage == GALE_RESPONSE_BODY && link->endless && !for_client;

	if (loop_of(link)->now >= link->since + LONGEST_NEWNESS)
		end_newness(link);
	else if (link->is_newcomer)
		gale_task_run_by(&link->conn.task, link->since + LONGEST_NEWNESS);
	if (link->depth == 1 && !for_client && !streams)
		return;
	if (link->depth > 1)
		rescue_queue(link);
	if (!streams || !gale_link_change_role(link, GALE_ROLE_STREAM))
		gale_link_change_role(link, GALE_ROLE_DETACHED);
}

static noinline void shelve_stalled(struct gale_link *link)
{
	if (link->shelf == GALE_SHELF_STALLED && link->stalled_since == link->active_at)
		return;
	link->stalled_since = link->active_at;
	gale_pool_shelve(link, GALE_SHELF_STALLED);
	gale_pool_offer(link->pool);
}

static bool is_surplus(struct gale_link *link)
{
	const struct gale_server *server = link->server;
	u32 pooled = READ_ONCE(server->counts[GALE_ROLE_POOLED]);

	return pooled > (server->config.conns_n ?: server->config.max_conns);
}

static u64 idle_deadline(const struct gale_link *link)
{
	u32 limit = link->idle_limit ?: U32_MAX;

	if (!link->server->config.conns_n && !link->bound)
		limit = min_t(u32, limit,
			      !link->served   ? LONGEST_UNUSED :
			      gale_pressure() ? LONGEST_TURN :
						LONGEST_IDLE);
	return link->since + limit;
}

/* For a group that sends PROXY headers. */
static noinline bool has_served_its_turn(const struct gale_link *link)
{
	const struct gale_server *server = link->server;

	/* It began without a header, before a reload. */
	if (!link->bound)
		return link->served;
	/* Its client would stay with a server that no scheduler chooses any more. */
	return link->keeper && !(link->keeper->flags & GALE_ATTEMPT_LOGIN) &&
	       (READ_ONCE(server->down) ||
		(server->config.backup && READ_ONCE(server->group->up[GALE_TIER_PRIMARY])));
}

static void settle_idle(struct gale_link *link)
{
	u64 now = loop_of(link)->now, deadline = idle_deadline(link);
	bool closes = link->doomed || now >= deadline || link->server->retired ||
		      gale_link_is_outdated(link);

	if (unlikely(link->server->queue.proxy_protocol) && has_served_its_turn(link))
		closes = true;
	if (unlikely(link->bound) && link->keeper && !closes) {
		if (link->role == GALE_ROLE_POOLED)
			gale_link_change_role(link, GALE_ROLE_DETACHED);
		shelve_stalled(link);
	} else if (unlikely(closes || link->bound) ||
		   (unlikely(link->role != GALE_ROLE_POOLED) &&
		    !gale_link_change_role(link, GALE_ROLE_POOLED)) ||
		   (unlikely(link->shelf == GALE_SHELF_IDLE) && is_surplus(link))) {
		gale_link_close(link, GALE_OK);
		return;
	} else if (link->shelf != GALE_SHELF_IDLE) {
		if (unlikely(!link->server->keeps_alive))
			WRITE_ONCE(link->server->keeps_alive, true);
		gale_pool_shelve(link, GALE_SHELF_IDLE);
		gale_pool_offer(link->pool);
	}
	gale_task_run_by(&link->conn.task, min(deadline, now + LONGEST_TURN));
}

/* No timer blames the server while it is Gale, or the client, that holds things up. */
static enum gale_reason check_link_timeouts(struct gale_link *link)
{
	const struct gale_attempt *attempt = link->first;
	u64 now = loop_of(link)->now, deadline;
	enum gale_reason reason;

	if (is_starved(link))
		return GALE_OK;
	deadline = max(link->active_at, link->conn.progress);
	if (gale_conn_is_sending(&link->conn) &&
	    (attempt->flags & GALE_ATTEMPT_BODY || link->tunnel)) {
		deadline += attempt->send_timeout;
		reason = GALE_SERVER_SEND_TIMEOUT;
	} else if (link->stage == GALE_RESPONSE_BODY && attempt->ended && !link->tunnel) {
		deadline += attempt->read_timeout;
		reason = GALE_READ_TIMEOUT;
	} else {
		return GALE_OK;
	}
	gale_task_run_by(&link->conn.task, deadline);
	return now >= deadline && gale_conn_stands_still(&link->conn) ? reason : GALE_OK;
}

static void settle_busy(struct gale_link *link)
{
	enum gale_reason reason = check_link_timeouts(link);
	enum gale_pool_shelf shelf;

	if (unlikely(reason)) {
		gale_link_close(link, reason);
		return;
	}
	if (likely(link->role == GALE_ROLE_POOLED)) {
		if (likely(loop_of(link)->now < link->since + LONGEST_TURN))
			gale_task_run_by(&link->conn.task, link->since + LONGEST_TURN);
		else
			end_turn(link);
	}
	if (unlikely(link->conn.unread) && !is_starved(link))
		gale_task_schedule(&link->conn.task);
	if (unlikely(link->role == GALE_ROLE_DETACHED) && waits_for_client(link)) {
		shelve_stalled(link);
		return;
	}
	shelf = has_room(link) ? GALE_SHELF_SHARING : GALE_SHELF_NONE;
	if (likely(shelf == link->shelf))
		return;
	gale_pool_shelve(link, shelf);
	if (shelf == GALE_SHELF_SHARING)
		gale_pool_offer(link->pool);
}

/* An upload may go on behind its response, and so may one direction of a tunnel. */
static noinline void finish_request(struct gale_link *link)
{
	struct gale_conn *conn = &link->conn;

	if (!gale_link_has_sent(link, link->first))
		return;
	if (link->tunnel)
		gale_conn_shutdown(conn);
	if (link->stage == GALE_RESPONSE_ENDED && (!link->tunnel || (conn->shut && !conn->unacked)))
		gale_link_complete(link, &(struct gale_message){});
}

static bool has_ended(const struct gale_link *link)
{
	const struct gale_conn *conn = &link->conn;

	if (likely(!conn->broken && !conn->eof) || conn->unread)
		return false;
	/* Only a read can tell that a FIN is the end of a body. */
	if (conn->eof && link->first && link->stage == GALE_RESPONSE_BODY && link->endless)
		return false;
	return conn->broken || !link->tunnel;
}

static void settle_link(struct gale_link *link)
{
	if (link->first && unlikely(link->tunnel || link->stage == GALE_RESPONSE_ENDED))
		finish_request(link);
	if (unlikely(has_ended(link)))
		gale_link_close(link, link->stage == GALE_RESPONSE_BODY ? GALE_RESPONSE_CUT :
									  GALE_SERVER_CLOSED);
	else if (!link->first)
		settle_idle(link);
	else if (unlikely(!link->wanted))
		gale_link_close(link, GALE_OK);
	else
		settle_busy(link);
}

static enum gale_ack link_ack(const struct gale_link *link)
{
	if (link->stage != GALE_RESPONSE_HEAD || link->intake.gather)
		return GALE_ACK_PROMPTLY;
	return link->first ? GALE_ACK_PER_READ : GALE_ACK_WITH_REPLY;
}

gale_flat void gale_link_run(struct gale_task *task)
{
	struct gale_link *link = container_of(task, struct gale_link, conn.task);
	struct gale_reader reader gale_uninitialized;
	enum gale_reason reason;

	if (!gale_reader_open(&reader, &link->conn))
		return;
	reason = gale_link_read(link, &reader);
	gale_reader_close(&reader, link_ack(link));
	if (likely(!reason))
		settle_link(link);
	else
		gale_link_close(link, reason == GALE_REQUEUED ? GALE_OK : reason);
}

gale_flat void gale_link_written(struct gale_conn *conn)
{
	struct gale_link *link = container_of(conn, struct gale_link, conn);
	struct gale_attempt *attempt = link->first;

	if (attempt && unlikely(attempt->flags & GALE_ATTEMPT_BODY || link->tunnel) &&
	    conn->written > link->credited) {
		struct gale_message message = { .events = GALE_EVENT_CREDIT,
						.credit = conn->written - link->credited };

		link->credited = conn->written;
		gale_attempt_reply(attempt, &message);
	}
	settle_link(link);
}
