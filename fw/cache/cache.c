// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/cache.h"
#include "fw/cache/claims.h"
#include "fw/cache/memory.h"
#include "fw/net/budget.h"
#include "fw/net/compat.h"
#include "fw/observe/counters.h"

struct gale_shelf *gale_shelves __read_mostly;
static struct shrinker *shrinker;
static u32 last_scope;
static DEFINE_MUTEX(sweep_lock);

#define for_each_shelf(shelf) \
	for (struct gale_shelf *shelf = gale_shelves; shelf < gale_shelves + nr_node_ids; shelf++)

static unsigned long count_objects(struct shrinker *unused, struct shrink_control *control)
{
	unsigned long count = 0;

	for_each_shelf(shelf) count += READ_ONCE(shelf->queues.count);
	return count ?: SHRINK_EMPTY;
}

static unsigned long evict_objects(struct shrinker *unused, struct shrink_control *control)
{
	unsigned long evicted = 0;

	for_each_shelf(shelf) evicted +=
		gale_shelf_evict(shelf, DIV_ROUND_UP(control->nr_to_scan, nr_online_nodes));
	return evicted ?: SHRINK_STOP;
}

/* What is evicted counts until it is freed, so each step waits for that. */
static void relieve(struct work_struct *work)
{
	/* Pressure can also come from the host's limit on TCP, which evicting would not ease. */
	if (gale_budget_used() < gale_budget_limit() / 4 * 3 ||
	    count_objects(NULL, NULL) == SHRINK_EMPTY)
		return;
	for_each_shelf(shelf) gale_shelf_shrink(shelf, gale_queues_bytes(&shelf->queues) / 4 * 3);
	srcu_barrier(&gale_cache_readers);
	queue_work(gale_cache_worker, work);
}

static DECLARE_WORK(relief, relieve);

void gale_cache_relieve(void)
{
	if (smp_load_acquire(&gale_shelves))
		queue_work(gale_cache_worker, &relief);
}

static void destroy_shelves(struct gale_shelf *shelves, u32 count)
{
	while (count--)
		gale_shelf_destroy(&shelves[count]);
	gale_free(shelves);
	gale_cache_memory_close();
}

static int open_shelves(void)
{
	struct gale_shelf *shelves;
	u32 count = 0;

	if (gale_cache_memory_open())
		return -ENOMEM;
	shelves = gale_alloc(nr_node_ids * sizeof(*shelves));
	while (shelves && count < nr_node_ids && !gale_shelf_init(&shelves[count]))
		count++;
	if (count < nr_node_ids) {
		destroy_shelves(shelves, count);
		return -ENOMEM;
	}
	gale_keys_init();
	gale_claims_init();
	smp_store_release(&gale_shelves, shelves);
	return 0;
}

/* The low bit of a key's scope is its scheme. */
static void number_scopes(const struct gale_config *config, const struct gale_config *old)
{
	for (struct gale_cache_scope *scope = config->cache.scopes; scope; scope = scope->next) {
		const struct gale_cache_scope *same =
			old ? gale_trie_find(&old->cache.scope_names, scope->name,
					     scope->name_length) :
			      NULL;

		scope->number = same ? same->number : (last_scope += 2);
		cond_resched();
	}
}

int gale_cache_prepare(const struct gale_config *config, const struct gale_config *old)
{
	if (!config->cache.scopes)
		return 0;
	if (!gale_shelves && open_shelves())
		return -ENOMEM;
	shrinker = shrinker ?: gale_shrinker_new("gale-cache", count_objects, evict_objects);
	number_scopes(config, old);
	return shrinker ? 0 : -ENOMEM;
}

static u64 capacity_of(const struct gale_config *config, u32 node)
{
	u64 size;

	if (!config || !config->cache.scopes)
		return 0;
	size = min_t(u64, config->cache.size, gale_budget_limit() / 2);
	if (!config->cache.per_node)
		return node ? 0 : size;
	return node_online(node) ? size / nr_online_nodes : 0;
}

void gale_cache_commit(const struct gale_config *config)
{
	if (!gale_shelves)
		return;
	for_each_shelf(shelf) gale_shelf_resize(shelf, capacity_of(config, shelf - gale_shelves));
}

void gale_cache_exit(void)
{
	if (!gale_shelves)
		return;
	if (shrinker)
		gale_shrinker_free(shrinker);
	cancel_work_sync(&relief);
	flush_workqueue(gale_cache_worker);
	destroy_shelves(gale_shelves, nr_node_ids);
}

/* Claims come first: a fetch that stores before it is voided is then found on its shelf. */
u64 gale_cache_purge_url(const struct gale_url *url)
{
	u32 hash = gale_url_hash(url);
	u64 purged = 0;

	gale_claims_void(url, hash);
	for_each_shelf(shelf) purged += gale_shelf_purge(shelf, url, hash);
	return purged;
}

u64 gale_cache_purge(const struct gale_url_pattern *pattern)
{
	u64 purged = 0;

	if (!smp_load_acquire(&gale_shelves))
		return 0;
	if (!pattern->is_prefix)
		return gale_cache_purge_url(&pattern->url);
	gale_claims_void_all(pattern);
	mutex_lock(&sweep_lock);
	for_each_shelf(shelf) purged += gale_shelf_sweep(shelf, pattern);
	mutex_unlock(&sweep_lock);
	return purged;
}
