// SPDX-License-Identifier: GPL-2.0
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/upstream/health.h"
#include "fw/upstream/link.h"
#include "fw/upstream/waiters.h"

void gale_link_end_newness(struct gale_link *link)
{
	if (link->is_newcomer)
		gale_budget_add_newcomers(-1);
	link->is_newcomer = false;
}

static __always_inline void append(struct gale_link *link, struct gale_attempt *attempt,
				   struct gale_chain *data)
{
	struct gale_conn *conn = &link->conn;

	gale_chain_move(&gale_link_loop(link)->store, &conn->out, data);
	attempt->ends_at = conn->written + conn->out.bytes;
	gale_conn_flush(conn);
}

void gale_link_enqueue(struct gale_link *link, struct gale_attempt *attempt)
{
	struct gale_loop *loop = gale_link_loop(link);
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
	shelf = gale_link_has_room(link) ? GALE_SHELF_SHARING : GALE_SHELF_NONE;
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
	    gale_link_loop(link)->now - link->since >= link->server->queue.forward_timeout / 2)
		gale_health_note(link->server, gale_reasons[reason].status, true,
				 gale_link_loop(link)->now);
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
			link->active_at = gale_link_loop(link)->now;
			if (link->conn.unread)
				gale_task_schedule(&link->conn.task);
		}
		attempt->unreturned -= message->credit;
	}
	if (events & (GALE_EVENT_DATA | GALE_EVENT_END)) {
		link->active_at = gale_link_loop(link)->now;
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

	gale_link_end_newness(link);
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
		gale_server_tend(server, gale_link_loop(link)->now);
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
	link->since = link->active_at = gale_link_loop(link)->now;
	if (unlikely(!link->served++))
		gale_link_end_newness(link);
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
			gale_health_note(link->server, status, status == 504,
					 gale_link_loop(link)->now);
	}
	gale_attempt_fail(dequeue(link, &link->first), reason, left ? 0 : GALE_OUTCOME_UNSENT);
}

noinline void gale_link_close(struct gale_link *link, enum gale_reason reason)
{
	struct gale_server *server = link->server;
	struct gale_loop *loop = gale_link_loop(link);
	bool reset = link->first || gale_conn_has_output(&link->conn);

	gale_pool_shelve(link, GALE_SHELF_NONE);
	if (link->first && reason)
		fail_first(link, reason);
	else if (reason == GALE_STRAY_BYTES)
		gale_report(reason, "server", &server->config.at);
	send_back(link, &link->first, is_servers_fault(reason), 0);
	if (link->keeper)
		gale_link_inherit(link->keeper);
	gale_link_end_newness(link);
	gale_intake_release(&link->intake, loop);
	gale_count_add(GALE_COUNT_SERVER_ACTIVE, -1);
	spin_lock(&server->group->lock);
	list_del(&link->member);
	server->counts[link->role]--;
	if (is_servers_fault(reason) && !link->conn.written &&
	    loop->now - link->since < GALE_LONGEST_TURN)
		gale_server_back_off(server, false, loop->now);
	gale_server_tend(server, loop->now);
	spin_unlock(&server->group->lock);
	gale_conn_close(&link->conn, reset);
}

/* The responses to those behind the first attempt are still to come, so the link is spent. */
void gale_link_rescue_queue(struct gale_link *link)
{
	send_back(link, &link->first->next, false,
		  link->server->config.conns_n ? 0 : GALE_OUTCOME_HELD_UP);
	link->last = link->first;
	link->doomed = true;
	if (gale_link_has_sent(link, link->first))
		gale_chain_clear(&gale_link_loop(link)->store, &link->conn.out);
	if (!link->wanted)
		gale_task_schedule(&link->conn.task);
}
