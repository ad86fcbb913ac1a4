// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/queues.h"
#include "tests/unit/unit.h"

#define POPULAR 20000
#define REQUESTS 300000
#define KEYS (POPULAR + REQUESTS)

static struct gale_item items[KEYS];
static struct gale_ghost ghosts[4096];
static struct gale_queues queues;
static u32 trace[REQUESTS];

static void reset(void)
{
	gale_queues_init(&queues);
	queues.ghosts = memset(ghosts, 0, sizeof(ghosts));
	queues.ghost_count = ARRAY_SIZE(ghosts);
	for (u32 key = 0; key < KEYS; key++)
		items[key] = (struct gale_item){ .size = 1,
						 .hash = (key + 1) * 2654435761U,
						 .queue = GALE_QUEUE_NONE };
}

/* Zipf with an exponent of 1. With scans, each fifth run of requests is for keys used once. */
static void make_trace(bool scans)
{
	static u32 sums[POPULAR];
	u32 total = 0;

	for (u32 rank = 0; rank < POPULAR; rank++)
		sums[rank] = total += 100000000 / (rank + 1);
	for (u32 at = 0; at < REQUESTS; at++) {
		u32 point = unit_random(total), low = 0, high = POPULAR - 1;

		while (low < high) {
			u32 middle = (low + high) / 2;

			if (sums[middle] > point)
				high = middle;
			else
				low = middle + 1;
		}
		trace[at] = scans && at / 3000 % 5 == 4 ? POPULAR + at : low;
	}
}

static bool use(struct gale_item *item, u32 capacity)
{
	if (item->queue != GALE_QUEUE_NONE) {
		gale_item_touch(item);
		return true;
	}
	while (gale_queues_bytes(&queues) >= capacity)
		gale_queues_remove(&queues, gale_queues_victim(&queues));
	item->uses = 0;
	gale_queues_add(&queues, item, false);
	return false;
}

/* One queue, in which a hit moves to the end. */
static bool use_lru(struct gale_item *item, u32 capacity)
{
	bool hit = item->queue != GALE_QUEUE_NONE;

	if (hit)
		gale_queues_remove(&queues, item);
	else if (queues.count == capacity)
		gale_queues_remove(&queues, container_of(queues.lists[GALE_QUEUE_MAIN].next,
							 struct gale_item, link));
	gale_queues_add(&queues, item, true);
	return hit;
}

static double hit_ratio(bool (*policy)(struct gale_item *item, u32 capacity), u32 capacity)
{
	u32 hits = 0;

	reset();
	for (u32 at = 0; at < REQUESTS; at++)
		hits += policy(&items[trace[at]], capacity);
	return (double)hits / REQUESTS;
}

TEST(the_hit_ratio_beats_lru_on_zipf_traces)
{
	for (u32 scans = 0; scans < 2; scans++) {
		make_trace(scans);
		for (u32 capacity = POPULAR / 100; capacity <= POPULAR / 10; capacity *= 10) {
			double ours = hit_ratio(use, capacity), lru = hit_ratio(use_lru, capacity);

			if (getenv("UNIT_FIGURES"))
				fprintf(stderr, "scans %u, room for %u: %.3f, LRU %.3f\n", scans,
					capacity, ours, lru);
			CHECK(ours > lru);
		}
	}
}

TEST(a_scan_leaves_what_is_in_use)
{
	reset();
	for (u32 at = 0; at < 160; at++)
		use(&items[at % 80], 100);
	for (u32 key = 1000; key < 9000; key++)
		use(&items[key], 100);
	for (u32 key = 0; key < 80; key++)
		CHECK(use(&items[key], 100));
}

TEST(a_walk_meets_all_that_stays_while_items_come_move_and_go)
{
	for (u32 round = 0; round < 20; round++) {
		bool is_due[200] = {};
		struct gale_item *item;

		reset();
		for (u32 at = 0; at < 500; at++)
			use(&items[unit_random(200)], 50);
		for (u32 key = 0; key < 200; key++)
			is_due[key] = items[key].queue != GALE_QUEUE_NONE;
		gale_queues_rewind(&queues);
		while ((item = gale_queues_step(&queues))) {
			is_due[item - items] = false;
			use(&items[unit_random(200)], 50);
			for (u32 key = 0; key < 200; key++)
				is_due[key] &= items[key].queue != GALE_QUEUE_NONE;
		}
		CHECK(!memchr(is_due, true, sizeof(is_due)));
	}
}
