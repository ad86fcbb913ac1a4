// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/hashtable.h>
#include <linux/sort.h>
#include <linux/stringhash.h>

#include "fw/net/budget.h"
#include "fw/upstream/names.h"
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
	struct gale_server **found;

	if (!plan)
		return NULL;
	found = bsearch(at, plan->servers, plan->count, sizeof(*found), compare_to_server) ?:
			bsearch(at, plan->servers + plan->count, plan->total - plan->count,
				sizeof(*found), compare_to_server);
	return found ? *found : NULL;
}

/* It takes the lines of drained servers out of the lineup. */
static bool add_servers(struct gale_plan *plan)
{
	const struct gale_plan *old = rcu_dereference_protected(plan->group->plan, true);
	struct gale_server_config *lines = plan->lineup->lines;
	u32 index, drained = 0;

	for (index = 0; index < plan->total; index++) {
		struct gale_server *server = find_server(old, &lines[index].at);

		if (server)
			gale_server_get(server);
		else
			server = gale_server_new(plan->group, &lines[index]);
		if (!server)
			return false;
		if (server->drained) {
			plan->servers[plan->total - ++drained] = server;
		} else {
			lines[plan->count] = lines[index];
			plan->servers[plan->count++] = server;
		}
		cond_resched();
	}
	plan->lineup->config.server_count = plan->count;
	return true;
}

/* A new probe forgets the check that is under way, so answers that change often would blind it. */
static bool keeps_probe(const struct gale_plan *plan, const struct gale_server *server)
{
	return server->probe && plan->group->config == plan->config;
}

static bool add_probes(struct gale_plan *plan)
{
	u32 index;

	if (!plan->config->health || !plan->count)
		return true;
	plan->probes = gale_alloc(plan->count * sizeof(*plan->probes));
	for (index = 0; plan->probes && index < plan->count; index++) {
		if (keeps_probe(plan, plan->servers[index]))
			continue;
		plan->probes[index] = gale_probe_new(plan->servers[index], plan->config,
						     plan->lineup->lines[index].host);
		if (!plan->probes[index])
			return false;
	}
	return plan->probes;
}

static struct gale_plan *plan_new(struct gale_group *group, const struct gale_group_config *config)
{
	u64 names_version = gale_names_version();
	struct gale_lineup *lineup = gale_names_expand(config);
	struct gale_plan *plan =
		lineup ? gale_alloc(struct_size(plan, servers, lineup->config.server_count)) : NULL;

	if (!plan) {
		gale_free(lineup);
		return NULL;
	}
	plan->group = group;
	plan->config = config;
	plan->lineup = lineup;
	plan->names_version = names_version;
	plan->total = lineup->config.server_count;
	return plan;
}

static void sort_servers(struct gale_server **servers, u32 count)
{
	sort(servers, count, sizeof(*servers), compare_servers, NULL);
}

struct gale_plan *gale_plan_prepare(const struct gale_group_config *config)
{
	struct gale_group *group = use_group(config->name);
	struct gale_plan *plan;

	if (!group)
		return NULL;
	plan = plan_new(group, config);
	if (plan && add_servers(plan) && add_probes(plan) &&
	    gale_sched_build(plan, &plan->lineup->config)) {
		sort_servers(plan->servers, plan->count);
		sort_servers(plan->servers + plan->count, plan->total - plan->count);
		return plan;
	}
	gale_plan_free(plan);
	gale_group_leave(group);
	return NULL;
}

static void drop_preparations(struct gale_plan *plan)
{
	gale_free(plan->probes);
	gale_free(plan->lineup);
	plan->probes = NULL;
	plan->lineup = NULL;
	plan->config = NULL;
}

void gale_plan_free(struct gale_plan *plan)
{
	u32 index;

	if (!plan)
		return;
	for (index = 0; index < plan->total; index++) {
		if (plan->probes && index < plan->count && plan->probes[index])
			gale_probe_free(plan->probes[index]);
		if (plan->servers[index])
			gale_server_put(plan->servers[index]);
	}
	gale_sched_free(plan);
	drop_preparations(plan);
	gale_free(plan);
}

/* Returns whether the server is up. */
static bool configure(struct gale_plan *plan, u32 index)
{
	const struct gale_server_config *line = &plan->lineup->lines[index];
	struct gale_server *server = find_server(plan, &line->at);
	struct gale_queue_config queue = plan->config->queue;

	if (memcmp(server->queue.failovers, queue.failovers, sizeof(queue.failovers)))
		memset(server->failures, 0, sizeof(server->failures));
	queue.tls_id = line->tls_id ?: queue.tls_id;
	gale_server_set_line(server, line);
	server->queue = queue;
	server->counts_load = plan->sched->counts_load;
	server->is_timed = plan->sched->is_timed;
	server->listed = true;
	if (server->retired) /* it was drained, and is eased back in */
		WRITE_ONCE(server->returned_at, gale_now());
	server->retired = false;
	if (!keeps_probe(plan, server))
		gale_probe_replace(server, plan->probes ? plan->probes[index] : NULL);
	return !server->down;
}

static void set_planned(const struct gale_plan *plan, bool planned)
{
	u32 index;

	for (index = 0; plan && index < plan->total; index++)
		plan->servers[index]->planned = planned;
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

struct gale_plan *gale_plan_commit(struct gale_plan *plan)
{
	struct gale_group *group = plan->group;
	u32 index, up[GALE_TIER_COUNT] = {};
	struct gale_plan *old;

	if (!hash_hashed(&group->named))
		hash_add(groups, &group->named, hash_of(group->name));
	spin_lock_bh(&group->lock);
	old = gale_group_plan_locked(group);
	for (index = 0; old && index < old->count; index++)
		old->servers[index]->listed = false;
	for (index = 0; index < plan->count; index++)
		up[plan->lineup->lines[index].backup] += configure(plan, index);
	/* Loops read these without the lock, and must not see a group that is down in between. */
	for (index = 0; index < GALE_TIER_COUNT; index++)
		WRITE_ONCE(group->up[index], up[index]);
	rcu_assign_pointer(group->plan, plan);
	spin_unlock_bh(&group->lock);
	group->config = plan->config;
	group->names_version = plan->names_version;
	drop_preparations(plan);
	set_planned(old, false);
	set_planned(plan, true);
	review_servers(old, false);
	review_servers(plan, false);
	return old;
}

void gale_group_retire(struct gale_group *group)
{
	const struct gale_plan *plan = rcu_dereference_protected(group->plan, true);

	hash_del(&group->named);
	set_planned(plan, false);
	review_servers(plan, true);
}
