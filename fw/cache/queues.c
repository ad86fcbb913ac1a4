// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/queues.h"

#define SMALL_SHARE 10
#define MOST_REPRIEVES 256

void gale_queues_init(struct gale_queues *queues)
{
	*queues = (struct gale_queues){};
	INIT_LIST_HEAD(&queues->lists[GALE_QUEUE_SMALL]);
	INIT_LIST_HEAD(&queues->lists[GALE_QUEUE_MAIN]);
}

static struct gale_ghost *ghost_of(struct gale_queues *queues, const struct gale_item *item)
{
	return &queues->ghosts[(u64)item->hash * queues->ghost_count >> 32];
}

static void append(struct gale_queues *queues, struct gale_item *item, enum gale_queue queue)
{
	item->queue = queue;
	list_add_tail(&item->link, &queues->lists[queue]);
	if (queue == GALE_QUEUE_MAIN && queues->cursor == &queues->lists[queue])
		queues->cursor = &item->link;
	queues->bytes[queue] += item->size;
	queues->count++;
}

void gale_queues_add(struct gale_queues *queues, struct gale_item *item, bool proven)
{
	const struct gale_ghost *ghost = ghost_of(queues, item);

	proven |=
		ghost->hash == item->hash && queues->ghost_serial - ghost->serial <= queues->count;
	append(queues, item, proven ? GALE_QUEUE_MAIN : GALE_QUEUE_SMALL);
}

void gale_queues_remove(struct gale_queues *queues, struct gale_item *item)
{
	if (queues->cursor == &item->link)
		queues->cursor = item->link.next;
	list_del(&item->link);
	queues->bytes[item->queue] -= item->size;
	queues->count--;
	item->queue = GALE_QUEUE_NONE;
}

static struct gale_item *oldest(struct gale_queues *queues)
{
	bool small = queues->bytes[GALE_QUEUE_SMALL] * SMALL_SHARE >= gale_queues_bytes(queues);

	return container_of(queues->lists[small ? GALE_QUEUE_SMALL : GALE_QUEUE_MAIN].next,
			    struct gale_item, link);
}

struct gale_item *gale_queues_victim(struct gale_queues *queues)
{
	struct gale_item *item;

	if (!queues->count)
		return NULL;
	for (u32 reprieves = 0;; reprieves++) {
		u8 uses;

		item = oldest(queues);
		uses = READ_ONCE(item->uses);
		if (!uses || reprieves == MOST_REPRIEVES)
			break;
		WRITE_ONCE(item->uses, item->queue == GALE_QUEUE_MAIN ? uses - 1 : 0);
		gale_queues_remove(queues, item);
		append(queues, item, GALE_QUEUE_MAIN);
	}
	if (item->queue == GALE_QUEUE_SMALL)
		*ghost_of(queues, item) = (struct gale_ghost){ item->hash, ++queues->ghost_serial };
	return item;
}

void gale_queues_rewind(struct gale_queues *queues)
{
	queues->cursor = queues->lists[GALE_QUEUE_SMALL].next;
}

/* Items move only to the end of the main queue, which is where the walk ends. */
struct gale_item *gale_queues_step(struct gale_queues *queues)
{
	struct list_head *link = queues->cursor;

	if (link == &queues->lists[GALE_QUEUE_SMALL])
		link = queues->lists[GALE_QUEUE_MAIN].next;
	if (link == &queues->lists[GALE_QUEUE_MAIN]) {
		queues->cursor = NULL;
		return NULL;
	}
	queues->cursor = link->next;
	return container_of(link, struct gale_item, link);
}
