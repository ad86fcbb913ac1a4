/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pages of one size, kept to be used again once their other holders have let go: a new page would
 * first be cleared, byte for byte. All zero is an empty one.
 */
#ifndef GALE_STOCK_H
#define GALE_STOCK_H

#include <linux/mm.h>

#define GALE_STOCK_PAGES 64

struct gale_stock {
	u32 oldest, count;
	struct page *pages[GALE_STOCK_PAGES];
};

/*
 * Both add to *charged what the stock grows by. The first returns its newest page, which nobody
 * else holds, and leaves it at most so many. If it returns NULL, nothing has changed.
 */
struct page *gale_stock_turn(struct gale_stock *stock, u32 order, u32 most, long *charged);
/* Keeps only the newest few. */
void gale_stock_trim(struct gale_stock *stock, u32 most, long *charged);

static inline struct page *gale_stock_newest(const struct gale_stock *stock)
{
	return stock->pages[(stock->oldest + stock->count - 1) % GALE_STOCK_PAGES];
}

#endif
