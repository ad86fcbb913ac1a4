// SPDX-License-Identifier: GPL-2.0
#include "fw/control/control.h"
#include "fw/control/order.h"
#include "fw/control/procfs.h"
#include "fw/control/replan.h"
#include "fw/proxy/generation.h"
#include "fw/upstream/server.h"

static struct gale_plan *replaced;

bool gale_replan(const struct gale_group_config *config)
{
	struct gale_plan *plan = gale_plan_prepare(config);
	struct gale_group *group;
	bool added;

	if (!plan)
		return false;
	group = plan->group;
	added = gale_procfs_add(plan);
	if (added)
		plan = gale_plan_commit(plan);
	plan->next = replaced;
	replaced = plan;
	gale_group_leave(group); /* the generation has its own use */
	return added;
}

void gale_replan_finish(void)
{
	struct gale_plan *plan;

	if (replaced)
		synchronize_net();
	while ((plan = replaced)) {
		replaced = plan->next;
		gale_procfs_prune(plan);
		gale_plan_free(plan);
	}
}

static int set_in_group(struct gale_group *group, const char *name, bool drained)
{
	const struct gale_plan *plan = rcu_dereference_protected(group->plan, true);

	for (u32 i = 0; i < plan->total; i++) {
		struct gale_server *server = plan->servers[i];

		if (strcmp(server->name, name))
			continue;
		if (server->drained == drained)
			return 0;
		server->drained = drained;
		if (!gale_replan(group->config)) {
			server->drained = !drained;
			return -ENOMEM;
		}
		pr_info("server %s/%s is %s\n", group->name, name,
			drained ? "being drained" : "enabled");
		return 0;
	}
	return -ESRCH;
}

static int set_drained(const char *group, const char *server, bool drained)
{
	const struct gale_generation *generation;
	int error = gale_control_lock();

	if (error)
		return error;
	generation = gale_control_generation();
	error = -ESRCH;
	for (u32 i = 0; generation && i < generation->config->group_count; i++)
		if (!strcmp(generation->groups[i]->name, group))
			error = set_in_group(generation->groups[i], server, drained);
	gale_replan_finish();
	gale_control_unlock();
	return error;
}

static int obey(char *order)
{
	const char *verb = strsep(&order, " "), *group = strsep(&order, " ");
	bool drains = !strcmp(verb, "drain");

	return order && (drains || !strcmp(verb, "enable")) ? set_drained(group, order, drains) :
							      -EINVAL;
}

static ssize_t take_order(struct file *file, const char __user *data, size_t size, loff_t *position)
{
	return gale_order_take(file, data, size, obey);
}

const struct proc_ops gale_drain_file = {
	.proc_open = nonseekable_open,
	.proc_write = take_order,
};
