// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "fw/cache/claims.h"

#define BUCKETS 1024

/* Closed claims can be many for one URL, so a search does not pass them. */
static struct bucket {
	spinlock_t lock;
	struct hlist_head lists[2]; /* by whether a claim began as open */
} buckets[BUCKETS];

void gale_claims_init(void)
{
	for (u32 i = 0; i < BUCKETS; i++)
		spin_lock_init(&buckets[i].lock);
}

static struct bucket *bucket_of(u32 hash)
{
	return &buckets[hash % BUCKETS];
}

spinlock_t *gale_claims_lock(const struct gale_key *key)
{
	return &bucket_of(key->hash)->lock;
}

struct gale_cache_claim *gale_claims_find(const struct gale_cache_claim *like)
{
	struct gale_cache_claim *claim;

	lockdep_assert_held(gale_claims_lock(&like->key));
	hlist_for_each_entry(claim, &bucket_of(like->key.hash)->lists[true], link)
		if (claim->open && claim->shelf == like->shelf && claim->variant == like->variant &&
		    gale_key_is(&like->key, claim->key.scope, claim->key.url))
			return claim;
	return NULL;
}

void gale_claims_add(struct gale_cache_claim *claim)
{
	lockdep_assert_held(gale_claims_lock(&claim->key));
	hlist_add_head(&claim->link, &bucket_of(claim->key.hash)->lists[claim->open]);
}

static void visit_bucket(struct bucket *bucket,
			 void (*visit)(struct gale_cache_claim *claim, const void *data),
			 const void *data)
{
	struct gale_cache_claim *claim;

	spin_lock_bh(&bucket->lock);
	for (u32 i = 0; i < ARRAY_SIZE(bucket->lists); i++)
		hlist_for_each_entry(claim, &bucket->lists[i], link)
			visit(claim, data);
	spin_unlock_bh(&bucket->lock);
}

void gale_claims_visit(void (*visit)(struct gale_cache_claim *claim, const void *data),
		       const void *data)
{
	for (u32 i = 0; i < BUCKETS; i++) {
		visit_bucket(&buckets[i], visit, data);
		cond_resched();
	}
}

static void void_if_matches(struct gale_cache_claim *claim, const void *pattern)
{
	if (!gale_url_matches(pattern, &claim->key.url))
		return;
	claim->open = false;
	claim->voided = true;
}

void gale_claims_void(const struct gale_url *url, u32 hash)
{
	visit_bucket(bucket_of(hash), void_if_matches, &(struct gale_url_pattern){ .url = *url });
}

void gale_claims_void_all(const struct gale_url_pattern *pattern)
{
	gale_claims_visit(void_if_matches, pattern);
}
