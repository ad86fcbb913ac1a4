/* SPDX-License-Identifier: GPL-2.0 */
/* A group of servers. It outlives reloads, which give it a new plan, as drains and DNS do. */
#ifndef GALE_UPSTREAM_GROUP_H
#define GALE_UPSTREAM_GROUP_H

#include <linux/refcount.h>
#include <linux/spinlock.h>

#include "fw/config/config.h"
#include "fw/upstream/sched.h"

struct gale_waiters {
	u32 count;
	u32 alone; /* how many of them cannot share a connection */
	struct list_head again; /* these have had a turn, and go first */
	struct list_head turns;
};

enum gale_tier_index {
	GALE_TIER_PRIMARY,
	GALE_TIER_BACKUP,
	GALE_TIER_COUNT,
};

/* Which servers a group has, and how to choose among them. It never changes once in use. */
struct gale_plan {
	struct gale_group *group;
	const struct gale_sched *sched;
	struct gale_tier tiers[GALE_TIER_COUNT];
	/* Until the plan is committed. */
	const struct gale_group_config *config;
	struct gale_lineup *lineup; /* a line for each server that takes requests */
	struct gale_probe **probes; /* one for each line, or NULL where the old one goes on */
	u64 names_version;

	struct gale_plan *next; /* among those that wait to be freed */
	u32 count; /* of the servers that take requests, which may be none */
	u32 total; /* with the drained ones, which stand behind them */
	struct gale_server *servers[]; /* both kinds in the order of their addresses */
};

struct gale_group {
	struct gale_plan __rcu *plan;
	u32 up[GALE_TIER_COUNT]; /* servers; written under the lock */
	struct gale_waiters waiters;

	/* For all that is off the fast path, in the group and in its servers. Softirqs are off. */
	spinlock_t lock ____cacheline_aligned;
	u32 offers;

	/* Generations of the configuration. The last takes the plan along, and one reference. */
	refcount_t users;
	refcount_t references;
	struct hlist_node named; /* while the current configuration has it */
	const void *generation; /* the last one that has it; only compared */
	const struct gale_group_config *config; /* in that one, while it runs */
	u64 names_version; /* of the answers from which the plan was made */
	struct proc_dir_entry *folder;
	char name[];
};

/*
 * A reload prepares a plan for each group, which takes one use of the group, and then commits
 * all of them or none. These sleep, and one task at a time may call them.
 */
struct gale_plan *gale_plan_prepare(const struct gale_group_config *config);
/* Returns the plan that it replaces, which may be freed after a grace period. */
struct gale_plan *gale_plan_commit(struct gale_plan *plan);
void gale_plan_free(struct gale_plan *plan);
/* The configuration no longer has the group. It still serves the exchanges that chose it. */
void gale_group_retire(struct gale_group *group);
/* These sleep, in any task. */
void gale_group_leave(struct gale_group *group);
void gale_group_put(struct gale_group *group);
/* How many groups still exist. Each server, link and probe keeps its group. */
int gale_groups_alive(void);

static inline void gale_group_get(struct gale_group *group)
{
	refcount_inc(&group->references);
}

static inline struct gale_plan *gale_group_plan_locked(struct gale_group *group)
{
	return rcu_dereference_protected(group->plan, lockdep_is_held(&group->lock));
}

static inline bool gale_group_is_up(const struct gale_group *group)
{
	return READ_ONCE(group->up[GALE_TIER_PRIMARY]) || READ_ONCE(group->up[GALE_TIER_BACKUP]);
}

static inline const struct gale_tier *gale_plan_tier(const struct gale_plan *plan)
{
	const struct gale_tier *primary = &plan->tiers[GALE_TIER_PRIMARY];
	const struct gale_tier *backup = &plan->tiers[GALE_TIER_BACKUP];
	const u32 *up = plan->group->up;

	if (!backup->count || !primary->count)
		return primary->count ? primary : backup;
	return READ_ONCE(up[GALE_TIER_PRIMARY]) || !READ_ONCE(up[GALE_TIER_BACKUP]) ? primary :
										      backup;
}

/* In softirq. */
static inline bool gale_group_is_empty(const struct gale_group *group)
{
	return !rcu_dereference_bh(group->plan)->count;
}

/* In softirq. The server lasts until that returns. NULL if the group is empty. */
static inline struct gale_server *gale_group_choose(struct gale_group *group,
						    const struct gale_choice *choice)
{
	const struct gale_plan *plan = rcu_dereference_bh(group->plan);

	return plan->count == 1 ? plan->servers[0] : gale_sched_choose(plan, choice);
}

#endif
