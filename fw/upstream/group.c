// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/hashtable.h>
#include <linux/sort.h>
#include <linux/stringhash.h>

#include "fw/net/budget.h"
#include "fw/upstream/probe.h"
#include "fw/upstream/waiters.h"

static DEFINE_HASHTABLE(groups, 10);
static atomic_t alive;

static u32 hash_of(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

static struct gale_group *use_group(const char *name)
{
	struct gale_group *group;

	hash_for_each_possible(groups, group, named, hash_of(name)) {
		if (!strcmp(group->name, name)) {
			refcount_inc(&group->users);
			return group;
		}
	}
	group = gale_alloc(sizeof(*group) + strlen(name) + 1);
	if (!group)
		return NULL;
	memcpy(group->name, name, strlen(name));
	spin_lock_init(&group->lock);
	gale_waiters_init(&group->waiters);
	refcount_set(&group->users, 1);
	refcount_set(&group->references, 1);
	atomic_inc(&alive);
	return group;
}

void gale_group_put(struct gale_group *group)
{
	if (!refcount_dec_and_test(&group->references))
		return;
	gale_free(group);
	atomic_dec(&alive);
}

void gale_group_leave(struct gale_group *group)
{
	struct gale_plan *plan;

	if (!refcount_dec_and_test(&group->users))
		return;
	spin_lock_bh(&group->lock);
	plan = rcu_replace_pointer(group->plan, NULL, true);
	spin_unlock_bh(&group->lock);
	gale_plan_free(plan);
	gale_group_put(group);
}

int gale_groups_alive(void)
{
	return atomic_read(&alive);
}

static int compare_to_server(const void *at, const void *element)
{
	const struct gale_server *const *server = element;

	return memcmp(at, &(*server)->config.at, sizeof(struct gale_endpoint));
}

static int compare_servers(const void *left, const void *right)
{
	const struct gale_server *const *server = left;

	return compare_to_server(&(*server)->config.at, right);
}

static struct gale_server *find_server(const struct gale_plan *plan, const struct gale_endpoint *at)
{
	struct gale_server **found =
		plan ? bsearch(at, plan->servers, plan->count, sizeof(*found), compare_to_server) :
		       NULL;

	return found ? *found : NULL;
}

static bool add_servers(struct gale_plan *plan, const struct gale_group_config *config)
{
	const struct gale_plan *old = rcu_dereference_protected(plan->group->plan, true);

	for (; plan->count < config->server_count; plan->count++) {
		const struct gale_server_config *line = &config->servers[plan->count];
		struct gale_server *server = find_server(old, &line->at);

		if (server)
			gale_server_get(server);
		else
			server = gale_server_new(plan->group, line);
		if (!server)
			return false;
		plan->servers[plan->count] = server;
		cond_resched();
	}
	return true;
}

static bool add_probes(struct gale_plan *plan, const struct gale_group_config *config)
{
	u32 index;

	if (!config->health)
		return true;
	plan->probes = gale_alloc(plan->count * sizeof(*plan->probes));
	for (index = 0; plan->probes && index < plan->count; index++) {
		plan->probes[index] = gale_probe_new(plan->servers[index], config);
		if (!plan->probes[index])
			return false;
	}
	return plan->probes;
}

struct gale_plan *gale_plan_prepare(const struct gale_group_config *config)
{
	struct gale_group *group = use_group(config->name);
	struct gale_plan *plan;

	if (!group)
		return NULL;
	plan = gale_alloc(struct_size(plan, servers, config->server_count));
	if (plan) {
		plan->group = group;
		if (add_servers(plan, config) && add_probes(plan, config) &&
		    gale_sched_build(plan, config)) {
			sort(plan->servers, plan->count, sizeof(plan->servers[0]), compare_servers,
			     NULL);
			return plan;
		}
	}
	gale_plan_free(plan);
	gale_group_leave(group);
	return NULL;
}

void gale_plan_free(struct gale_plan *plan)
{
	u32 index;

	if (!plan)
		return;
	for (index = 0; index < plan->count; index++) {
		if (plan->probes && plan->probes[index])
			gale_probe_free(plan->probes[index]);
		gale_server_put(plan->servers[index]);
	}
	gale_sched_free(plan);
	gale_free(plan->probes);
	gale_free(plan);
}

static void configure(struct gale_plan *plan, const struct gale_group_config *config, u32 index)
{
	const struct gale_server_config *line = &config->servers[index];
	struct gale_server *server = find_server(plan, &line->at);

	if (memcmp(server->queue.failovers, config->queue.failovers,
		   sizeof(config->queue.failovers)))
		memset(server->failures, 0, sizeof(server->failures));
	server->config = *line;
	server->queue = config->queue;
	server->counts_load = plan->sched->counts_load;
	server->is_timed = plan->sched->is_timed;
	server->listed = true;
	gale_probe_replace(server, plan->probes ? plan->probes[index] : NULL);
	plan->group->up[line->backup] += !server->down;
}

/* Each link looks at its server's new state itself. */
static void review_servers(const struct gale_plan *plan, bool retire_all)
{
	u32 index;

	for (index = 0; plan && index < plan->count; index++) {
		struct gale_server *server = plan->servers[index];

		spin_lock_bh(&plan->group->lock);
		server->retired = retire_all || !server->listed;
		if (server->retired)
			gale_probe_replace(server, NULL);
		gale_server_wake_links(server);
		gale_server_tend(server, gale_now());
		spin_unlock_bh(&plan->group->lock);
		cond_resched();
	}
}

struct gale_plan *gale_plan_commit(struct gale_plan *plan, const struct gale_group_config *config)
{
	struct gale_group *group = plan->group;
	struct gale_plan *old;
	u32 index;

	if (!hash_hashed(&group->named))
		hash_add(groups, &group->named, hash_of(group->name));
	spin_lock_bh(&group->lock);
	old = gale_group_plan_locked(group);
	for (index = 0; old && index < old->count; index++)
		old->servers[index]->listed = false;
	memset(group->up, 0, sizeof(group->up));
	for (index = 0; index < plan->count; index++)
		configure(plan, config, index);
	rcu_assign_pointer(group->plan, plan);
	spin_unlock_bh(&group->lock);
	gale_free(plan->probes);
	plan->probes = NULL;
	review_servers(old, false);
	review_servers(plan, false);
	return old;
}

void gale_group_retire(struct gale_group *group)
{
	hash_del(&group->named);
	review_servers(rcu_dereference_protected(group->plan, true), true);
}
