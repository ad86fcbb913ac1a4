// SPDX-License-Identifier: GPL-2.0
#include <linux/rhashtable.h>

#include "fw/cache/memory.h"
#include "fw/cache/shelf.h"
#include "fw/cache/vary.h"
#include "fw/net/budget.h"
#include "fw/observe/counters.h"

/* Under one URL, over all selectors, schemes and routes. It bounds the time of a look-up. */
#define MOST_VARIANTS 64
/* Objects that are evicted or looked at in one hold of the lock. */
#define BATCH 256
#define BYTES_PER_GHOST 2048
#define MOST_GHOSTS SZ_16M

/* The hash is keyed already. */
static u32 hash_itself(const void *hash, u32 length, u32 seed)
{
	return *(const u32 *)hash;
}

static inline int hashes_differ(struct rhashtable_compare_arg *wanted, const void *object)
{
	return ((const struct gale_object *)object)->item.hash != *(const u32 *)wanted->key;
}

static const struct rhashtable_params layout = {
	.head_offset = offsetof(struct gale_object, indexed),
	.key_offset = offsetof(struct gale_object, item.hash),
	.key_len = sizeof(u32),
	.hashfn = hash_itself,
	.obj_cmpfn = hashes_differ,
	.min_size = 1024,
	.automatic_shrinking = true,
};

/* Newest first. An object that is removed meanwhile still leads on to the next. */
#define for_each_variant(object, link, shelf, hash)                                          \
	rhl_for_each_entry_rcu(object, link, rhltable_lookup(&(shelf)->index, hash, layout), \
			       indexed)

void gale_shelf_find(struct gale_shelf *shelf, const struct gale_key *key,
		     const struct gale_head *request, s64 now, struct gale_finding *finding)
{
	struct gale_object *object;
	struct rhlist_head *link;

	*finding = (struct gale_finding){};
	rcu_read_lock();
	for_each_variant(object, link, shelf, &key->hash) {
		if (!gale_key_is(key, object->scope, gale_object_url(object)))
			continue;
		if (unlikely(!object->status)) {
			finding->passes |= now < gale_terms_expiry(&object->terms);
			gale_item_touch(&object->item);
		} else if (object->selector_end == object->target_end ||
			   gale_selector_matches(gale_object_selector(object), request)) {
			finding->object = object;
			break;
		} else {
			finding->sibling = finding->sibling ?: object;
		}
	}
	rcu_read_unlock();
}

/* The pin keeps the objects that a walk of the index passes. */
static int lock(struct gale_shelf *shelf) __acquires(&shelf->lock) __acquires(RCU)
{
	spin_lock_bh(&shelf->lock);
	rcu_read_lock();
	return gale_cache_pin();
}

static void unlock(struct gale_shelf *shelf, int pin) __releases(&shelf->lock) __releases(RCU)
{
	gale_cache_unpin(pin);
	rcu_read_unlock();
	spin_unlock_bh(&shelf->lock);
}

static void count(const struct gale_object *object, long sign)
{
	gale_count_add(GALE_COUNT_CACHE_OBJECTS, object->status ? sign : 0);
	gale_count_add(GALE_COUNT_CACHE_BYTES, sign * object->item.size);
}

static void take_off(struct gale_shelf *shelf, struct gale_object *object)
{
	rhltable_remove(&shelf->index, &object->indexed, layout);
	gale_queues_remove(&shelf->queues, &object->item);
	count(object, -1);
	gale_object_put(object);
}

static bool evict_one(struct gale_shelf *shelf)
{
	struct gale_item *item = gale_queues_victim(&shelf->queues);

	if (!item)
		return false;
	take_off(shelf, container_of(item, struct gale_object, item));
	gale_count(GALE_COUNT_CACHE_EVICTIONS);
	return true;
}

static u64 used(const struct gale_shelf *shelf)
{
	return gale_queues_bytes(&shelf->queues) + shelf->reserved +
	       shelf->queues.ghost_count * sizeof(struct gale_ghost);
}

static bool make_room(struct gale_shelf *shelf, u64 bytes)
{
	for (u32 evicted = 0; used(shelf) + bytes > shelf->capacity; evicted++)
		if (evicted == BATCH || !evict_one(shelf))
			return false;
	return true;
}

/* A note supersedes only a note. Returns whether one of them had proved itself. */
static bool supersede(struct gale_shelf *shelf, const struct gale_object *object,
		      const struct gale_head *request)
{
	struct gale_key key = { .url = gale_object_url(object), .scope = object->scope };
	struct rhlist_head *link;
	struct gale_object *old;
	bool proven = false;
	u32 kept = 0;

	for_each_variant(old, link, shelf, &object->item.hash) {
		if (gale_key_is(&key, old->scope, gale_object_url(old)) &&
		    (!old->status || (object->status &&
				      gale_selector_matches(gale_object_selector(old), request)))) {
			proven |= old->item.queue == GALE_QUEUE_MAIN || READ_ONCE(old->item.uses);
			take_off(shelf, old);
		} else if (++kept >= MOST_VARIANTS) {
			take_off(shelf, old);
		}
	}
	return proven;
}

