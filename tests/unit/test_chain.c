// SPDX-License-Identifier: GPL-2.0
/* Random work on chains, beside plain arrays that hold what each should contain. */
#include "tests/unit/chains.h"
#include "tests/unit/unit.h"

#define QUEUES 4
#define PAGES 3
#define FULL 20000

struct queue {
	struct gale_chain chain;
	u8 bytes[4 * FULL];
	u32 length;
};

static struct gale_store store;
static struct queue queues[QUEUES];
static struct page *pages[PAGES];
static u32 failures;

static void expect(struct queue *queue, const void *bytes, u32 length)
{
	memcpy(queue->bytes + queue->length, bytes, length);
	queue->length += length;
}

static bool counted(bool succeeded)
{
	failures += !succeeded;
	return succeeded;
}

/* Often the slice goes on where the last one ended, so that the two can merge. */
static struct bio_vec random_slice(void)
{
	static struct bio_vec slice;

	slice.bv_offset += slice.bv_len;
	if (!slice.bv_page || slice.bv_offset > PAGE_SIZE / 2 || unit_random(3)) {
		slice.bv_page = pages[unit_random(PAGES)];
		slice.bv_offset = unit_random(PAGE_SIZE / 2);
	}
	slice.bv_len = 1 + unit_random(unit_random(20) ? 30 : 2 * GALE_COPY_BELOW);
	return slice;
}

static void do_share(struct queue *to, struct queue *from)
{
	struct bio_vec slice = random_slice();

	if (counted(gale_chain_share(&store, &to->chain, slice.bv_page, slice.bv_offset,
				     slice.bv_len)))
		expect(to, slice.bv_page->bytes + slice.bv_offset, slice.bv_len);
}

static void do_clone(struct queue *to, struct queue *from)
{
	bool whole = counted(gale_chain_clone(&store, &to->chain, &from->chain));

	expect(to, from->bytes, whole ? from->length : to->chain.bytes - to->length);
}

static void do_move(struct queue *to, struct queue *from)
{
	gale_chain_move(&store, &to->chain, &from->chain);
	expect(to, from->bytes, from->length);
	from->length = 0;
}

static void do_drop(struct queue *to, struct queue *from)
{
	u32 length = unit_random(to->length + 1);

	gale_chain_drop(&store, &to->chain, length);
	to->length -= length;
	memmove(to->bytes, to->bytes + length, to->length);
}

static void do_compact(struct queue *to, struct queue *from)
{
	bool may_fail = user_failing_allocation;

	gale_chain_compact(&store, &to->chain);
	CHECK(may_fail || to->chain.pinned <= to->length / PAGE_SIZE + 2);
}

static void do_compose(struct queue *to, struct queue *from)
{
	u32 before = to->length;
	struct gale_pen pen;

	gale_pen_open(&pen, &store);
	for (u32 pieces = unit_random(12); pieces; pieces--) {
		struct bio_vec slice = random_slice();
		const u8 *bytes = slice.bv_page->bytes + slice.bv_offset;

		gale_pen_quote(&pen, unit_random(4) ? slice.bv_page : NULL, bytes, slice.bv_len);
		expect(to, bytes, slice.bv_len);
		if (unit_random(8))
			continue;
		gale_pen_move(&pen, &from->chain);
		expect(to, from->bytes, from->length);
		from->length = 0;
	}
	if (!counted(gale_pen_close(&pen, &to->chain)))
		to->length = before;
}

/* Every slice's page is paid for by that slice or by the rest of its run. */
static u32 check_block(const struct gale_block *block, u32 *pinned)
{
	CHECK(block->first < block->end && block->end <= GALE_BLOCK_SLICES);
	for (u32 i = block->first; i < block->end; i++) {
		const struct page *page = block->slices[i].bv_page;

		CHECK(block->slices[i].bv_len);
		if (block->pinned[i])
			CHECK_EQ(block->pinned[i], compound_nr(page));
		else
			CHECK(i + 1 < block->end && block->slices[i + 1].bv_page == page);
		*pinned += block->pinned[i];
	}
	return block->end - block->first;
}

static void check_all(void)
{
	long references = 0, pinned = store.single.count, cells = store.spare_count;
	static u8 bytes[sizeof(queues->bytes)];

	for (const struct queue *queue = queues; queue < queues + QUEUES; queue++) {
		const struct gale_block *last = NULL;
		u32 own = 0;

		CHECK_EQ(queue->chain.bytes, queue->length);
		CHECK_EQ(chain_read(&queue->chain, bytes), queue->length);
		CHECK(!memcmp(bytes, queue->bytes, queue->length));
		for (const struct gale_block *at = queue->chain.first; at; at = at->next) {
			references += check_block(last = at, &own);
			cells++;
		}
		CHECK(queue->chain.last == last);
		CHECK_EQ(queue->chain.pinned, own);
		pinned += own;
	}
	CHECK_EQ(store.references, references);
	CHECK_EQ(store.charged, pinned * PAGE_SIZE + cells * GALE_CELL_SIZE);
}

static void take_step(bool failing)
{
	static void (*const steps[])(struct queue *, struct queue *) = {
		do_share, do_share, do_share, do_share, do_share,   do_share,
		do_clone, do_move,  do_move,  do_drop,	do_compose,
	};
	u32 to = unit_random(QUEUES), from = (to + 1 + unit_random(QUEUES - 1)) % QUEUES;

	store.is_rich ^= !unit_random(1000);
	if (failing && !unit_random(4)) {
		gale_store_empty(&store);
		user_failing_allocation = 1 + unit_random(3);
	}
	if (unit_random(50))
		steps[unit_random(ARRAY_SIZE(steps))](&queues[to], &queues[from]);
	else
		do_compact(&queues[to], NULL);
	user_failing_allocation = 0;
	while (queues[to].length > FULL)
		do_drop(&queues[to], NULL);
}

static void run_model(bool failing)
{
	for (u32 order = 0; order < PAGES; order++) {
		pages[order] = alloc_pages(GFP_ATOMIC, order);
		for (u32 at = 0; at < PAGE_SIZE; at++)
			pages[order]->bytes[at] = unit_random(256);
	}
	for (u32 step = 0; step < 30000; step++) {
		unit_context("step %u", step);
		take_step(failing);
		check_all();
	}
	for (u32 i = 0; i < QUEUES; i++)
		gale_chain_clear(&store, &queues[i].chain);
	gale_store_empty(&store);
	CHECK_EQ(store.charged, 0);
	CHECK_EQ(store.references, 0);
	for (u32 i = 0; i < PAGES; i++)
		CHECK_EQ(pages[i]->references, 1);
}

TEST(chains_follow_the_model)
{
	run_model(false);
	CHECK_EQ(failures, 0);
}

TEST(chains_follow_the_model_while_allocations_fail)
{
	run_model(true);
	CHECK(failures > 100);
}

TEST(small_messages_become_one_slice)
{
	struct gale_chain *chain = &queues->chain;
	struct gale_pen pen;

	for (int i = 0; i < 3; i++) {
		gale_pen_open(&pen, &store);
		gale_pen_literal(&pen, "n=");
		gale_pen_print(&pen, "%d;", i);
		CHECK(gale_pen_close(&pen, chain));
	}
	CHECK_EQ(chain->first->end, 1);
	gale_pen_open(&pen, &store);
	gale_pen_literal(&pen, "lost");
	gale_pen_print(&pen, "%128d", 0);
	CHECK(!gale_pen_close(&pen, chain));
	chain_read(chain, queues->bytes);
	CHECK_STR(queues->bytes, "n=0;n=1;n=2;");
}
