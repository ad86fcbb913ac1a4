/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The order of eviction: S3-FIFO. A new item is on probation in a small queue, and enters the
 * main one only if it is used there, or comes back soon after it was evicted. So a scan passes
 * through the small queue alone. The caller locks all but gale_item_touch().
 */
#ifndef GALE_CACHE_QUEUES_H
#define GALE_CACHE_QUEUES_H

#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/list.h>

#define GALE_MOST_USES 3

enum gale_queue {
	GALE_QUEUE_SMALL,
	GALE_QUEUE_MAIN,
	GALE_QUEUE_NONE,
};

struct gale_item {
	struct list_head link;
	u32 size;
	u32 hash;
	u8 uses;
	u8 queue;
};

/* The trace of an item that failed its probation. */
struct gale_ghost {
	u32 hash;
	u32 serial;
};

struct gale_queues {
	struct list_head lists[GALE_QUEUE_NONE]; /* oldest first */
	u64 bytes[GALE_QUEUE_NONE];
	u64 count;
	struct gale_ghost *ghosts; /* the owner's memory; there must be one at least */
	u32 ghost_count, ghost_serial;
	struct list_head *cursor; /* what a walk visits next */
};

void gale_queues_init(struct gale_queues *queues);
/* Its size and hash are set. proven: it takes the place of one in the main queue. */
void gale_queues_add(struct gale_queues *queues, struct gale_item *item, bool proven);
void gale_queues_remove(struct gale_queues *queues, struct gale_item *item);
/* The item to remove next, found in bounded time; NULL if there is none. */
struct gale_item *gale_queues_victim(struct gale_queues *queues);
/* A walk meets each item that stays throughout, whatever happens between its steps. */
void gale_queues_rewind(struct gale_queues *queues);
struct gale_item *gale_queues_step(struct gale_queues *queues);

static inline u64 gale_queues_bytes(const struct gale_queues *queues)
{
	return queues->bytes[GALE_QUEUE_SMALL] + queues->bytes[GALE_QUEUE_MAIN];
}

/* The count saturates, so a popular item's line is only read. A lost update does no harm. */
static inline void gale_item_touch(struct gale_item *item)
{
	u8 uses = READ_ONCE(item->uses);

	if (uses < GALE_MOST_USES)
		WRITE_ONCE(item->uses, uses + 1);
}

#endif
