/* SPDX-License-Identifier: GPL-2.0 */
/* One copy of the cache: an index that is read without a lock, and the order of eviction. */
#ifndef GALE_CACHE_SHELF_H
#define GALE_CACHE_SHELF_H

#include "fw/cache/object.h"

struct gale_shelf {
	struct rhltable index;

	spinlock_t lock ____cacheline_aligned; /* for every change; taken with softirqs off */
	struct gale_queues queues;
	u64 capacity;
	u64 reserved; /* for bodies that are arriving */
};

/* What a shelf has under a request's key. Its pointers last while the cache is pinned. */
struct gale_finding {
	struct gale_object *object; /* the newest that the request selects */
	struct gale_object *sibling; /* one that it does not select */
	bool passes; /* a recent response could not be stored */
};

/* These five sleep, and only one sweep may run at a time. */
int gale_shelf_init(struct gale_shelf *shelf);
void gale_shelf_destroy(struct gale_shelf *shelf);
/* Without memory for a new table of ghosts, it keeps the old. */
void gale_shelf_resize(struct gale_shelf *shelf, u64 capacity);
void gale_shelf_shrink(struct gale_shelf *shelf, u64 bytes);
u64 gale_shelf_sweep(struct gale_shelf *shelf, const struct gale_url_pattern *pattern);

void gale_shelf_find(struct gale_shelf *shelf, const struct gale_key *key,
		     const struct gale_head *request, s64 now, struct gale_finding *finding);
/* Takes a reference of its own, and removes what the object supersedes for that request. */
bool gale_shelf_add(struct gale_shelf *shelf, struct gale_object *object,
		    const struct gale_head *request);
/* It need not be there any more. */
void gale_shelf_remove(struct gale_shelf *shelf, struct gale_object *object);
/* Removes all that is stored for one URL, and returns the number of responses. */
u32 gale_shelf_purge(struct gale_shelf *shelf, const struct gale_url *url, u32 hash);
/* Evicts up to so many objects, and returns how many. */
unsigned long gale_shelf_evict(struct gale_shelf *shelf, unsigned long count);
bool gale_shelf_reserve(struct gale_shelf *shelf, u32 bytes);
void gale_shelf_release(struct gale_shelf *shelf, u64 bytes);

static inline u64 gale_shelf_largest_body(const struct gale_shelf *shelf)
{
	return READ_ONCE(shelf->capacity) / 4;
}

#endif
