/* SPDX-License-Identifier: GPL-2.0 */
/* The cache as a whole. It takes no memory until a configuration turns it on. */
#ifndef GALE_CACHE_CACHE_H
#define GALE_CACHE_CACHE_H

#include "fw/cache/shelf.h"
#include "fw/config/config.h"

/* One for each NUMA node; NULL until the cache is first turned on. */
extern struct gale_shelf *gale_shelves;

/* These sleep, and the caller runs one at a time. old is NULL at a start. */
int gale_cache_prepare(const struct gale_config *config, const struct gale_config *old);
/* config is NULL at a stop. The budget has its limit by now. */
void gale_cache_commit(const struct gale_config *config);
/* No loop may use the cache any more, and nobody may relieve it. */
void gale_cache_exit(void);

/* In any context: evicts for as long as the budget is under pressure. */
void gale_cache_relieve(void);
/* Both return how many responses they removed. The second sleeps. */
u64 gale_cache_purge_url(const struct gale_url *url);
u64 gale_cache_purge(const struct gale_url_pattern *pattern);

static inline struct gale_shelf *gale_shelf_for(const struct gale_cache_rules *rules)
{
	return &gale_shelves[rules->mode == GALE_CACHE_PER_NODE ? numa_node_id() : 0];
}

#endif
