// SPDX-License-Identifier: GPL-2.0
/* What follows each event on a link: its timers, its place in the pool, or its end. */
#include "fw/net/budget.h"
#include "fw/upstream/link.h"
#include "tls/tls.h"

#define LONGEST_IDLE (30 * MSEC_PER_SEC)
/* Some servers give each new connection a worker, which then waits for its first request. */
#define LONGEST_UNUSED 100
/* A long poll must not keep other requests from a connection for good. */
#define LONGEST_NEWNESS (5 * MSEC_PER_SEC)

static bool is_starved(const struct gale_link *link)
{
	return link->first->unreturned >= gale_window() && !link->first->cancelled;
}

static bool waits_for_client(const struct gale_link *link)
{
	return is_starved(link) || (!link->first->ended && !link->conn.out.bytes);
}

/* A server that takes long to answer keeps its place, so that conns_n still limits its load. */
static noinline void end_turn(struct gale_link *link)
{
	bool for_client = waits_for_client(link);
	bool streams = link->stage == GALE_RESPONSE_BODY && link->endless && !for_client;

	if (gale_link_loop(link)->now >= link->since + LONGEST_NEWNESS)
		gale_link_end_newness(link);
	else if (link->is_newcomer)
		gale_task_run_by(&link->conn.task, link->since + LONGEST_NEWNESS);
	if (link->depth == 1 && !for_client && !streams)
		return;
	if (link->depth > 1)
		gale_link_rescue_queue(link);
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
			      gale_pressure() ? GALE_LONGEST_TURN :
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
	u64 now = gale_link_loop(link)->now, deadline = idle_deadline(link);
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
	gale_task_run_by(&link->conn.task, min(deadline, now + GALE_LONGEST_TURN));
}

/* No timer blames the server while it is Gale, or the client, that holds things up. */
static enum gale_reason check_link_timeouts(struct gale_link *link)
{
	const struct gale_attempt *attempt = link->first;
	u64 now = gale_link_loop(link)->now, deadline;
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
		if (likely(gale_link_loop(link)->now < link->since + GALE_LONGEST_TURN))
			gale_task_run_by(&link->conn.task, link->since + GALE_LONGEST_TURN);
		else
			end_turn(link);
	}
	if (unlikely(link->conn.unread) && !is_starved(link))
		gale_task_schedule(&link->conn.task);
	if (unlikely(link->role == GALE_ROLE_DETACHED) && waits_for_client(link)) {
		shelve_stalled(link);
		return;
	}
	shelf = gale_link_has_room(link) ? GALE_SHELF_SHARING : GALE_SHELF_NONE;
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

	/* Only a TLS handshake writes so early, and its task draws the conclusions. */
	if (unlikely(link->role == GALE_ROLE_CONNECTING)) {
		if (conn->broken || gale_tls_outcome(conn))
			gale_task_schedule(&conn->task);
		return;
	}
	if (attempt && unlikely(attempt->flags & GALE_ATTEMPT_BODY || link->tunnel) &&
	    conn->written > link->credited) {
		struct gale_message message = { .events = GALE_EVENT_CREDIT,
						.credit = conn->written - link->credited };

		link->credited = conn->written;
		gale_attempt_reply(attempt, &message);
	}
	settle_link(link);
}
