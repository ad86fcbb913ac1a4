// SPDX-License-Identifier: GPL-2.0
#include "fw/config/groups.h"

#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "fw/config/addresses.h"
#include "fw/config/clients.h"
#include "fw/config/dns_names.h"
#include "fw/config/tls.h"
#include "fw/config/values.h"

#define DEFAULT_GROUP "default"
#define DEFAULT_WEIGHT 50
#define DEFAULT_MAX_CONNS 1024
#define MAX_CONNS 65535
#define MAX_FAILOVER_COUNT 65535

static bool add_group(struct gale_loader *loader, struct gale_entry *entry,
		      struct gale_group_draft *group, const char *name)
{
	struct gale_group_draft **slot;

	if (loader->groups.count == GALE_MAX_GROUPS)
		return gale_refuse(loader, &entry->place, "more than %u groups", GALE_MAX_GROUPS);
	group->entry = entry;
	group->index = loader->groups.count;
	group->config.name = name;
	entry->object = group;
	slot = gale_vector_push(loader, &loader->groups, sizeof(*slot));
	if (!slot)
		return false;
	*slot = group;
	return gale_register(loader, &loader->group_names, name, strlen(name), entry, name);
}

static struct gale_entry *find_default(struct gale_loader *loader)
{
	return gale_trie_find(&loader->group_names, DEFAULT_GROUP, strlen(DEFAULT_GROUP));
}

u32 gale_default_group(struct gale_loader *loader, bool used)
{
	struct gale_entry *entry = find_default(loader);

	if (!entry)
		return GALE_NO_GROUP;
	entry->used |= used;
	return ((struct gale_group_draft *)entry->object)->index;
}

bool gale_resolve_group(struct gale_loader *loader, const struct gale_word *name, u32 *index)
{
	const struct gale_entry *entry;

	if (strchr(name->text, ':'))
		return gale_refuse(loader, &name->place,
				   GALE_QUOTED
				   " is not a group's name; addresses go into a srv_group",
				   name->text);
	entry = gale_resolve(loader, &loader->group_names, name, "srv_group");
	if (entry)
		*index = ((struct gale_group_draft *)entry->object)->index;
	return entry;
}

static bool refuse_two_defaults(struct gale_loader *loader, const struct gale_entry *entry)
{
	return gale_refuse(
		loader, &entry->place,
		"top-level server lines and srv_group default both define the default group; keep one");
}

bool gale_declare_group(struct gale_loader *loader, struct gale_entry *entry)
{
	struct gale_group_draft *group;
	const char *name;

	if (!gale_check_name(loader, entry->values))
		return false;
	if (gale_word_equals(entry->values, DEFAULT_GROUP) && loader->top_group->entry)
		return refuse_two_defaults(loader, entry);
	group = gale_scratch(loader, sizeof(*group));
	name = group ? gale_keep_word(loader, entry->values) : NULL;
	return name && add_group(loader, entry, group, name);
}

bool gale_declare_server(struct gale_loader *loader, struct gale_entry *entry)
{
	if (entry->parent != &loader->root || loader->top_group->entry)
		return true;
	if (find_default(loader))
		return refuse_two_defaults(loader, entry);
	return add_group(loader, entry, loader->top_group, DEFAULT_GROUP);
}

bool gale_parse_group(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_group_draft *group = entry->object;
	struct gale_homes homes = { { [GALE_HOME_GROUP] = group } };
	const char *name = group->config.name;

	group->config = loader->top_group->config;
	group->config.name = name;
	return gale_block_parse(loader, entry, &homes);
}

static bool read_count(struct gale_loader *loader, const struct gale_option *option, u32 most,
		       u32 *count)
{
	return !option->value.text ||
	       gale_read_quantity(loader, &option->value, option->key, GALE_NUMBER, 1, most, count);
}

static bool read_server_options(struct gale_loader *loader, const struct gale_entry *entry,
				struct gale_server_config *server)
{
	struct gale_option options[] = {
		{ .key = "conns_n=" },
		{ .key = "max_conns=" },
		{ .key = "weight=" },
		{ .key = "backup" },
	};
	const struct gale_option *conns_n = &options[0], *max_conns = &options[1];
	const struct gale_option *weight = &options[2], *backup = &options[3];

