// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "lib/store.h"

#define GFP_STORE (GFP_ATOMIC | __GFP_NOWARN)

void *gale_store_alloc(struct gale_store *store, size_t size, enum gale_fault_site site)
{
	void *memory = gale_fault(site) ? NULL : kmalloc(size, GFP_STORE);

	if (memory)
		store->charged += kmalloc_size_roundup(size);
	return memory;
}

void gale_store_free(struct gale_store *store, void *memory, size_t size)
{
	store->charged -= kmalloc_size_roundup(size);
	kfree(memory);
}

static void leave_page(struct gale_store *store)
{
	if (!store->page)
		return;
	gale_page_put(store, store->page);
	store->charged -= PAGE_SIZE;
	store->page = NULL;
	store->at = store->end = NULL;
}

/* Single pages, because a few bytes can pin one for as long as a request waits. */
bool gale_store_turn_page(struct gale_store *store)
{
	struct page *page = gale_fault(GALE_FAULT_PAGE) ? NULL : alloc_page(GFP_STORE);

	if (!page)
		return false;
	leave_page(store);
	store->page = page;
	store->at = page_address(page);
	store->end = store->at + PAGE_SIZE;
	store->charged += PAGE_SIZE;
	store->references++;
	return true;
}

void gale_store_empty(struct gale_store *store)
{
	leave_page(store);
	while (store->spare)
		gale_store_free(store, gale_cell_get(store, GALE_FAULT_BLOCK), GALE_CELL_SIZE);
}
