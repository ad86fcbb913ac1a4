/* SPDX-License-Identifier: GPL-2.0 */
/* A page is a block of the heap, so that ASan sees a reference too few or too many. */
#ifndef GALE_USER_MM_H
#define GALE_USER_MM_H

#include <linux/gfp.h>

#define PAGE_SIZE 4096UL

struct page {
	unsigned int references;
	unsigned int order;
	u8 bytes[];
};

static inline struct page *alloc_pages(int flags, unsigned int order)
{
	struct page *page = user_allocate(sizeof(*page) + (PAGE_SIZE << order), flags);

	if (page)
		*page = (struct page){ .references = 1, .order = order };
	return page;
}

#define alloc_page(flags) alloc_pages(flags, 0)
#define page_address(page) ((void *)(page)->bytes)
#define page_ref_count(page) ((page)->references)
#define page_is_pfmemalloc(page) false
#define compound_nr(page) (1UL << (page)->order)

static inline void get_page(struct page *page)
{
	page->references++;
}

static inline void put_page(struct page *page)
{
	if (!--page->references)
		free(page);
}

#endif