	if (!gale_read_options(loader, entry, 1, options, ARRAY_SIZE(options)) ||
	    !read_count(loader, conns_n, MAX_CONNS, &server->conns_n))
		return false;
	server->backup = backup->value.text;
	server->weight = DEFAULT_WEIGHT;
	server->max_conns = max_t(u32, DEFAULT_MAX_CONNS, server->conns_n);
	if (!read_count(loader, weight, GALE_MAX_WEIGHT, &server->weight) ||
	    !read_count(loader, max_conns, MAX_CONNS, &server->max_conns))
		return false;
	return server->max_conns >= server->conns_n ||
	       gale_refuse(loader, &max_conns->value.place, "max_conns=%u is less than conns_n=%u",
			   server->max_conns, server->conns_n);
}

static bool read_by_address(struct gale_loader *loader, struct gale_entry *entry,
			    struct gale_group_draft *group, struct gale_server_config *server)
{
	if (!gale_read_endpoint(loader, entry->values, &server->at))
		return false;
	if (gale_address_is_unspecified(&server->at.address))
		return gale_refuse(
			loader, &entry->values->place,
			GALE_QUOTED
			" is no server's address; for this host, write 127.0.0.1 or [::1]",
			entry->values->text);
	return gale_register(loader, &group->addresses, &server->at, sizeof(server->at), entry,
			     entry->values->text);
}

static bool read_by_name(struct gale_loader *loader, struct gale_entry *entry,
			 struct gale_group_draft *group, struct gale_server_config *server)
{
	char *key;

	if (!gale_read_named_endpoint(loader, entry->values, server))
		return false;
	key = gale_scratch(loader, strlen(server->dns_name) + sizeof(":65535"));
	return key && gale_register(loader, &group->names, key,
				    sprintf(key, "%s:%u", server->dns_name, server->at.port), entry,
				    entry->values->text);
}

bool gale_parse_server(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_group_draft *group = field;
	struct gale_server_config *server;

	if (group->servers.count == GALE_MAX_SERVERS)
		return gale_refuse(loader, &entry->place, "more than %u servers in one group",
				   GALE_MAX_SERVERS);
	server = gale_vector_push(loader, &group->servers, sizeof(*server));
	return server &&
	       (gale_is_named_endpoint(entry->values) ?
			read_by_name(loader, entry, group, server) :
			read_by_address(loader, entry, group, server)) &&
	       read_server_options(loader, entry, server);
}

static const struct sched_form {
	const char *first, *second;
	enum gale_sched_kind kind;
	enum gale_hash_key key;
} sched_forms[] = {
	{ "ratio", NULL, .kind = GALE_SCHED_STATIC },
	{ "ratio", "static", .kind = GALE_SCHED_STATIC },
	{ "ratio", "dynamic", .kind = GALE_SCHED_DYNAMIC },
	{ "leastconn", NULL, .kind = GALE_SCHED_LEASTCONN },
	{ "hash", NULL, GALE_SCHED_HASH, GALE_HASH_URI },
	{ "hash", "uri", GALE_SCHED_HASH, GALE_HASH_URI },
	{ "hash", "ip", GALE_SCHED_HASH, GALE_HASH_IP },
	{ "hash", "hdr", GALE_SCHED_HASH, GALE_HASH_HEADER },
	{ "hash", "cookie", GALE_SCHED_HASH, GALE_HASH_COOKIE },
};

static const struct sched_form *find_sched_form(struct gale_loader *loader,
						const struct gale_entry *entry)
{
	const struct gale_word *wrong = entry->values;

	for (size_t i = 0; i < ARRAY_SIZE(sched_forms); i++) {
		const struct sched_form *form = &sched_forms[i];

		if (!gale_word_equals(entry->values, form->first))
			continue;
		if (entry->value_count == 1)
			return form;
		wrong = &entry->values[1];
		if (form->second && gale_word_equals(wrong, form->second))
			return form;
	}
	gale_refuse_value(loader, entry, wrong);
	return NULL;
}

