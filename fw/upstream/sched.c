// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "fw/net/budget.h"
#include "fw/upstream/server.h"

#define PROPOSALS 16
/* A server that returns starts at a tenth of its share, and has all of it after this time. */
#define EASING (10 * MSEC_PER_SEC)

static const struct gale_sched *const schedulers[] = {
	[GALE_SCHED_STATIC] = &gale_sched_static,
	[GALE_SCHED_DYNAMIC] = &gale_sched_dynamic,
	[GALE_SCHED_LEASTCONN] = &gale_sched_leastconn,
	[GALE_SCHED_HASH] = &gale_sched_hash,
};

static bool build_tier(struct gale_plan *plan, const struct gale_group_config *config, bool backup)
{
	struct gale_tier *tier = &plan->tiers[backup];
	u32 index, count = 0;

	for (index = 0; index < plan->count; index++)
		count += config->servers[index].backup == backup;
	if (!count)
		return true;
	tier->servers = gale_alloc(count * (sizeof(*tier->servers) + sizeof(*tier->weights)));
	tier->cursors = alloc_percpu(u32);
	if (!tier->servers || !tier->cursors)
		return false;
	tier->weights = (u16 *)(tier->servers + count);
	for (index = 0; index < plan->count; index++) {
		if (config->servers[index].backup != backup)
			continue;
		tier->weights[tier->count] = config->servers[index].weight;
		tier->servers[tier->count++] = plan->servers[index];
	}
	return plan->sched->build(tier);
}

bool gale_sched_build(struct gale_plan *plan, const struct gale_group_config *config)
{
	plan->sched = schedulers[config->sched];
	return plan->count == 1 ||
	       (build_tier(plan, config, false) && build_tier(plan, config, true));
}

void gale_sched_free(struct gale_plan *plan)
{
	struct gale_tier *tier;

	for (tier = plan->tiers; tier < plan->tiers + GALE_TIER_COUNT; tier++) {
		gale_free(tier->servers);
		gale_free(tier->table);
		free_percpu(tier->cursors);
	}
}

static bool takes_its_share(const struct gale_server *server, u64 now)
{
	u64 returned_at = READ_ONCE(server->returned_at);

	return likely(!returned_at || now >= returned_at + EASING) ||
	       returned_at + get_random_u32() % EASING < now + EASING / 10;
}

static struct gale_server *scan(const struct gale_tier *tier, const struct gale_choice *choice,
				u32 from)
{
	struct gale_server *avoided = NULL;
	u32 count;

	for (count = 0; count < tier->count; count++) {
		struct gale_server *server = tier->servers[(from + count) % tier->count];

		if (READ_ONCE(server->down))
			continue;
		if (server != choice->avoid)
			return server;
		avoided = server;
	}
	return avoided ?: tier->servers[from];
}

/* While all servers look down, each is tried in turn. */
static struct gale_server *guess(const struct gale_plan *plan, const struct gale_choice *choice)
{
	u32 index;

	for (index = 0; choice->avoid && index < plan->count; index++)
		if (plan->servers[index] == choice->avoid)
			return plan->servers[(index + 1) % plan->count];
	return plan->servers[get_random_u32() % plan->count];
}

struct gale_server *gale_sched_choose(const struct gale_plan *plan,
				      const struct gale_choice *choice)
{
	const struct gale_tier *tier = gale_plan_tier(plan);
	const struct gale_sched *sched = plan->sched;
	u32 round, index;

	if (unlikely(!plan->count))
		return NULL;
	if (unlikely(!gale_group_is_up(plan->group)))
		return guess(plan, choice);
	for (round = 0; round < PROPOSALS; round++) {
		struct gale_server *server;

		index = sched->propose(tier, choice, round);
		server = tier->servers[index];
		if (!READ_ONCE(server->down) && server != choice->avoid &&
		    (sched->is_keyed || takes_its_share(server, choice->loop->now)))
			return server;
	}
	return scan(tier, choice, index);
}
