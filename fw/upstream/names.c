// SPDX-License-Identifier: GPL-2.0
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/seq_file.h>

#include "fw/net/budget.h"
#include "fw/upstream/names.h"

/* A resolver that works gives up on DNS much sooner. */
#define LONGEST_WAIT (10 * HZ)
#define SEEN_SLOTS (2 * GALE_MAX_SERVERS)

struct name {
	struct hlist_node by_text;
	struct list_head listed;
	u64 changed_in; /* a version */
	bool kept;
	struct gale_resolution answer;
};

DECLARE_WAIT_QUEUE_HEAD(gale_names_changes);
static DEFINE_MUTEX(lock);
static DEFINE_HASHTABLE(table, 8);
static LIST_HEAD(names);
static u32 count, pending;
static u64 edition;
static atomic64_t version;
static atomic_t resolvers;

static u32 hash_of(const char *text)
{
	return jhash(text, strlen(text), 0);
}

static struct name *find(const char *text)
{
	struct name *name;

	lockdep_assert_held(&lock);
	hash_for_each_possible(table, name, by_text, hash_of(text))
		if (!strcmp(name->answer.name, text))
			return name;
	return NULL;
}

static bool add(const char *text)
{
	struct name *name;

	if (find(text))
		return true;
	name = gale_alloc(sizeof(*name));
	if (!name)
		return false;
	strscpy(name->answer.name, text, sizeof(name->answer.name));
	hash_add(table, &name->by_text, hash_of(text));
	list_add_tail(&name->listed, &names);
	WRITE_ONCE(count, count + 1);
	WRITE_ONCE(pending, pending + 1);
	WRITE_ONCE(edition, edition + 1);
	return true;
}

static void forget(struct name *name)
{
	hash_del(&name->by_text);
	list_del(&name->listed);
	WRITE_ONCE(count, count - 1);
	WRITE_ONCE(pending, pending - (name->answer.state == GALE_NAME_PENDING));
	WRITE_ONCE(edition, edition + 1);
	gale_free(name);
}

static bool each_name(const struct gale_config *config, bool (*visit)(const char *text))
{
	for (u32 i = 0; config && config->dns_name_count && i < config->group_count; i++) {
		const struct gale_group_config *group = &config->groups[i];

		for (u32 j = 0; j < group->server_count; j++)
			if (group->servers[j].dns_name && !visit(group->servers[j].dns_name))
				return false;
		cond_resched();
	}
	return true;
}

bool gale_names_prepare(const struct gale_config *config)
{
	bool added;

	mutex_lock(&lock);
	added = each_name(config, add);
	mutex_unlock(&lock);
	wake_up(&gale_names_changes);
	if (!added || !config->dns_name_count)
		return added;
	wait_event_killable_timeout(gale_names_changes,
				    !READ_ONCE(pending) || !atomic_read(&resolvers), LONGEST_WAIT);
	if (READ_ONCE(pending))
		pr_info("DNS names have no servers until galed has resolved them\n");
	return true;
}

static bool mark_kept(const char *text)
{
	return find(text)->kept = true;
}

void gale_names_keep(const struct gale_config *config)
{
	struct name *name, *next;

	mutex_lock(&lock);
	each_name(config, mark_kept);
	list_for_each_entry_safe(name, next, &names, listed) {
		if (name->kept)
			name->kept = false;
		else
			forget(name);
	}
	mutex_unlock(&lock);
	wake_up(&gale_names_changes);
}

static void log_change(const struct gale_resolution *answer)
{
	const char *plural = answer->count == 1 ? "" : "es";

	if (answer->state == GALE_NAME_RESOLVED)
		pr_info_ratelimited("name %s has %u address%s\n", answer->name, answer->count,
				    plural);
	else if (answer->state == GALE_NAME_MISSING)
		pr_warn_ratelimited("name %s does not exist, or has no address\n", answer->name);
	else
		pr_warn_ratelimited("name %s gets no answer from DNS, and keeps %u address%s\n",
				    answer->name, answer->count, plural);
}

static bool replace(struct name *name, const struct gale_resolution *answer)
{
	bool changes = !gale_resolution_same_addresses(&name->answer, answer);

	if (changes || answer->state != name->answer.state)
		log_change(answer);
	if (changes)
		name->changed_in = atomic64_inc_return(&version);
	WRITE_ONCE(pending, pending - (name->answer.state == GALE_NAME_PENDING));
	name->answer = *answer;
	return changes;
}