bool gale_parse_sched(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_group_config *group = &((struct gale_group_draft *)field)->config;
	const struct sched_form *form = find_sched_form(loader, entry);
	const struct gale_word *name = entry->value_count == 3 ? &entry->values[2] : NULL;

	if (!form)
		return false;
	group->sched = form->kind;
	group->hash_key = form->key;
	group->hash_name = NULL;
	if (form->key != GALE_HASH_HEADER && form->key != GALE_HASH_COOKIE)
		return !name || gale_refuse_value(loader, entry, name);
	if (!name)
		return gale_refuse_missing(loader, entry);
	if (!gale_check_token(loader, name, GALE_MAX_FIELD_NAME))
		return false;
	group->hash_name = form->key == GALE_HASH_HEADER ? gale_keep_lower_case(loader, name) :
							   gale_keep_word(loader, name);
	return group->hash_name;
}

/* A group's line adds to the inherited ones, or replaces that for the same statuses. */
bool gale_parse_failover(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_group_draft *group = field;
	struct gale_queue_config *queue = &group->config.queue;
	const struct gale_word *values = entry->values;
	struct gale_failover_config rule;
	u32 i = 0;

	if (!gale_read_statuses(loader, &values[0], &rule.codes) ||
	    !gale_read_quantity(loader, &values[1], "count", GALE_NUMBER, 1, MAX_FAILOVER_COUNT,
				&rule.count) ||
	    !gale_read_quantity(loader, &values[2], "time", GALE_TIME, 1, GALE_MAX_TIME,
				&rule.time))
		return false;
	while (i < queue->failover_count &&
	       memcmp(&queue->failovers[i].codes, &rule.codes, sizeof(rule.codes)))
		i++;
	if (i == GALE_MAX_FAILOVERS)
		return gale_refuse(loader, &entry->place,
				   "more than %u server_failover_http lines apply to one group",
				   GALE_MAX_FAILOVERS);
	if (group->failover_places[i])
		return gale_refuse_repeat(loader, &values->place, values->text,
					  group->failover_places[i]);
	group->failover_places[i] = &entry->place;
	queue->failovers[i] = rule;
	queue->failover_count = max(queue->failover_count, i + 1);
	return true;
}

bool gale_parse_server_proxy_protocol(struct gale_loader *loader, struct gale_entry *entry,
				      void *field)
{
	u8 *version = field;

	if (!entry->value_count || gale_word_equals(entry->values, "v1"))
		*version = 1;
	else if (gale_word_equals(entry->values, "v2"))
		*version = 2;
	else if (gale_word_equals(entry->values, "off"))
		*version = 0;
	else
		return gale_refuse_value(loader, entry, entry->values);
	return true;
}

static bool finish_group(struct gale_loader *loader, const struct gale_group_draft *draft,
			 struct gale_group_config *group)
{
	struct gale_server_config *servers = draft->servers.items;
	const struct gale_place *place = &draft->entry->place;
	u32 backups = 0;

	*group = draft->config;
	group->server_count = draft->servers.count;
	for (u32 i = 0; i < group->server_count; i++) {
		backups += servers[i].backup;
		if (!gale_server_tls_expect_host(loader, group->queue.tls_id, &servers[i]))
			return false;
	}
	/* The header would have to precede the handshake, which is over before a client is known. */
	if (group->queue.tls_id && group->queue.proxy_protocol)
		return gale_refuse(
			loader, place,
			"the group \"%s\" cannot have both server_tls and server_proxy_protocol",
			group->name);
	if (backups == group->server_count)
		return gale_refuse(loader, place, "the group \"%s\" has %s", group->name,
				   backups ? "only backup servers" : "no server");
	group->servers = gale_keep_copy(loader, servers, group->server_count * sizeof(*servers));
	if (!group->servers)
		return false;
	return draft->entry->used ||
	       gale_warn(loader, place, "no request goes to the group \"%s\"", group->name);
}

bool gale_groups_finish(struct gale_loader *loader)
{
	struct gale_group_draft **drafts = loader->groups.items;
	struct gale_config *config = loader->config;
	struct gale_group_config *groups;

	groups = gale_keep(loader, loader->groups.count * sizeof(*groups));
	if (!groups)
		return false;
	config->groups = groups;
	config->group_count = loader->groups.count;
	for (u32 i = 0; i < config->group_count; i++) {
		cond_resched();
		if (!finish_group(loader, drafts[i], &groups[i]))
			return false;
	}
	return true;
}
