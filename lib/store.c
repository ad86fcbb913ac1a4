// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "lib/store.h"

void *gale_store_alloc(struct gale_store *store, size_t size, enum gale_fault_site site)
{
	void *memory = gale_fault(site) ? NULL : kmalloc(size, GFP_ATOMIC | __GFP_NOWARN);

	if (memory)
		store->charged += kmalloc_size_roundup(size);
	return memory;
}

void gale_store_free(struct gale_store *store, void *memory, size_t size)
{
	store->charged -= kmalloc_size_roundup(size);
	kfree(memory);
}

/* Single pages, because a few bytes can pin one for as long as a request waits. */
bool gale_store_turn_page(struct gale_store *store)
{
	struct page *page = gale_stock_turn(&store->single, 0,
					    store->is_rich ? GALE_STOCK_PAGES : 1, &store->charged);

	if (!page)
		return false;
	store->page = page;
	store->at = page_address(page);
	store->end = store->at + PAGE_SIZE;
	store->has_turned = true;
	return true;
}

bool gale_store_turn_large_page(struct gale_store *store)
{
	if (!store->is_rich) {
		gale_store_trim(store);
		return false;
	}
	if (!gale_stock_turn(&store->large, GALE_LARGE_ORDER, GALE_STOCK_PAGES, &store->charged))
		return false;
	store->large_left = GALE_LARGE_SIZE;
	store->has_turned = true;
	return true;
}

void gale_store_trim(struct gale_store *store)
{
	gale_stock_trim(&store->single, 1, &store->charged);
	gale_stock_trim(&store->large, 0, &store->charged);
	store->large_left = 0;
}

void gale_store_empty(struct gale_store *store)
{
	gale_store_trim(store);
	gale_stock_trim(&store->single, 0, &store->charged);
	store->page = NULL;
	store->at = store->end = NULL;
	while (store->spare)
		gale_store_free(store, gale_cell_get(store, GALE_FAULT_BLOCK), GALE_CELL_SIZE);
}
