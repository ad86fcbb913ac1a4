/* SPDX-License-Identifier: GPL-2.0 */
/* A server, and the number of connections that Gale holds to it. It outlives reloads. */
#ifndef GALE_UPSTREAM_SERVER_H
#define GALE_UPSTREAM_SERVER_H

#include "fw/upstream/attempt.h"
#include "fw/upstream/group.h"
#include "lib/resolution.h"

/* What a connection counts against. */
enum gale_role {
	GALE_ROLE_CONNECTING, /* conns_n and max_conns */
	GALE_ROLE_POOLED, /* the same */
	GALE_ROLE_DETACHED, /* max_conns: it serves one slow exchange, or one client */
	GALE_ROLE_STREAM, /* max_streams */
	GALE_ROLE_COUNT,
};

struct gale_failure_window {
	u64 since;
	u32 count;
};

struct gale_server {
	/* Written under the group's lock, and read by every loop without it. */
	struct gale_pool __percpu *pools;
	struct gale_group *group;
	struct gale_server_config config; /* without its pointers */
	struct gale_queue_config queue;
	u32 id; /* from its address, so the same on every node */
	u8 down; /* a bit for each enum gale_down that holds */
	bool listed; /* its group's plan gives it requests */
	bool retired; /* it is removed or drained, and serves only what is already on its way */
	bool keeps_alive; /* a connection has outlived a response */
	bool counts_load, is_timed; /* what its scheduler needs */
	u32 timeouts; /* in a row */
	u32 requests_per_link; /* after how many it last closed a pipeline; 0 if it never has */
	u64 returned_at;
	struct gale_waiters waiters;

	/* Under the group's lock. */
	u32 counts[GALE_ROLE_COUNT] ____cacheline_aligned;
	u32 to_dial;
	u32 setbacks; /* failed connects in a row */
	u64 dial_at;
	u64 silent_since; /* the first connect timeout since one succeeded; or 0 */
	bool dial_waits; /* for dial_at even if requests are waiting */
	bool making_room;
	bool reached; /* a connect has succeeded */
	u8 refusing; /* the reason with which to send its waiters away */
	u32 passes, misses; /* of active checks, in a row */
	u64 suspended_until;
	struct gale_failure_window failures[GALE_MAX_FAILOVERS];
	struct gale_probe *probe;
	struct list_head links;

	/* Plans, links, dials, kicked pools, probes, and attempts on their way to it. */
	refcount_t references;
	atomic_t load;
	u32 response_time; /* a moving average, in microseconds */

	struct timer_list timer;
	struct work_struct dialer, undertaker;
	char name[GALE_ENDPOINT_TEXT];
	char dns_name[GALE_DNS_NAME_TEXT]; /* or empty; under the group's lock */

	/* Under the control lock. */
	struct proc_dir_entry *file;
	bool drained; /* by the operator */
	bool planned; /* in its group's plan, drained or not */
};

struct gale_server *gale_server_new(struct gale_group *group,
				    const struct gale_server_config *config);
void gale_server_put(struct gale_server *server);

static inline void gale_server_get(struct gale_server *server)
{
	refcount_inc(&server->references);
}

static inline bool gale_server_has_waiters(const struct gale_server *server)
{
	return READ_ONCE(server->waiters.count) | READ_ONCE(server->group->waiters.count);
}

static inline u32 gale_server_connections(const struct gale_server *server)
{
	return READ_ONCE(server->counts[GALE_ROLE_POOLED]) +
	       READ_ONCE(server->counts[GALE_ROLE_DETACHED]) +
	       READ_ONCE(server->counts[GALE_ROLE_STREAM]);
}

/* The rest needs the group's lock. */
void gale_server_set_line(struct gale_server *server, const struct gale_server_config *line);
bool gale_server_can_grow(const struct gale_server *server);
/* Whether conns_n would let a new connection take the place of a detached one. */
bool gale_server_lacks_pooled(const struct gale_server *server);
void gale_server_dial(struct gale_server *server, u32 count);
/*
 * Does what the server's state calls for: has a loop serve or refuse its waiters, dials, or
 * makes room. Returns whether help is on its way to the waiters.
 */
bool gale_server_tend(struct gale_server *server, u64 now);
void gale_server_back_off(struct gale_server *server, bool even_for_waiters, u64 now);
void gale_server_wake_links(struct gale_server *server);

#endif
