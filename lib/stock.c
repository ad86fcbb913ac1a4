// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "lib/fault.h"
#include "lib/stock.h"

/* Single pages will do in the place of a large one, which therefore leaves the reserves alone. */
#define SINGLE_FLAGS (GFP_ATOMIC | __GFP_NOWARN)
#define LARGE_FLAGS (GFP_NOWAIT | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC)

static struct page *take_oldest(struct gale_stock *stock)
{
	stock->count--;
	return stock->pages[stock->oldest++ % GALE_STOCK_PAGES];
}

void gale_stock_trim(struct gale_stock *stock, u32 most, long *charged)
{
	while (stock->count > most) {
		struct page *page = take_oldest(stock);

		*charged -= compound_nr(page) * PAGE_SIZE;
		put_page(page);
	}
}

/* A page from the kernel's emergency reserve has to go back there. */
static bool is_reusable(struct page *page)
{
	return page_ref_count(page) == 1 && !page_is_pfmemalloc(page);
}

struct page *gale_stock_turn(struct gale_stock *stock, u32 order, u32 most, long *charged)
{
	struct page *page;

	if (gale_fault(GALE_FAULT_PAGE))
		return NULL;
	if (stock->count && is_reusable(stock->pages[stock->oldest % GALE_STOCK_PAGES])) {
		page = take_oldest(stock);
	} else {
		page = alloc_pages(order ? LARGE_FLAGS : SINGLE_FLAGS, order);
		if (!page)
			return NULL;
		*charged += PAGE_SIZE << order;
	}
	gale_stock_trim(stock, most - 1, charged);
	stock->pages[(stock->oldest + stock->count++) % GALE_STOCK_PAGES] = page;
	return page;
}
