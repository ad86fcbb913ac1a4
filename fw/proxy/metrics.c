// SPDX-License-Identifier: GPL-2.0
/* No label needs escaping: the configuration admits no quote, backslash or line end in a name. */
#include <linux/ctype.h>
#include <linux/seq_file.h>

#include "fw/net/budget.h"
#include "fw/observe/counters.h"
#include "fw/proxy/generation.h"
#include "fw/proxy/metrics.h"
#include "fw/upstream/pool.h"

#define LONGEST_NAME 64
#define LONGEST_LABELS ALIGN(GALE_MAX_HOST + 32, 8)

/* All lines of one metric. */
struct family {
	struct seq_file *file;
	const char *name;
	char labels[LONGEST_LABELS]; /* of the vhost or server at hand */
};

/* Each is referenced, so that all metrics list the same ones whatever a reload does meanwhile. */
struct roll {
	u32 count;
	struct gale_server **servers;
};

static const char *const classes[] = { "none", "1xx", "2xx", "3xx", "4xx", "5xx" };

static void begin(struct family *family, const char *name, const char *type, const char *help)
{
	family->name = name;
	seq_printf(family->file, "# HELP gale_%s %s.\n# TYPE gale_%s %s\n", name, help, name, type);
}

static void show_single(struct family *family, const char *name, const char *type, const char *help,
			long value)
{
	begin(family, name, type, help);
	seq_printf(family->file, "gale_%s %ld\n", name, value);
}

static void show_value(const struct family *family, u64 value)
{
	seq_printf(family->file, "gale_%s{%s} %llu\n", family->name, family->labels, value);
}

static u64 sum_of(const u64 __percpu *count)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(count, cpu));
	return sum;
}

static void show_classes(const struct family *family, const u64 __percpu *counts, u32 first)
{
	for (u32 i = first; i < ARRAY_SIZE(classes); i++)
		seq_printf(family->file, "gale_%s{%s,code=\"%s\"} %llu\n", family->name,
			   family->labels, classes[i], sum_of(counts + i - first));
}

/* An empty one is left out, since it would be most of the text for a site that nobody visits. */
static void show_histogram(const struct family *family, const struct gale_histogram __percpu *times)
{
	u64 counts[GALE_HISTOGRAM_BUCKETS], total = 0, time = GALE_HISTOGRAM_FIRST;
	const char *name = family->name, *labels = family->labels;
	struct seq_file *file = family->file;

	for (u32 i = 0; i < GALE_HISTOGRAM_BUCKETS; i++)
		counts[i] = total += sum_of(&times->counts[i]);
	if (!total)
		return;
	for (u32 i = 0; i < GALE_HISTOGRAM_BUCKETS - 1; i++, time *= 2)
		seq_printf(file, "gale_%s_bucket{%s,le=\"%llu.%06llu\"} %llu\n", name, labels,
			   time / USEC_PER_SEC, time % USEC_PER_SEC, counts[i]);
	seq_printf(file, "gale_%s_bucket{%s,le=\"+Inf\"} %llu\n", name, labels, total);
	time = sum_of(&times->microseconds);
	seq_printf(file, "gale_%s_sum{%s} %llu.%06llu\n", name, labels, time / USEC_PER_SEC,
		   time % USEC_PER_SEC);
	seq_printf(file, "gale_%s_count{%s} %llu\n", name, labels, total);
}

/* "HTTP/2 streams opened" becomes http2_streams_opened_total. */
static void show_counter(struct family *family, enum gale_counter counter)
{
	const char *label = gale_counter_label(counter);
	bool is_level = gale_counter_is_level(counter);
	char name[LONGEST_NAME + sizeof("_total")], *end = name;

	for (const char *at = label; *at && end < name + LONGEST_NAME; at++)
		if (*at != '/')
			*end++ = isalnum(*at) ? tolower(*at) : '_';
	strscpy(end, is_level ? "" : "_total", sizeof("_total"));
	show_single(family, name, is_level ? "gauge" : "counter", label,
		    gale_counter_read(counter));
}

static void show_module(struct family *family, bool is_running)
{
	show_single(family, "running", "gauge", "Whether Gale is started", is_running);
	show_single(family, "memory_limit_bytes", "gauge", "The memory that Gale may hold",
		    gale_budget_limit());
	show_single(family, "memory_used_bytes", "gauge", "The memory that Gale holds",
		    gale_budget_used());
	show_single(family, "memory_pressure", "gauge", "0 below 80% of the limit, then 1 to 4",
		    gale_pressure());
	for (u32 counter = 0; counter < GALE_COUNTER_COUNT; counter++)
		show_counter(family, counter);
	begin(family, "failures_total", "counter", "Failures of requests and connections");
	for (u32 reason = GALE_OK + 1; reason < GALE_REASON_COUNT; reason++) {
		snprintf(family->labels, LONGEST_LABELS, "reason=\"%s\"",
			 gale_reasons[reason].name);
		show_value(family, gale_failures_read(reason));
	}
}

