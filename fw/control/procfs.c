// SPDX-License-Identifier: GPL-2.0
#include <linux/hashtable.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "fw/control/blocks.h"
#include "fw/control/conns.h"
#include "fw/control/control.h"
#include "fw/control/names.h"
#include "fw/control/procfs.h"
#include "fw/control/purge.h"
#include "fw/control/replan.h"
#include "fw/log/readers.h"
#include "fw/log/tap.h"
#include "fw/net/budget.h"
#include "fw/proxy/client.h"
#include "fw/proxy/metrics.h"
#include "fw/upstream/health.h"
#include "fw/upstream/link.h"
#include "fw/upstream/waiters.h"

static struct proc_dir_entry *root, *servers;

static int show_perfstat(struct seq_file *file, void *unused)
{
	struct gale_latency_sum sum = {};
	int cpu;

	for_each_possible_cpu(cpu)
		gale_latency_add(&sum, per_cpu_ptr(&gale_response_times, cpu), gale_now());
	gale_latency_show(file, &sum);
	gale_budget_show(file);
	gale_show(file, "Client connection size", "%zu", sizeof(struct gale_client));
	gale_counters_show(file);
	return 0;
}

static int show_error(struct seq_file *file, void *unused)
{
	gale_last_error_show(file);
	return 0;
}

static noinline void show_responses(struct seq_file *file, struct gale_server *server)
{
	struct gale_latency_sum sum = {};
	char label[] = "Responses 1xx";
	int class, cpu;

	for (class = 0; class < ARRAY_SIZE(server->pools->responses); class ++) {
		u64 count = 0;

		for_each_possible_cpu(cpu)
			count += READ_ONCE(per_cpu_ptr(server->pools, cpu)->responses[class]);
		label[10] = '1' + class;
		gale_show(file, label, "%llu", count);
	}
	for_each_possible_cpu(cpu)
		gale_latency_add(&sum, &per_cpu_ptr(server->pools, cpu)->latency, gale_now());
	gale_latency_show(file, &sum);
}

/* The lock holds up other loops, so the depths are only copied under it. */
static int show_links(struct seq_file *file, struct gale_server *server)
{
	u32 most = gale_server_connections(server), count = 0, index;
	u32 *depths = kvmalloc_array(most, sizeof(*depths), GFP_KERNEL);
	struct gale_link *link;

	if (!depths)
		return -ENOMEM;
	spin_lock_bh(&server->group->lock);
	list_for_each_entry(link, &server->links, member)
		if (link->role != GALE_ROLE_CONNECTING && count < most)
			depths[count++] = READ_ONCE(link->depth);
	spin_unlock_bh(&server->group->lock);
	gale_show(file, "Connections", "%u", count);
	for (index = 0; index < count; index++)
		seq_printf(file, "Connection %03u queue size\t: %u\n", index, depths[index]);
	kvfree(depths);
	return 0;
}

static const char *state_of(struct gale_server *server)
{
	if (!READ_ONCE(server->drained) || !server->retired)
		return server->down ? "down" : "up";
	return gale_server_connections(server) || server->counts[GALE_ROLE_CONNECTING] ||
			       gale_waiters_first(server) ?
		       "draining" :
		       "drained";
}

static noinline void show_state(struct seq_file *file, struct gale_server *server)
{
	char dns_name[sizeof(server->dns_name)];
	const char *state, *cause;

	spin_lock_bh(&server->group->lock);
	state = state_of(server);
	cause = server->retired ? NULL : gale_health_cause(server);
	strscpy(dns_name, server->dns_name, sizeof(dns_name));
	spin_unlock_bh(&server->group->lock);
	gale_show(file, "State", "%s", state);
	if (cause)
		gale_show(file, "Cause", "%s", cause);
	if (*dns_name)
		gale_show(file, "Name", "%s", dns_name);
}

static int show_server(struct seq_file *file, void *unused)
{
	struct gale_server *server = file->private;

	show_state(file, server);
	show_responses(file, server);
	gale_show(file, "Waiting requests", "%u",
		  READ_ONCE(server->waiters.count) + READ_ONCE(server->group->waiters.count));
	gale_show(file, "Detached connections", "%u",
		  READ_ONCE(server->counts[GALE_ROLE_DETACHED]));
	gale_show(file, "Streams", "%u", READ_ONCE(server->counts[GALE_ROLE_STREAM]));
	return show_links(file, server);
}

bool gale_procfs_add(struct gale_plan *plan)
{
	struct gale_group *group = plan->group;
	u32 index;

	group->folder = group->folder ?: proc_mkdir(group->name, servers);
	for (index = 0; group->folder && index < plan->total; index++) {
		struct gale_server *server = plan->servers[index];

		if (!server->file)
			server->file = proc_create_single_data(server->name, 0444, group->folder,
							       show_server, server);
		if (!server->file)
			return false;
	}
	return group->folder;
}

/* Removing a file waits for its readers, so none of them outlives the plan's reference. */
void gale_procfs_prune(struct gale_plan *plan)
{
	u32 index;

	if (!plan)
		return;
	for (index = 0; index < plan->total; index++) {
		struct gale_server *server = plan->servers[index];

		if (server->planned)
			continue;
		proc_remove(server->file);
		server->file = NULL;
	}
	if (!hash_hashed(&plan->group->named)) {
		proc_remove(plan->group->folder);
		plan->group->folder = NULL;
	}
}

int gale_procfs_init(void)
{
	root = proc_mkdir("gale", NULL);
	servers = root ? proc_mkdir("servers", root) : NULL;
	if (servers && proc_create_single("perfstat", 0444, root, show_perfstat) &&
	    proc_create("blocks", 0600, root, &gale_blocks_file) &&
	    proc_create("conns", 0400, root, &gale_conns_file) &&
	    proc_create("drain", 0200, root, &gale_drain_file) &&
	    proc_create("names", 0644, root, &gale_names_file) &&
	    proc_create_single("metrics", 0444, root, gale_metrics_show) &&
	    proc_create("log", 0600, root, &gale_log_ops) &&
	    proc_create("purge", 0600, root, &gale_purge_ops) &&
	    proc_create_single("error", 0400, root, show_error))
		return 0;
	proc_remove(root);
	return -ENOMEM;
}

void gale_procfs_exit(void)
{
	gale_taps_exit();
	proc_remove(root);
}
