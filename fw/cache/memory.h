/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of the cache. All of it is charged to the budget, and none of this sleeps. */
#ifndef GALE_CACHE_MEMORY_H
#define GALE_CACHE_MEMORY_H

#include <linux/srcu.h>
#include <linux/workqueue.h>

#include "fw/cache/stored.h"
#include "fw/cache/url.h"
#include "fw/cache/vary.h"

/* Up to this size, a block wastes less than GALE_BLOCK_STEP bytes. */
#define GALE_LARGEST_PACKED 4096
#define GALE_BLOCK_STEP 128

/*
 * Objects are freed behind a grace period of this. It is not plain RCU because a hit is found in
 * one call from the front end and sent in another, and holds no reference in between.
 */
extern struct srcu_struct gale_cache_readers;
/* It runs one work at a time. */
extern struct workqueue_struct *gale_cache_worker;

/* Room for one call in softirq. */
struct gale_cache_scratch {
	u8 head[GALE_LONGEST_STORED_HEAD + GALE_STORED_SLACK];
	union {
		u8 selector[GALE_LONGEST_SELECTOR];
		u8 url[GALE_LONGEST_URL];
	};
};

struct gale_cache_scratch *gale_cache_scratch(void);

/* These two sleep. Closing waits until all that was let go is freed. */
int gale_cache_memory_open(void);
void gale_cache_memory_close(void);

void *gale_cache_alloc(size_t size);
void gale_cache_free(void *block, size_t size);
/* What a block of that size takes. */
size_t gale_cache_block_size(size_t size);
struct page *gale_cache_page_alloc(void);
void gale_cache_page_free(struct page *page);

/* The raw calls, hidden from sparse: neither it nor lockdep can follow a pin across calls. */
static inline int gale_cache_pin(void)
{
	int pin = __srcu_read_lock(&gale_cache_readers);

	__release(&gale_cache_readers);
	return pin;
}

static inline void gale_cache_unpin(int pin)
{
	__acquire(&gale_cache_readers);
	__srcu_read_unlock(&gale_cache_readers, pin);
}

#endif
