// SPDX-License-Identifier: GPL-2.0
#include "fw/net/budget.h"
#include "fw/upstream/link.h"
#include "fw/upstream/waiters.h"

#define WAITERS_PER_RUN 128
/* Where replies never arrive on a loop's CPU, it gives up attracting connections for a while. */
#define STRAYS_PER_CPU 4
#define ATTRACT_PAUSE (30 * MSEC_PER_SEC)

static struct gale_link *first_idle(const struct gale_pool *pool)
{
	return hlist_entry_safe(pool->idle.first, struct gale_link, idle);
}

static bool has_idle_for(const struct gale_pool *pool, const struct gale_attempt *attempt, u64 now)
{
	return !hlist_empty(&pool->idle) &&
	       (!(attempt->flags & GALE_ATTEMPT_ONCE) || now <= READ_ONCE(pool->fresh_until));
}

static bool can_share(const struct gale_pool *pool, const struct gale_attempt *attempt)
{
	return !list_empty(&pool->sharing) && !(attempt->flags & GALE_ATTEMPT_FIRST);
}

/* The requests of one round share a write. Apart from that, an empty queue is the best. */
static __always_inline struct gale_link *find(struct gale_pool *pool,
					      const struct gale_attempt *attempt, bool may_share)
{
	bool share = can_share(pool, attempt) && may_share;
	struct gale_link *link = list_first_entry(&pool->sharing, struct gale_link, shelved);

	if (share && link->conn.write_queued && !(attempt->flags & GALE_ATTEMPT_LAST))
		return link;
	if (likely(has_idle_for(pool, attempt, pool->task.loop->now)))
		return first_idle(pool);
	if (!share)
		return NULL;
	link = list_last_entry(&pool->sharing, struct gale_link, shelved);
	list_move(&link->shelved, &pool->sharing);
	return link;
}

static bool may_dial(const struct gale_server *server, u32 most_connecting)
{
	return !server->config.conns_n && server->keeps_alive && !server->down &&
	       !server->retired && !server->setbacks && !gale_pressure() &&
	       server->counts[GALE_ROLE_CONNECTING] < most_connecting &&
	       gale_server_can_grow(server);
}

/* Nobody waits for this connection, so it is only a wish. */
static noinline bool grow(struct gale_server *server, u32 most_connecting)
{
	bool grows;

	if (!data_race(may_dial(server, most_connecting)))
		return false;
	spin_lock(&server->group->lock);
	grows = may_dial(server, most_connecting);
	if (grows)
		gale_server_dial(server, 1);
	spin_unlock(&server->group->lock);
	return grows;
}

struct gale_link *gale_pool_take(struct gale_pool *pool, const struct gale_attempt *attempt)
{
	struct gale_link *link;

	if (likely(list_empty(&pool->sharing)))
		return find(pool, attempt, false);
	link = find(pool, attempt, !gale_server_has_waiters(pool->server));
	if (link && link->depth && !link->conn.write_queued)
		grow(pool->server, 1);
	return link;
}

void gale_pool_attract(struct gale_pool *pool)
{
	u64 now = pool->task.loop->now;

	if (now - pool->attracted_at > ATTRACT_PAUSE)
		pool->strays = 0;
	if (pool->strays < STRAYS_PER_CPU * num_online_cpus() &&
	    grow(pool->server, num_online_cpus())) {
		pool->strays++;
		pool->attracted_at = now;
	}
}

static void note_first_idle(struct gale_pool *pool)
{
	struct gale_link *link = first_idle(pool);

	/* Even with a timeout of 0, a new one must do for the request that waits for it. */
	if (link)
		WRITE_ONCE(pool->fresh_until,
			   link->since + pool->server->queue.keepalive_timeout + !link->served);
}

static void note_first_stalled(struct gale_pool *pool)
{
	struct gale_link *link =
		list_first_entry_or_null(&pool->stalled, struct gale_link, shelved);

	WRITE_ONCE(pool->stalled_since, link ? link->stalled_since : GALE_NEVER);
}

void gale_pool_shelve(struct gale_link *link, enum gale_pool_shelf shelf)
{
	struct gale_pool *pool = link->pool;
	enum gale_pool_shelf old = link->shelf;

	if (old == GALE_SHELF_IDLE)
		__hlist_del(&link->idle);
	else if (old != GALE_SHELF_NONE)
		list_del(&link->shelved);
	link->shelf = shelf;
	if (shelf == GALE_SHELF_IDLE)
		hlist_add_head(&link->idle, &pool->idle);
	else if (shelf == GALE_SHELF_SHARING)
		list_add(&link->shelved, &pool->sharing);
	else if (shelf == GALE_SHELF_STALLED)
		list_add_tail(&link->shelved, &pool->stalled);
	if (old == GALE_SHELF_IDLE || shelf == GALE_SHELF_IDLE)
		note_first_idle(pool);
	if (unlikely(old == GALE_SHELF_STALLED || shelf == GALE_SHELF_STALLED))
		note_first_stalled(pool);
}

