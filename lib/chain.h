/* SPDX-License-Identifier: GPL-2.0 */
/* A queue of bytes, held as references to slices of pages. All zero is an empty one. */
#ifndef GALE_CHAIN_H
#define GALE_CHAIN_H

#include <linux/bvec.h>
#include <linux/string.h>

#include "lib/store.h"

#define GALE_BLOCK_SLICES 27
/* Below this, a copy costs less than one more fragment in TCP and in the driver. */
#define GALE_COPY_BELOW 768

/* A block in a chain is never empty, and neither is a slice. */
struct gale_block {
	struct gale_block *next;
	u16 first, end;
	/* The pages that each slice pins. The last of a run from one page answers for the run. */
	u16 pinned[GALE_BLOCK_SLICES];
	struct bio_vec slices[GALE_BLOCK_SLICES];
};

struct gale_chain {
	struct gale_block *first, *last;
	u32 bytes;
	u32 pinned; /* in pages */
};

/* page is the head of a compound page. A chain that fails to grow keeps what it had. */
bool gale_chain_share(struct gale_store *store, struct gale_chain *chain, struct page *page,
		      u32 offset, u32 length);
/* After a failure, to holds a part of from. */
bool gale_chain_clone(struct gale_store *store, struct gale_chain *to,
		      const struct gale_chain *from);
void gale_chain_join(struct gale_store *store, struct gale_chain *to, struct gale_chain *from);
/* Removes bytes from the front. */
void gale_chain_drop(struct gale_store *store, struct gale_chain *chain, u32 bytes);
/* Copies the bytes into pages that they fill. A failure changes nothing. */
void gale_chain_compact(struct gale_store *store, struct gale_chain *chain);
/* Moves the first bytes of from behind to. A failure changes nothing. */
bool gale_chain_take(struct gale_store *store, struct gale_chain *to, struct gale_chain *from,
		     u32 bytes);

/* Moves all of from behind to. It cannot fail. */
static inline void gale_chain_move(struct gale_store *store, struct gale_chain *to,
				   struct gale_chain *from)
{
	if (!to->first)
		*to = *from;
	else if (from->first)
		gale_chain_join(store, to, from);
	*from = (struct gale_chain){};
}

static inline void gale_chain_clear(struct gale_store *store, struct gale_chain *chain)
{
	if (chain->first)
		gale_chain_drop(store, chain, chain->bytes);
}

/*
 * A pen composes a message from copied and shared pieces, and remembers a failure until it is
 * closed. While it is open, nothing else may use the store's arena.
 */
struct gale_pen {
	struct gale_store *store;
	u8 *start; /* written to the arena from here on, and not yet in the chain */
	struct gale_chain chain;
	bool failed;
};

static inline void gale_pen_open(struct gale_pen *pen, struct gale_store *store)
{
	pen->store = store;
	pen->start = store->at;
	pen->chain = (struct gale_chain){};
	pen->failed = false;
}

void gale_pen_write_across(struct gale_pen *pen, const void *data, u32 length);
void gale_pen_share(struct gale_pen *pen, struct page *page, const u8 *data, u32 length);
void gale_pen_move(struct gale_pen *pen, struct gale_chain *from);
/* Quotes the first bytes of a chain, which keeps them. */
void gale_pen_quote_chain(struct gale_pen *pen, const struct gale_chain *from, u32 bytes);
/* Up to 127 bytes. */
__printf(2, 3) void gale_pen_print(struct gale_pen *pen, const char *format, ...);
/* Appends the whole message to a chain, or nothing. */
bool gale_pen_close(struct gale_pen *pen, struct gale_chain *to);

static __always_inline void gale_pen_write(struct gale_pen *pen, const void *data, u32 length)
{
	struct gale_store *store = pen->store;
	u8 *at = store->at;

	if (unlikely(store->end - at <= length)) {
		gale_pen_write_across(pen, data, length);
		return;
	}
	store->at = at + length;
	memcpy(at, data, length);
}

/* For short text in a buffer of at least 16 bytes, which then needs no call to memcpy. */
static __always_inline void gale_pen_write_padded(struct gale_pen *pen, const void *data,
						  u32 length)
{
	struct gale_store *store = pen->store;
	u8 *at = store->at;

	if (unlikely(length > 16 || store->end - at <= 16)) {
		gale_pen_write_across(pen, data, length);
		return;
	}
	store->at = at + length;
	memcpy(at, data, 16);
}

#define gale_pen_literal(pen, text) gale_pen_write(pen, "" text, sizeof(text) - 1)

/* Shares the bytes if they lie in a page and are worth it, or else copies them. */
static inline void gale_pen_quote(struct gale_pen *pen, struct page *page, const u8 *data,
				  u32 length)
{
	if (length >= GALE_COPY_BELOW && page)
		gale_pen_share(pen, page, data, length);
	else
		gale_pen_write(pen, data, length);
}

#endif
