/* SPDX-License-Identifier: GPL-2.0 */
/* The fetches that are under way, by key, so that misses can join one and a purge can void it. */
#ifndef GALE_CACHE_CLAIMS_H
#define GALE_CACHE_CLAIMS_H

#include "fw/cache/shelf.h"

/* The lock of its key guards the link and the two flags. */
struct gale_cache_claim {
	struct hlist_node link;
	struct gale_key key;
	struct gale_shelf *shelf;
	u32 variant; /* a digest of what the request selects, as far as that is known */
	bool open; /* others may join it */
	bool voided; /* what it brings is not to be stored */
};

void gale_claims_init(void);
/* In softirq. This lock comes before that of a shelf. */
spinlock_t *gale_claims_lock(const struct gale_key *key);
/* With the lock held. Finds an open one like this. */
struct gale_cache_claim *gale_claims_find(const struct gale_cache_claim *like);
void gale_claims_add(struct gale_cache_claim *claim);

void gale_claims_void(const struct gale_url *url, u32 hash);
/* These two sleep. */
void gale_claims_void_all(const struct gale_url_pattern *pattern);
void gale_claims_visit(void (*visit)(struct gale_cache_claim *claim, const void *data),
		       const void *data);

#endif