int gale_names_answer(const struct gale_resolution *answer)
{
	struct name *name;
	int result;

	mutex_lock(&lock);
	name = find(answer->name);
	result = name ? replace(name, answer) : -ENOENT;
	mutex_unlock(&lock);
	wake_up(&gale_names_changes);
	return result;
}

void gale_names_count_resolvers(int change)
{
	atomic_add(change, &resolvers);
	wake_up(&gale_names_changes);
}

int gale_names_show(struct seq_file *file)
{
	char *line = kvmalloc(GALE_RESOLUTION_TEXT, GFP_KERNEL);
	const struct name *name;

	if (!line)
		return -ENOMEM;
	mutex_lock(&lock);
	list_for_each_entry(name, &names, listed) {
		seq_write(file, line, gale_resolution_format(line, &name->answer));
		if (seq_has_overflowed(file))
			break;
		cond_resched();
	}
	mutex_unlock(&lock);
	kvfree(line);
	return 0;
}

u32 gale_names_count(void)
{
	return READ_ONCE(count);
}

u64 gale_names_edition(void)
{
	return READ_ONCE(edition);
}

u64 gale_names_version(void)
{
	return atomic64_read(&version);
}

bool gale_names_changed_since(const struct gale_group_config *group, u64 since)
{
	bool changed = false;

	mutex_lock(&lock);
	for (u32 i = 0; i < group->server_count && !changed; i++)
		changed = group->servers[i].dns_name &&
			  find(group->servers[i].dns_name)->changed_in > since;
	mutex_unlock(&lock);
	return changed;
}

/* seen is a hash table of places in the lineup, each counted from 1. */
static void line_up(struct gale_lineup *lineup, const struct gale_server_config *line, u16 *seen)
{
	u32 slot = jhash(&line->at, sizeof(line->at), 0) % SEEN_SLOTS;

	if (lineup->config.server_count == GALE_MAX_SERVERS) {
		pr_warn_ratelimited("group %s has over %u servers; the rest are left out\n",
				    lineup->config.name, GALE_MAX_SERVERS);
		return;
	}
	for (; seen[slot]; slot = (slot + 1) % SEEN_SLOTS)
		if (!memcmp(&lineup->lines[seen[slot] - 1].at, &line->at, sizeof(line->at)))
			return;
	lineup->lines[lineup->config.server_count++] = *line;
	seen[slot] = lineup->config.server_count;
}

/* An address belongs to the line that spells it out, or else to the first name that has it. */
static bool fill(struct gale_lineup *lineup, const struct gale_group_config *group)
{
	u16 *seen = gale_alloc(SEEN_SLOTS * sizeof(*seen));

	if (!seen)
		return false;
	lineup->config.server_count = 0;
	for (u32 i = 0; i < group->server_count; i++)
		if (!group->servers[i].dns_name)
			line_up(lineup, &group->servers[i], seen);
	for (u32 i = 0; i < group->server_count; i++) {
		struct gale_server_config line = group->servers[i];
		const struct name *name = line.dns_name ? find(line.dns_name) : NULL;

		for (u32 j = 0; name && j < name->answer.count; j++) {
			line.at.address = name->answer.addresses[j];
			line_up(lineup, &line, seen);
		}
		cond_resched();
	}
	gale_free(seen);
	return true;
}

static struct gale_lineup *expand(const struct gale_group_config *group)
{
	struct gale_lineup *lineup;
	bool has_names = false;
	u32 most = 0;

	for (u32 i = 0; i < group->server_count; i++) {
		const char *text = group->servers[i].dns_name;

		most += text ? find(text)->answer.count : 1;
		has_names |= !!text;
	}
	lineup = gale_alloc(struct_size(lineup, lines, min_t(u32, most, GALE_MAX_SERVERS)));
	if (!lineup)
		return NULL;
	lineup->config = *group;
	lineup->config.servers = lineup->lines;
	if (!has_names) {
		memcpy(lineup->lines, group->servers, most * sizeof(*lineup->lines));
	} else if (!fill(lineup, group)) {
		gale_free(lineup);
		return NULL;
	}
	return lineup;
}

struct gale_lineup *gale_names_expand(const struct gale_group_config *group)
{
	struct gale_lineup *lineup;

	mutex_lock(&lock);
	lineup = expand(group);
	mutex_unlock(&lock);
	return lineup;
}
