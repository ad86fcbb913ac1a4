// SPDX-License-Identifier: GPL-2.0
/*
 * Short records go into the loop's arena. Long ones go into large pages, which are used again
 * once their other holders have let go: a new page would first be cleared, byte for byte.
 */
#include "fw/net/budget.h"
#include "tls/room.h"

#define SHORT_RECORD SZ_2K
#define LARGE_ORDER 3
#define LARGE_SIZE (PAGE_SIZE << LARGE_ORDER)
#define LARGE_FLAGS (GFP_NOWAIT | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC)
#define KEPT_PAGES 64
#define KEPT_FOR (MSEC_PER_SEC / 4)

struct stock {
	struct gale_tls_job *job;
	struct gale_task sweeper;
	u64 used_at;
	u32 left; /* in the newest page */
	u32 oldest, count;
	struct page *pages[KEPT_PAGES];
};

static DEFINE_PER_CPU(struct stock, stocks);

static struct page *take_oldest(struct stock *stock)
{
	stock->count--;
	return stock->pages[stock->oldest++ % KEPT_PAGES];
}

static void release_oldest(struct stock *stock)
{
	put_page(take_oldest(stock));
	gale_budget_charge(-LARGE_SIZE);
}

static void release_all(struct stock *stock)
{
	while (stock->count)
		release_oldest(stock);
	stock->left = 0;
}

static void sweep(struct gale_task *task)
{
	struct stock *stock = container_of(task, struct stock, sweeper);

	if (gale_pressure() || task->loop->now >= stock->used_at + KEPT_FOR)
		release_all(stock);
	else
		gale_task_run_by(task, stock->used_at + KEPT_FOR);
}

static bool turn_large_page(struct stock *stock, struct gale_loop *loop)
{
	struct page *page;

	/* Records in single pages pin no more than they need. */
	if (gale_window() < SZ_256K) {
		release_all(stock);
		return false;
	}
	if (stock->count && page_ref_count(stock->pages[stock->oldest % KEPT_PAGES]) == 1) {
		page = take_oldest(stock);
	} else {
		page = gale_fault(GALE_FAULT_PAGE) ? NULL : alloc_pages(LARGE_FLAGS, LARGE_ORDER);
		if (!page)
			return false;
		gale_budget_charge(LARGE_SIZE);
		if (stock->count == KEPT_PAGES)
			release_oldest(stock);
	}
	stock->pages[(stock->oldest + stock->count++) % KEPT_PAGES] = page;
	stock->left = LARGE_SIZE;
	stock->used_at = loop->now;
	gale_task_run_by(&stock->sweeper, loop->now + KEPT_FOR);
	return true;
}

static bool take_from_arena(struct gale_store *store, struct gale_chain *room, u32 length)
{
	u32 part;

	if (!gale_store_reserve(store, length <= SHORT_RECORD ? length : GALE_TLS_MAX_PREFIX))
		return false;
	part = min_t(u32, length, store->end - store->at);
	store->at += part;
	return gale_chain_share(store, room, store->page,
				PAGE_SIZE - (store->end - store->at) - part, part);
}

static bool take_piece(struct gale_loop *loop, struct gale_chain *room, u32 length)
{
	struct stock *stock = per_cpu_ptr(&stocks, loop->cpu);
	u32 part;

	if (room->bytes + length <= SHORT_RECORD ||
	    (stock->left < GALE_TLS_MAX_PREFIX && !turn_large_page(stock, loop)))
		return take_from_arena(&loop->store, room, length);
	part = min(length, stock->left);
	stock->left -= part;
	return gale_chain_share(&loop->store, room,
				stock->pages[(stock->oldest + stock->count - 1) % KEPT_PAGES],
				LARGE_SIZE - stock->left - part, part);
}

bool gale_tls_room_take(struct gale_loop *loop, struct gale_chain *room, u32 length)
{
	while (room->bytes < length) {
		if (!take_piece(loop, room, length - room->bytes)) {
			gale_chain_clear(&loop->store, room);
			return false;
		}
	}
	return true;
}

void gale_tls_room_list(const struct gale_chain *room, u32 offset, struct scatterlist *list)
{
	const struct gale_block *block = room->first;
	const struct bio_vec *slice;

	for (slice = block->slices; slice < block->slices + block->end; slice++, offset = 0)
		if (slice->bv_len > offset)
			gale_tls_point(++list, slice->bv_page, slice->bv_offset + offset,
				       slice->bv_len - offset);
	sg_mark_end(list);
}

u8 *gale_tls_room_at(const struct gale_chain *room, u32 offset, u32 *length)
{
	const struct bio_vec *slice = room->first->slices;

	for (; offset >= slice->bv_len; slice++)
		offset -= slice->bv_len;
	*length = slice->bv_len - offset;
	return gale_slice_address(slice) + offset;
}

struct gale_tls_job *gale_tls_job(const struct gale_loop *loop)
{
	return per_cpu(stocks, loop->cpu).job;
}

int gale_tls_rooms_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct stock *stock = per_cpu_ptr(&stocks, cpu);

		stock->job = kzalloc_node(GALE_TLS_JOB_SIZE, GFP_KERNEL, cpu_to_node(cpu));
		if (!stock->job)
			return -ENOMEM;
		gale_budget_charge(GALE_TLS_JOB_SIZE);
		gale_task_init(&stock->sweeper, gale_loop_of(cpu), sweep);
	}
	return 0;
}

void gale_tls_rooms_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct stock *stock = per_cpu_ptr(&stocks, cpu);

		release_all(stock);
		if (stock->job)
			gale_budget_charge(-GALE_TLS_JOB_SIZE);
		kfree_sensitive(stock->job);
	}
}
