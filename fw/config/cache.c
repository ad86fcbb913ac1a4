// SPDX-License-Identifier: GPL-2.0
#include "fw/config/cache.h"

#include <linux/sched.h>
#include <linux/string.h>

#include "fw/config/addresses.h"
#include "fw/config/pattern.h"
#include "fw/config/values.h"

struct gale_cache_path {
	const struct gale_cache_path *next;
	struct gale_pattern pattern;
	bool bypasses;
};

bool gale_parse_cache_mode(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const struct gale_word *word = entry->values;
	u8 *mode = field;

	if (gale_word_equals(word, "0") || gale_word_equals(word, "off"))
		*mode = GALE_CACHE_OFF;
	else if (gale_word_equals(word, "1") || gale_word_equals(word, "on"))
		*mode = GALE_CACHE_SHARED;
	else if (gale_word_equals(word, "2"))
		*mode = GALE_CACHE_PER_NODE;
	else
		return gale_refuse_value(loader, entry, word);
	return true;
}

bool gale_parse_cache_paths(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_cache_rules *rules = field;
	struct gale_word pair[] = { entry->values[0], {} };
	struct gale_entry one = *entry;
	u32 at = 1;

	one.values = pair;
	one.value_count = min(entry->value_count, 2U);
	do {
		struct gale_cache_path *path = gale_keep(loader, sizeof(*path));

		if (++rules->path_count > GALE_MAX_CACHE_PATHS)
			return gale_refuse(
				loader, &entry->place,
				"more than %u paths of cache_fulfill and cache_bypass apply here",
				GALE_MAX_CACHE_PATHS);
		pair[1] = entry->values[min(at, entry->value_count - 1)];
		if (!path || !gale_read_pattern(loader, &one, 0, &path->pattern))
			return false;
		path->bypasses = entry->directive->variant == GALE_CACHE_BYPASSES;
		path->next = rules->paths;
		rules->paths = path;
	} while (++at < entry->value_count);
	return true;
}

bool gale_parse_cache_use_stale(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_status_range *codes = gale_keep(loader, entry->value_count * sizeof(*codes));
	struct gale_cache_rules *rules = field;

	for (u32 i = 0; codes && i < entry->value_count; i++) {
		if (!gale_read_statuses(loader, &entry->values[i], &codes[i]))
			return false;
		if (codes[i].first < 400)
			return gale_refuse(loader, &entry->values[i].place,
					   "cache_use_stale takes statuses from 400 up");
	}
	rules->stale_codes = codes;
	rules->stale_code_count = entry->value_count;
	return codes;
}

bool gale_parse_cache_purge_acl(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	return gale_read_networks(loader, entry, &loader->purgers);
}

bool gale_cache_rules_allow(const struct gale_cache_rules *rules, const struct gale_head *request)
{
	u8 room[GALE_PATTERN_PATH_ROOM];
	bool limited = false, listed = false;
	u32 length;
	const u8 *text = gale_pattern_path(request, room, &length);

	for (const struct gale_cache_path *path = rules->paths; path; path = path->next) {
		bool matches = gale_pattern_matches(&path->pattern, text, length);

		if (matches && path->bypasses)
			return false;
		limited |= !path->bypasses;
		listed |= matches;
	}
	return listed || !limited;
}

/* With room of NULL, it only counts. */
struct spelling {
	u8 *room;
	size_t length;
};

static void spell_bytes(struct spelling *name, const void *bytes, u32 length)
{
	if (name->room) {
		memcpy(name->room + name->length, &length, sizeof(length));
		memcpy(name->room + name->length + sizeof(length), bytes, length);
	}
	name->length += sizeof(length) + length;
}

static void spell_text(struct spelling *name, const char *text)
{
	spell_bytes(name, text ?: "", text ? strlen(text) : 0);
}

static void spell_number(struct spelling *name, u32 number)
{
	spell_bytes(name, &number, sizeof(number));
}

static void spell_rule(struct spelling *name, const struct gale_header_rule *rule)
{
	spell_bytes(name, rule->name, rule->name_length);
	spell_number(name, rule->replaces);
	for (const struct gale_template *part = rule->value; part; part = part->next) {
		spell_number(name, part->variable);
		spell_bytes(name, part->text ?: "", part->length);
	}
	spell_number(name, GALE_VARIABLE_COUNT);
}