/* Returns NULL behind the last, or once the file is full and will be written again anyway. */
static struct gale_tally_counts __percpu *
vhost_at(struct family *family, const struct gale_generation *generation, u32 number)
{
	if (number > generation->config->vhost_count || seq_has_overflowed(family->file))
		return NULL;
	cond_resched();
	snprintf(family->labels, LONGEST_LABELS, "vhost=\"%s\"", generation->tallies[number]->name);
	return generation->tallies[number]->counts;
}

static void show_vhosts(struct family *family, const struct gale_generation *generation)
{
	struct gale_tally_counts __percpu *counts;

	begin(family, "requests_total", "counter", "Requests that have ended, by their status");
	for (u32 i = 0; (counts = vhost_at(family, generation, i)); i++)
		show_classes(family, counts->requests, 0);
	begin(family, "response_body_bytes_total", "counter", "Bytes of bodies for clients");
	for (u32 i = 0; (counts = vhost_at(family, generation, i)); i++)
		show_value(family, sum_of(&counts->sent));
	begin(family, "request_duration_seconds", "histogram",
	      "From a request's head to the end of its response");
	for (u32 i = 0; (counts = vhost_at(family, generation, i)); i++)
		show_histogram(family, &counts->durations);
}

static void show_groups(struct family *family, const struct gale_generation *generation)
{
	begin(family, "group_servers_up", "gauge", "Servers that are healthy and not drained");
	for (u32 i = 0; i < generation->config->group_count; i++) {
		const struct gale_group *group = generation->groups[i];

		snprintf(family->labels, LONGEST_LABELS, "group=\"%s\"", group->name);
		show_value(family, READ_ONCE(group->up[GALE_TIER_PRIMARY]) +
					   READ_ONCE(group->up[GALE_TIER_BACKUP]));
		cond_resched();
	}
}

static struct gale_server *server_at(struct family *family, const struct roll *roll, u32 index)
{
	struct gale_server *server;

	if (index == roll->count || seq_has_overflowed(family->file))
		return NULL;
	cond_resched();
	server = roll->servers[index];
	snprintf(family->labels, LONGEST_LABELS, "group=\"%s\",server=\"%s\"", server->group->name,
		 server->name);
	return server;
}

static void show_servers(struct family *family, const struct roll *roll)
{
	struct gale_server *server;

	begin(family, "server_up", "gauge", "Whether the server is healthy");
	for (u32 i = 0; (server = server_at(family, roll, i)); i++)
		show_value(family, !READ_ONCE(server->down));
	begin(family, "server_drained", "gauge", "Whether the operator has drained the server");
	for (u32 i = 0; (server = server_at(family, roll, i)); i++)
		show_value(family, READ_ONCE(server->drained));
	begin(family, "server_connections", "gauge", "Open connections to the server");
	for (u32 i = 0; (server = server_at(family, roll, i)); i++)
		show_value(family, gale_server_connections(server));
	begin(family, "server_waiting_requests", "gauge",
	      "Requests that wait for this server, or for any of its group");
	for (u32 i = 0; (server = server_at(family, roll, i)); i++)
		show_value(family, READ_ONCE(server->waiters.count) +
					   READ_ONCE(server->group->waiters.count));
	begin(family, "server_responses_total", "counter", "The server's responses, by status");
	for (u32 i = 0; (server = server_at(family, roll, i)); i++)
		show_classes(family, server->pools->responses, 1);
	begin(family, "server_response_seconds", "histogram",
	      "From sending a request to the head of the server's response");
	for (u32 i = 0; (server = server_at(family, roll, i)); i++)
		show_histogram(family, &server->pools->times);
}

/* Returns how many servers there are, and takes as many of them as there is room for. */
static u32 call_roll(struct roll *roll, const struct gale_generation *generation, u32 room)
{
	u32 total = 0;

	for (u32 group = 0; group < generation->config->group_count; group++) {
		const struct gale_plan *plan;

		rcu_read_lock();
		plan = rcu_dereference(generation->groups[group]->plan);
		total += plan->total;
		for (u32 i = 0; i < plan->total && roll->count < room; i++) {
			gale_server_get(plan->servers[i]);
			roll->servers[roll->count++] = plan->servers[i];
		}
		rcu_read_unlock();
	}
	return total;
}

static int show_generation(struct family *family, const struct gale_generation *generation)
{
	struct roll roll = {};
	u32 room = call_roll(&roll, generation, 0);

	roll.servers = gale_alloc(room * sizeof(*roll.servers));
	if (!roll.servers)
		return -ENOMEM;
	call_roll(&roll, generation, room);
	show_vhosts(family, generation);
	show_groups(family, generation);
	show_servers(family, &roll);
	while (roll.count)
		gale_server_put(roll.servers[--roll.count]);
	gale_free(roll.servers);
	return 0;
}

int gale_metrics_show(struct seq_file *file, void *unused)
{
	struct family family = { file };
	struct gale_generation *generation;
	int error;

	rcu_read_lock();
	generation = rcu_dereference(gale_generation);
	if (generation)
		percpu_ref_get(&generation->users);
	rcu_read_unlock();
	show_module(&family, generation);
	if (!generation)
		return 0;
	error = show_generation(&family, generation);
	percpu_ref_put(&generation->users);
	return error;
}
