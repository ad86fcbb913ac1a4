// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "lib/stock.h"
#include "tests/unit/unit.h"

TEST(a_page_is_used_again_only_when_nobody_holds_it)
{
	struct gale_stock stock = {};
	long charged = 0;
	struct page *first = gale_stock_turn(&stock, 0, 4, &charged), *second;

	get_page(first);
	second = gale_stock_turn(&stock, 0, 4, &charged);
	CHECK(second != first);
	CHECK(gale_stock_newest(&stock) == second);
	put_page(first);
	CHECK(gale_stock_turn(&stock, 0, 4, &charged) == first);
	CHECK_EQ(charged, 2 * PAGE_SIZE);
	gale_stock_trim(&stock, 0, &charged);
	CHECK_EQ(charged, 0);
}

TEST(held_pages_leave_a_full_stock_to_their_holders)
{
	struct page *held[3 * GALE_STOCK_PAGES];
	struct gale_stock stock = {};
	long charged = 0;

	for (u32 i = 0; i < ARRAY_SIZE(held); i++)
		get_page(held[i] = gale_stock_turn(&stock, 1, GALE_STOCK_PAGES, &charged));
	CHECK_EQ(charged, GALE_STOCK_PAGES * 2 * PAGE_SIZE);
	gale_stock_trim(&stock, 1, &charged);
	CHECK_EQ(charged, 2 * PAGE_SIZE);
	for (u32 i = 0; i < ARRAY_SIZE(held); i++) {
		CHECK_EQ(page_ref_count(held[i]), held[i] == gale_stock_newest(&stock) ? 2 : 1);
		put_page(held[i]);
	}
	gale_stock_trim(&stock, 0, &charged);
}

TEST(a_turn_that_finds_no_memory_changes_nothing)
{
	struct gale_stock stock = {};
	long charged = 0;
	struct page *page = gale_stock_turn(&stock, 0, 1, &charged);

	get_page(page);
	user_failing_allocation = 1;
	CHECK(!gale_stock_turn(&stock, 0, 1, &charged));
	CHECK(gale_stock_newest(&stock) == page);
	CHECK_EQ(charged, PAGE_SIZE);
	put_page(page);
	gale_stock_trim(&stock, 0, &charged);
}