static void spell_site(struct spelling *name, const struct gale_config *config,
		       const struct gale_site *site)
{
	spell_text(name, site->vhost);
	spell_text(name, site->location);
	spell_text(name, config->groups[site->group].name);
	spell_text(name, site->backup_group == GALE_NO_GROUP ?
				 NULL :
				 config->groups[site->backup_group].name);
	spell_number(name, site->cache.ttl);
	spell_number(name, site->cache.max_object);
	spell_number(name, site->request_rules.count);
	for (u32 i = 0; i < site->request_rules.count; i++)
		spell_rule(name, site->request_rules.rules[i]);
	if (!site->rewrite)
		return;
	spell_bytes(name, site->rewrite->from.bytes, site->rewrite->from.length);
	spell_bytes(name, site->rewrite->to, site->rewrite->to_length);
}

static bool add_scope(struct gale_loader *loader, struct gale_site *site)
{
	struct gale_config *config = loader->config;
	struct gale_cache_scope *scope;
	struct spelling name = {};
	void **slot;

	if (!site->cache.mode || site->reply || site->group == GALE_NO_GROUP)
		return true;
	/* Its servers answer by who the client is, and no field of the request shows that. */
	if (gale_site_client_ca(site))
		return true;
	spell_site(&name, config, site);
	loader->scope_bytes += name.length;
	if (loader->scope_bytes > GALE_MAX_SCOPE_BYTES)
		return gale_refuse(
			loader, &site->place,
			"the request rules of all sites that cache add up to over %u MiB",
			GALE_MAX_SCOPE_BYTES >> 20);
	scope = gale_keep(loader, sizeof(*scope) + name.length);
	if (!scope)
		return false;
	name = (struct spelling){ .room = (u8 *)(scope + 1) };
	spell_site(&name, config, site);
	*scope = (struct gale_cache_scope){ config->cache.scopes, name.room, name.length, 0 };
	config->cache.scopes = scope;
	config->cache.per_node |= site->cache.mode == GALE_CACHE_PER_NODE;
	site->cache.scope = scope;
	slot = gale_check_memory(loader, gale_trie_insert(&config->cache.scope_names,
							  &config->arena, name.room, name.length));
	if (slot)
		*slot = scope;
	return slot;
}

static bool finish_purging(struct gale_loader *loader)
{
	const struct gale_entry *list = gale_latest_entry(loader, "cache_purge_acl");
	struct gale_cache_config *cache = &loader->config->cache;

	if (cache->purges && !list)
		return gale_refuse(loader, &gale_latest_entry(loader, "cache_purge")->place,
				   "cache_purge needs a cache_purge_acl that says who may purge");
	if (!cache->purges)
		return !list || gale_warn(loader, &list->place,
					  "cache_purge_acl has no effect without cache_purge");
	return gale_keep_networks(loader, &loader->purgers, &cache->purgers);
}

static bool warn_of_idle_settings(struct gale_loader *loader)
{
	static const char *const names[] = { "cache_size", "cache_fulfill",   "cache_bypass",
					     "cache_ttl",  "cache_use_stale", "cache_max_object" };
	const struct gale_config *config = loader->config;
	const struct gale_entry *entry;

	for (u32 i = 0; !config->cache.scopes && i < ARRAY_SIZE(names); i++) {
		entry = gale_latest_entry(loader, names[i]);
		if (entry)
			return gale_warn(loader, &entry->place,
					 "%s has no effect: the cache is off everywhere", names[i]);
	}
	entry = gale_latest_entry(loader, "cache_size");
	return !entry || !config->memory_limit || config->cache.size <= config->memory_limit / 2 ||
	       gale_warn(loader, &entry->place, "the cache takes half of memory_limit at most");
}

bool gale_cache_finish(struct gale_loader *loader)
{
	struct gale_cache_config *cache = &loader->config->cache;
	struct gale_site **sites = loader->sites.items;

	if (!add_scope(loader, &loader->config->top))
		return false;
	for (u32 i = 0; i < loader->sites.count; i++) {
		if (!add_scope(loader, sites[i]))
			return false;
		cond_resched();
	}
	cache->is_a_stage = cache->scopes || cache->purges;
	return finish_purging(loader) && warn_of_idle_settings(loader);
}
