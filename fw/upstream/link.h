/* SPDX-License-Identifier: GPL-2.0 */
/* A link is a connection to a server, with its queue of attempts in the order sent. */
#ifndef GALE_UPSTREAM_LINK_H
#define GALE_UPSTREAM_LINK_H

#include "fw/upstream/pool.h"

/* How long one attempt may hold a pooled connection before it has to share the blame. */
#define GALE_LONGEST_TURN MSEC_PER_SEC

/* How far the response to the first attempt has come. */
enum gale_response_stage {
	GALE_RESPONSE_HEAD,
	GALE_RESPONSE_BODY,
	GALE_RESPONSE_ENDED, /* before its request has */
};

/* Its loop owns all of it but member, and holds a reference to the server. */
struct gale_link {
	struct gale_conn conn;
	struct gale_intake intake;
	struct gale_server *server;
	struct gale_pool *pool;

	struct gale_attempt *first, *last;
	u32 depth;
	u32 wanted; /* attempts in the queue that are not cancelled */
	u32 served;
	u32 idle_limit; /* 0 unless the server has announced one */
	u64 since; /* when the connect, the first attempt's turn or the idleness began */
	u64 active_at; /* when bytes of the first attempt last moved */
	u64 stalled_since;
	u64 tls_id; /* of the server_tls under which it was opened, or 0 */
	u64 credited; /* of conn.written */

	u8 role, shelf, stage;
	bool refuses_body; /* the response says that the rest of the request is unwanted */
	bool endless; /* the response has no length */
	bool tunnel;
	bool doomed; /* it closes after the first attempt */
	bool bound; /* it has carried one client's login, and never returns to the pool */
	bool landed;
	bool is_newcomer; /* to the memory budget */
	struct gale_attempt *keeper; /* the attempt that keeps it while it is bound and idle */

	struct hlist_node idle;
	struct list_head shelved;
	struct list_head member; /* of the server's links, under the group's lock */
};

DECLARE_PER_CPU(struct gale_latency, gale_response_times);

/* link.c: the queue. Only the first three may be called by a consumer's message. */
void gale_link_enqueue(struct gale_link *link, struct gale_attempt *attempt);
struct gale_link *gale_link_inherit(struct gale_attempt *kept);
void gale_link_receive(struct gale_link *link, struct gale_attempt *attempt,
		       struct gale_message *message);
/* Takes the first attempt off the queue, and sends it message with DONE. */
void gale_link_complete(struct gale_link *link, struct gale_message *message);
/* The first attempt fails for reason; those behind it are to be sent again. */
void gale_link_close(struct gale_link *link, enum gale_reason reason);
bool gale_link_change_role(struct gale_link *link, enum gale_role role);
/* Sends back all attempts but the first. */
void gale_link_rescue_queue(struct gale_link *link);
void gale_link_end_newness(struct gale_link *link);

/* link_task.c */
void gale_link_run(struct gale_task *task);
void gale_link_written(struct gale_conn *conn);

/* dial.c. In a worker; it takes a reference and a place among those connecting. */
void gale_link_dial(struct gale_server *server);

/* response.c. Returns why the link must close, if it must. */
enum gale_reason gale_link_read(struct gale_link *link, struct gale_reader *reader);

static inline struct gale_loop *gale_link_loop(const struct gale_link *link)
{
	return link->conn.task.loop;
}

/* Whether a reload has changed server_tls since it was opened. */
static inline bool gale_link_is_outdated(const struct gale_link *link)
{
	return link->tls_id != READ_ONCE(link->server->queue.tls_id);
}

/* Whether another request may go behind those that it has. */
static inline bool gale_link_has_room(const struct gale_link *link)
{
	const struct gale_server *server = link->server;
	u32 lifetime;

	if (likely(link->depth >= server->queue.queue_size))
		return false;
	lifetime = READ_ONCE(server->requests_per_link);
	return link->role == GALE_ROLE_POOLED && !link->doomed && !server->retired &&
	       !gale_link_is_outdated(link) && !(link->last->flags & GALE_ATTEMPT_LAST) &&
	       gale_link_loop(link)->now < link->since + GALE_LONGEST_TURN &&
	       (!lifetime || link->served + link->depth < lifetime);
}

static inline bool gale_link_has_left(const struct gale_link *link,
				      const struct gale_attempt *attempt)
{
	return link->conn.written > attempt->starts_at;
}

static inline bool gale_link_has_sent(const struct gale_link *link,
				      const struct gale_attempt *attempt)
{
	return attempt->ended && link->conn.written >= attempt->ends_at;
}

#endif
