/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of one loop. Only that loop uses it, but what it hands out may go back to any. */
#ifndef GALE_STORE_H
#define GALE_STORE_H

#include <linux/kernel.h>
#include <linux/mm.h>

#include "lib/fault.h"
#include "lib/stock.h"

/* For a variable on the fast path that a function fills before anything reads it. */
#define gale_uninitialized __attribute__((__uninitialized__))

/* Exchanges, attempts and blocks of slices all fit a cell, so one free list serves them. */
#define GALE_CELL_SIZE 512

#define GALE_LARGE_ORDER 3
#define GALE_LARGE_SIZE (PAGE_SIZE << GALE_LARGE_ORDER)

#ifdef GALE_DEBUG
#define GALE_SPARE_CELLS 0 /* a kept cell would hide its misuse from KASAN */
#else
#define GALE_SPARE_CELLS 512
#endif

struct gale_store {
	/* The arena: small pieces are written back to back, so that they leave as one slice. */
	struct page *page;
	u8 *at, *end;

	void *spare;
	u32 spare_count;
	long charged; /* bytes taken, less bytes given back */
	long references; /* the same for references to pages, but for the stocks' own */

	bool is_rich; /* memory is plentiful, so the stocks may grow */
	bool has_turned; /* a page, since its owner last cleared this */
	u32 large_left; /* at the end of the newest large page */
	struct gale_stock single, large;
};

void *gale_store_alloc(struct gale_store *store, size_t size, enum gale_fault_site site);
void gale_store_free(struct gale_store *store, void *memory, size_t size);
bool gale_store_turn_page(struct gale_store *store);
/* Fails unless the store is rich. */
bool gale_store_turn_large_page(struct gale_store *store);
/* Lets go of all pages but the arena's. */
void gale_store_trim(struct gale_store *store);
void gale_store_empty(struct gale_store *store);

/* The bytes that a trim would let go of. Any CPU may ask. */
static inline long gale_store_kept(const struct gale_store *store)
{
	return (max(READ_ONCE(store->single.count), 1U) - 1) * PAGE_SIZE +
	       READ_ONCE(store->large.count) * GALE_LARGE_SIZE;
}

/* The cell is not cleared. */
static inline void *gale_cell_get(struct gale_store *store, enum gale_fault_site site)
{
	void **cell = store->spare;

	if (unlikely(!cell))
		return gale_store_alloc(store, GALE_CELL_SIZE, site);
	store->spare = *cell;
	store->spare_count--;
	return cell;
}

static inline void gale_cell_put(struct gale_store *store, void *cell)
{
	if (unlikely(store->spare_count == GALE_SPARE_CELLS)) {
		gale_store_free(store, cell, GALE_CELL_SIZE);
		return;
	}
	*(void **)cell = store->spare;
	store->spare = cell;
	store->spare_count++;
}

/* Room for up to a page of contiguous bytes at store->at. The caller advances that. */
static inline bool gale_store_reserve(struct gale_store *store, u32 length)
{
	return store->end - store->at >= length || gale_store_turn_page(store);
}

static inline void gale_page_get(struct gale_store *store, struct page *page)
{
	get_page(page);
	store->references++;
}

static inline void gale_page_put(struct gale_store *store, struct page *page)
{
	store->references--;
	put_page(page);
}

#endif