struct gale_pool *gale_server_find_room(struct gale_server *server,
					const struct gale_attempt *attempt, u64 now)
{
	struct gale_pool *sharing = NULL;
	int cpu;

	for_each_cpu_wrap(cpu, cpu_possible_mask, attempt->home->cpu) {
		struct gale_pool *pool = per_cpu_ptr(server->pools, cpu);

		if (has_idle_for(pool, attempt, now))
			return pool;
		if (!sharing && can_share(pool, attempt))
			sharing = pool;
	}
	return sharing;
}

struct gale_pool *gale_server_find_victim(struct gale_server *server, bool or_stalled)
{
	struct gale_pool *longest = NULL;
	u64 since = GALE_NEVER;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct gale_pool *pool = per_cpu_ptr(server->pools, cpu);
		u64 stalled_since = READ_ONCE(pool->stalled_since);

		if (!hlist_empty(&pool->idle))
			return pool;
		if (or_stalled && stalled_since < since) {
			since = stalled_since;
			longest = pool;
		}
	}
	return longest;
}

static void claim(struct gale_pool *pool, struct gale_attempt *attempt)
{
	gale_waiters_leave(attempt);
	attempt->loop = pool->task.loop;
	attempt->server = pool->server;
}

noinline void gale_pool_serve(struct gale_pool *pool)
{
	struct gale_server *server = pool->server;
	struct gale_attempt *attempt, *refused = NULL;
	u64 now = pool->task.loop->now;
	enum gale_reason reason;
	int count;

	spin_lock(&server->group->lock);
	/* With no better server left, those sent away would only come back. */
	if (server->refusing == GALE_REQUEUED && !gale_group_is_up(server->group))
		server->refusing = GALE_OK;
	reason = server->refusing;
	for (count = 0; count < WAITERS_PER_RUN && (attempt = gale_waiters_first(server));
	     count++) {
		struct gale_link *link = reason ? NULL : find(pool, attempt, true);

		if (!link && !reason)
			break;
		claim(pool, attempt);
		if (link) {
			gale_link_enqueue(link, attempt);
		} else {
			attempt->next = refused;
			refused = attempt;
		}
	}
	gale_server_tend(server, now);
	spin_unlock(&server->group->lock);
	while ((attempt = refused)) {
		refused = attempt->next;
		gale_attempt_fail(attempt, reason, GALE_OUTCOME_UNSENT);
	}
}

/* The idle connection is too old for the first waiter, or else it would have been given it. */
static void close_victim(struct gale_pool *pool, bool or_stalled)
{
	if (!hlist_empty(&pool->idle))
		gale_link_close(first_idle(pool), GALE_OK);
	else if (or_stalled && !list_empty(&pool->stalled))
		gale_link_close(list_first_entry(&pool->stalled, struct gale_link, shelved),
				GALE_CLIENT_STALLED);
}

static void pool_run(struct gale_task *task)
{
	struct gale_pool *pool = container_of(task, struct gale_pool, task);
	struct gale_server *server = pool->server;
	struct gale_group *group = server->group;
	bool needed, or_stalled;

	gale_pool_serve(pool);
	spin_lock(&group->lock);
	needed = pool->make_room && !gale_server_can_grow(server) &&
		 gale_waiters_need(server) > server->counts[GALE_ROLE_CONNECTING];
	or_stalled = gale_server_lacks_pooled(server);
	spin_unlock(&group->lock);
	if (needed)
		close_victim(pool, or_stalled);
	spin_lock(&group->lock);
	if (pool->make_room)
		server->making_room = pool->make_room = false;
	pool->kicked = false;
	if (!gale_server_tend(server, task->loop->now))
		gale_waiters_offer(group, task->loop->now);
	spin_unlock(&group->lock);
	gale_server_put(server);
}

void gale_pool_kick(struct gale_pool *pool)
{
	lockdep_assert_held(&pool->server->group->lock);
	if (pool->kicked)
		return;
	pool->kicked = true;
	gale_server_get(pool->server);
	gale_task_wake(&pool->task);
}

void gale_pool_init(struct gale_pool *pool, struct gale_server *server, struct gale_loop *loop)
{
	pool->server = server;
	pool->stalled_since = GALE_NEVER;
	INIT_LIST_HEAD(&pool->sharing);
	INIT_LIST_HEAD(&pool->stalled);
	gale_task_init(&pool->task, loop, pool_run);
}
