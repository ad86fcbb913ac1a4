/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a configuration that the cache acts on. */
#ifndef GALE_CONFIG_CACHING_H
#define GALE_CONFIG_CACHING_H

#include "fw/config/trie.h"
#include "fw/http/head.h"
#include "lib/address.h"

enum gale_cache_mode {
	GALE_CACHE_OFF,
	GALE_CACHE_SHARED,
	GALE_CACHE_PER_NODE,
};

/*
 * All that decides which response a site gets for a URL, spelled out as a name. Responses are
 * stored under the name's number, so a reload keeps just those whose scope is unchanged.
 */
struct gale_cache_scope {
	struct gale_cache_scope *next;
	const u8 *name;
	u32 name_length;
	u32 number; /* the module gives it, before the configuration is in force */
};

/* Of one site. */
struct gale_cache_rules {
	const struct gale_cache_scope *scope; /* NULL if the cache is off here */
	const struct gale_cache_path *paths; /* the list runs on into those of the outer levels */
	const struct gale_status_range *stale_codes;
	u32 path_count, stale_code_count;
	u32 ttl, max_object;
	u8 mode;
};

struct gale_cache_config {
	struct gale_cache_scope *scopes; /* NULL if no site caches */
	struct gale_trie scope_names;
	u64 size;
	bool per_node; /* some site has a copy on each */
	bool purges;
	bool is_a_stage; /* some site caches, or PURGE is answered */
	struct gale_cidr_set purgers;
};

/* Whether cache_fulfill and cache_bypass let the cache have a request. */
bool gale_cache_rules_allow(const struct gale_cache_rules *rules, const struct gale_head *request);

#endif
