// SPDX-License-Identifier: GPL-2.0
#include "fw/upstream/waiters.h"

#define SERVERS_PER_OFFER 16

static bool goes_alone(const struct gale_attempt *attempt)
{
	return attempt->flags & GALE_ATTEMPT_ALONE;
}

/* A server that is at its limit is no better than any other, unless a hash chose it. */
static bool may_change_server(const struct gale_attempt *attempt)
{
	const struct gale_plan *plan = gale_group_plan_locked(attempt->group);

	return plan->count > 1 && !plan->sched->is_keyed &&
	       !(attempt->flags & (GALE_ATTEMPT_PROBE | GALE_ATTEMPT_PINNED)) &&
	       !gale_server_can_grow(attempt->server) && attempt->server->counts[GALE_ROLE_POOLED];
}

void gale_waiters_init(struct gale_waiters *waiters)
{
	INIT_LIST_HEAD(&waiters->again);
	INIT_LIST_HEAD(&waiters->turns);
}

void gale_waiters_join(struct gale_attempt *attempt)
{
	struct gale_server *server = attempt->server;
	struct gale_group *group = attempt->group;
	struct gale_waiters *waiters = &server->waiters;
	u64 now = attempt->home->now;

	spin_lock(&group->lock);
	if (may_change_server(attempt))
		waiters = &group->waiters;
	else
		gale_server_get(server);
	attempt->waiters = waiters;
	list_add_tail(&attempt->turn,
		      attempt->flags & GALE_ATTEMPT_AGAIN ? &waiters->again : &waiters->turns);
	waiters->alone += goes_alone(attempt);
	WRITE_ONCE(waiters->count, waiters->count + 1);
	/* Pairs with gale_pool_offer(): it sees this waiter, or its connection is seen here. */
	smp_mb();
	if (!gale_server_tend(server, now) && waiters == &group->waiters && waiters->count == 1)
		gale_waiters_offer(group, now);
	spin_unlock(&group->lock);
}

void gale_waiters_leave(struct gale_attempt *attempt)
{
	struct gale_waiters *waiters = attempt->waiters;

	lockdep_assert_held(&attempt->group->lock);
	list_del(&attempt->turn);
	waiters->alone -= goes_alone(attempt);
	WRITE_ONCE(waiters->count, waiters->count - 1);
	attempt->waiters = NULL;
	if (waiters != &attempt->group->waiters)
		gale_server_put(attempt->server);
}

/* When a group loses its last servers, they still take what waits for it. */
static bool has_no_successor(const struct gale_server *server)
{
	const struct gale_plan *plan = gale_group_plan_locked(server->group);

	return plan && !plan->count;
}

static bool serves_group(const struct gale_server *server)
{
	const u32 *up = server->group->up;

	if (!server->listed)
		return has_no_successor(server);
	if (server->down)
		return !up[GALE_TIER_PRIMARY] && !up[GALE_TIER_BACKUP];
	return !server->config.backup || !up[GALE_TIER_PRIMARY];
}

struct gale_attempt *gale_waiters_first(struct gale_server *server)
{
	struct gale_waiters *waiters = &server->waiters;

	if (!waiters->count && serves_group(server))
		waiters = &server->group->waiters;
	if (!list_empty(&waiters->again))
		return list_first_entry(&waiters->again, struct gale_attempt, turn);
	return list_first_entry_or_null(&waiters->turns, struct gale_attempt, turn);
}

u32 gale_waiters_need(struct gale_server *server)
{
	u32 count = server->waiters.count, alone = server->waiters.alone;

	if (serves_group(server)) {
		count += server->group->waiters.count;
		alone += server->group->waiters.alone;
	}
	return alone + DIV_ROUND_UP(count - alone, server->queue.queue_size);
}

void gale_waiters_offer(struct gale_group *group, u64 now)
{
	const struct gale_plan *plan = gale_group_plan_locked(group);
	const struct gale_tier *tier;
	u32 tries;

	if (!group->waiters.count)
		return;
	tier = gale_plan_tier(plan);
	for (tries = min_t(u32, tier->count, SERVERS_PER_OFFER); tries; tries--) {
		struct gale_server *server = tier->servers[group->offers++ % tier->count];

		if (serves_group(server) && gale_server_tend(server, now))
			return;
	}
}