bool gale_shelf_add(struct gale_shelf *shelf, struct gale_object *object,
		    const struct gale_head *request)
{
	int pin = lock(shelf);
	bool proven = supersede(shelf, object, request);
	bool added = make_room(shelf, object->item.size) &&
		     !rhltable_insert(&shelf->index, &object->indexed, layout);

	if (added) {
		refcount_inc(&object->users);
		gale_queues_add(&shelf->queues, &object->item, proven);
		count(object, 1);
	}
	unlock(shelf, pin);
	return added;
}

void gale_shelf_remove(struct gale_shelf *shelf, struct gale_object *object)
{
	int pin = lock(shelf);

	if (object->item.queue != GALE_QUEUE_NONE)
		take_off(shelf, object);
	unlock(shelf, pin);
}

static bool purge_one(struct gale_shelf *shelf, struct gale_object *object,
		      const struct gale_url_pattern *pattern)
{
	struct gale_url url = gale_object_url(object);

	if (!object->status || !gale_url_matches(pattern, &url))
		return false;
	take_off(shelf, object);
	gale_count(GALE_COUNT_CACHE_PURGED);
	return true;
}

/* Most unsafe requests name a URL that is not stored, and so need no lock. */
static bool may_have(struct gale_shelf *shelf, u32 hash)
{
	int pin = gale_cache_pin();
	bool found;

	rcu_read_lock();
	found = rhltable_lookup(&shelf->index, &hash, layout);
	rcu_read_unlock();
	gale_cache_unpin(pin);
	return found;
}

u32 gale_shelf_purge(struct gale_shelf *shelf, const struct gale_url *url, u32 hash)
{
	struct gale_url_pattern pattern = { .url = *url };
	struct gale_object *object;
	struct rhlist_head *link;
	u32 purged = 0;
	int pin;

	if (!may_have(shelf, hash))
		return 0;
	pin = lock(shelf);
	for_each_variant(object, link, shelf, &hash)
		purged += purge_one(shelf, object, &pattern);
	unlock(shelf, pin);
	return purged;
}

u64 gale_shelf_sweep(struct gale_shelf *shelf, const struct gale_url_pattern *pattern)
{
	int pin = lock(shelf);
	struct gale_item *item;
	u64 purged = 0, seen = 0;

	gale_queues_rewind(&shelf->queues);
	while ((item = gale_queues_step(&shelf->queues))) {
		purged += purge_one(shelf, container_of(item, struct gale_object, item), pattern);
		if (++seen % BATCH)
			continue;
		unlock(shelf, pin);
		cond_resched();
		pin = lock(shelf);
	}
	unlock(shelf, pin);
	return purged;
}

unsigned long gale_shelf_evict(struct gale_shelf *shelf, unsigned long count)
{
	unsigned long evicted = 0;
	int pin = lock(shelf);

	while (evicted < min_t(unsigned long, count, BATCH) && evict_one(shelf))
		evicted++;
	unlock(shelf, pin);
	return evicted;
}

void gale_shelf_shrink(struct gale_shelf *shelf, u64 bytes)
{
	bool more = true;

	while (more) {
		int pin = lock(shelf);

		for (u32 evicted = 0; more && evicted < BATCH; evicted++)
			more = used(shelf) > bytes && evict_one(shelf);
		unlock(shelf, pin);
		cond_resched();
	}
}

/* Bodies that may never be complete can displace only half of the others. */
bool gale_shelf_reserve(struct gale_shelf *shelf, u32 bytes)
{
	int pin = lock(shelf);
	bool reserved = shelf->reserved + bytes <= shelf->capacity / 2 && make_room(shelf, bytes);

	shelf->reserved += reserved ? bytes : 0;
	unlock(shelf, pin);
	return reserved;
}

void gale_shelf_release(struct gale_shelf *shelf, u64 bytes)
{
	spin_lock_bh(&shelf->lock);
	shelf->reserved -= bytes;
	spin_unlock_bh(&shelf->lock);
}

void gale_shelf_resize(struct gale_shelf *shelf, u64 capacity)
{
	u32 count = clamp_t(u64, capacity / BYTES_PER_GHOST, 1, MOST_GHOSTS);
	struct gale_ghost *ghosts =
		count == shelf->queues.ghost_count ? NULL : gale_alloc(count * sizeof(*ghosts));

	spin_lock_bh(&shelf->lock);
	WRITE_ONCE(shelf->capacity, capacity);
	if (ghosts) {
		swap(shelf->queues.ghosts, ghosts);
		shelf->queues.ghost_count = count;
	}
	spin_unlock_bh(&shelf->lock);
	gale_free(ghosts);
	gale_shelf_shrink(shelf, capacity);
}

int gale_shelf_init(struct gale_shelf *shelf)
{
	spin_lock_init(&shelf->lock);
	gale_queues_init(&shelf->queues);
	shelf->queues.ghosts = gale_alloc(sizeof(struct gale_ghost));
	shelf->queues.ghost_count = 1;
	if (shelf->queues.ghosts && !rhltable_init(&shelf->index, &layout))
		return 0;
	gale_free(shelf->queues.ghosts);
	return -ENOMEM;
}

void gale_shelf_destroy(struct gale_shelf *shelf)
{
	gale_shelf_shrink(shelf, 0);
	rhltable_destroy(&shelf->index);
	gale_free(shelf->queues.ghosts);
}
