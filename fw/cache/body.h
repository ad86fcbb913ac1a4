/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A body in pages of its own. One loop appends to it while any loop reads: bytes below its length
 * never change, so they are sent by reference.
 */
#ifndef GALE_CACHE_BODY_H
#define GALE_CACHE_BODY_H

#include <linux/refcount.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "lib/chain.h"

/* A page, and its share of the array that finds it. */
#define GALE_BODY_PAGE_COST (PAGE_SIZE + 16)

struct gale_body {
	refcount_t users;
	struct xarray pages;
	u64 length; /* the writer's own; it tells readers by other means */
	unsigned long first; /* the pages before it are gone */
	struct work_struct undertaker;
};

struct gale_body *gale_body_new(void);
void gale_body_put(struct gale_body *body);
/* Moves bytes from the front of data, as far as one page takes them. Fails for want of memory. */
bool gale_body_append(struct gale_body *body, struct gale_store *store, struct gale_chain *data);
/* Frees some of the pages that lie wholly before a position. */
void gale_body_trim(struct gale_body *body, u64 position);
/* After a failure, to holds a part. */
bool gale_body_share(struct gale_body *body, struct gale_store *store, struct gale_chain *to,
		     u64 position, u32 length);
size_t gale_body_size(const struct gale_body *body);

static inline struct gale_body *gale_body_get(struct gale_body *body)
{
	refcount_inc(&body->users);
	return body;
}

/* Whether the next byte needs a new page. */
static inline bool gale_body_is_full(const struct gale_body *body)
{
	return !offset_in_page(body->length);
}

#endif
