// SPDX-License-Identifier: GPL-2.0
#include "lib/chain.h"

_Static_assert(sizeof(struct gale_block) <= GALE_CELL_SIZE, "a block is a cell");

static __always_inline bool extend_last(struct gale_chain *chain, struct page *page, u32 offset,
					u32 length)
{
	struct bio_vec *last = &chain->last->slices[chain->last->end - 1];

	if (last->bv_page != page || last->bv_offset + last->bv_len != offset)
		return false;
	last->bv_len += length;
	chain->bytes += length;
	return true;
}

static __always_inline bool add_block(struct gale_store *store, struct gale_chain *chain)
{
	struct gale_block *block = gale_cell_get(store, GALE_FAULT_BLOCK);

	if (!block)
		return false;
	block->next = NULL;
	block->first = block->end = 0;
	if (chain->last)
		chain->last->next = block;
	else
		chain->first = block;
	chain->last = block;
	return true;
}

static __always_inline bool share(struct gale_store *store, struct gale_chain *chain,
				  struct page *page, u32 offset, u32 length)
{
	struct gale_block *block = chain->last;
	u32 index;

	if (block && extend_last(chain, page, offset, length))
		return true;
	if (!block || block->end == GALE_BLOCK_SLICES) {
		if (!add_block(store, chain))
			return false;
		block = chain->last;
	}
	index = block->end++;
	block->slices[index] =
		(struct bio_vec){ .bv_page = page, .bv_len = length, .bv_offset = offset };
	if (index > block->first && block->slices[index - 1].bv_page == page) {
		block->pinned[index] = block->pinned[index - 1];
		block->pinned[index - 1] = 0;
	} else {
		block->pinned[index] = compound_nr(page);
		chain->pinned += block->pinned[index];
		store->charged += block->pinned[index] * PAGE_SIZE;
	}
	gale_page_get(store, page);
	chain->bytes += length;
	return true;
}

static noinline bool share_anyhow(struct gale_store *store, struct gale_chain *chain,
				  struct page *page, u32 offset, u32 length)
{
	return share(store, chain, page, offset, length);
}

/* Most chains are a single slice. Their copy of the code has no call, and saves no register. */
bool gale_chain_share(struct gale_store *store, struct gale_chain *chain, struct page *page,
		      u32 offset, u32 length)
{
	if (!chain->last && store->spare)
		return share(store, chain, page, offset, length);
	return share_anyhow(store, chain, page, offset, length);
}

static noinline bool clone_all(struct gale_store *store, struct gale_chain *to,
			       const struct gale_chain *from)
{
	const struct gale_block *block;
	u32 index;

	for (block = from->first; block; block = block->next) {
		for (index = block->first; index < block->end; index++) {
			const struct bio_vec *slice = &block->slices[index];

			if (!gale_chain_share(store, to, slice->bv_page, slice->bv_offset,
					      slice->bv_len))
				return false;
		}
	}
	return true;
}

static const struct bio_vec *only_slice(const struct gale_chain *chain)
{
	const struct gale_block *block = chain->first;

	if (!block || block->slices[block->first].bv_len != chain->bytes)
		return NULL;
	return &block->slices[block->first];
}

bool gale_chain_clone(struct gale_store *store, struct gale_chain *to,
		      const struct gale_chain *from)
{
	const struct bio_vec *slice = only_slice(from);

	if (!slice)
		return clone_all(store, to, from);
	return gale_chain_share(store, to, slice->bv_page, slice->bv_offset, slice->bv_len);
}

/* Leaves from dangling. Short chains are folded in, or each could cost a block. */
noinline void gale_chain_join(struct gale_store *store, struct gale_chain *to,
			      struct gale_chain *from)
{
	struct gale_block *tail = to->last, *block = from->first;
	u32 index;

	if (block->next || tail->end + block->end - block->first > GALE_BLOCK_SLICES) {
		tail->next = block;
		to->last = from->last;
		to->bytes += from->bytes;
		to->pinned += from->pinned;
		return;
	}
	for (index = block->first; index < block->end; index++) {
		const struct bio_vec *slice = &block->slices[index];

		if (extend_last(to, slice->bv_page, slice->bv_offset, slice->bv_len)) {
			gale_page_put(store, slice->bv_page);
			store->charged -= block->pinned[index] * PAGE_SIZE;
			continue;
		}
		tail->slices[tail->end] = *slice;
		tail->pinned[tail->end++] = block->pinned[index];
		to->bytes += slice->bv_len;
		to->pinned += block->pinned[index];
	}
	gale_cell_put(store, block);
}

static noinline void drop_slices(struct gale_store *store, struct gale_chain *chain, u32 bytes)
{
	chain->bytes -= bytes;
	while (bytes) {
		struct gale_block *block = chain->first;
		struct bio_vec *slice = &block->slices[block->first];

		if (bytes < slice->bv_len) {
			slice->bv_offset += bytes;
			slice->bv_len -= bytes;
			return;
		}
		bytes -= slice->bv_len;
		chain->pinned -= block->pinned[block->first];
		store->charged -= block->pinned[block->first] * PAGE_SIZE;
		gale_page_put(store, slice->bv_page);
		if (++block->first < block->end)
			continue;
		chain->first = block->next;
		if (!chain->first)
			chain->last = NULL;
		gale_cell_put(store, block);
	}
}

void gale_chain_drop(struct gale_store *store, struct gale_chain *chain, u32 bytes)
{
	const struct bio_vec *slice = only_slice(chain);
	struct page *page;

	if (!slice || bytes != chain->bytes || store->spare_count == GALE_SPARE_CELLS) {
		drop_slices(store, chain, bytes);
		return;
	}
	page = slice->bv_page;
	store->charged -= chain->pinned * PAGE_SIZE;
	gale_cell_put(store, chain->first);
	*chain = (struct gale_chain){};
	gale_page_put(store, page);
}

noinline void gale_chain_compact(struct gale_store *store, struct gale_chain *chain)
{
	struct gale_chain dense = {};
	const struct gale_block *block;
	struct gale_pen pen;
	u32 index;

	gale_pen_open(&pen, store);
	for (block = chain->first; block; block = block->next) {
		for (index = block->first; index < block->end; index++) {
			const struct bio_vec *slice = &block->slices[index];

			gale_pen_write(&pen, (u8 *)page_address(slice->bv_page) + slice->bv_offset,
				       slice->bv_len);
		}
	}
	if (!gale_pen_close(&pen, &dense))
		return;
	gale_chain_clear(store, chain);
	*chain = dense;
}

bool gale_chain_take(struct gale_store *store, struct gale_chain *to, struct gale_chain *from,
		     u32 bytes)
{
	struct gale_pen pen;

	if (bytes == from->bytes) {
		gale_chain_move(store, to, from);
		return true;
	}
	gale_pen_open(&pen, store);
	gale_pen_quote_chain(&pen, from, bytes);
	if (!gale_pen_close(&pen, to))
		return false;
	gale_chain_drop(store, from, bytes);
	return true;
}

static __always_inline bool share_written(struct gale_pen *pen, struct gale_chain *to)
{
	struct gale_store *store = pen->store;

	return store->at == pen->start ||
	       gale_chain_share(store, to, store->page, PAGE_SIZE - (store->end - pen->start),
				store->at - pen->start);
}

static void lift(struct gale_pen *pen)
{
	if (!share_written(pen, &pen->chain))
		pen->failed = true;
	pen->start = pen->store->at;
}

noinline void gale_pen_write_across(struct gale_pen *pen, const void *data, u32 length)
{
	struct gale_store *store = pen->store;
	const u8 *from = data;

	while (length && !pen->failed) {
		u32 part = min_t(u32, length, store->end - store->at);

		if (!part) {
			lift(pen);
			if (!gale_store_turn_page(store))
				pen->failed = true;
			pen->start = store->at;
			continue;
		}
		memcpy(store->at, from, part);
		store->at += part;
		from += part;
		length -= part;
	}
}

noinline void gale_pen_share(struct gale_pen *pen, struct page *page, const u8 *data, u32 length)
{
	lift(pen);
	if (!gale_chain_share(pen->store, &pen->chain, page, data - (u8 *)page_address(page),
			      length))
		pen->failed = true;
}

noinline void gale_pen_move(struct gale_pen *pen, struct gale_chain *from)
{
	lift(pen);
	gale_chain_move(pen->store, &pen->chain, from);
}

void gale_pen_quote_chain(struct gale_pen *pen, const struct gale_chain *from, u32 bytes)
{
	for (const struct gale_block *block = from->first; bytes; block = block->next) {
		for (u32 index = block->first; index < block->end && bytes; index++) {
			const struct bio_vec *slice = &block->slices[index];
			u32 length = min(slice->bv_len, bytes);

			gale_pen_quote(pen, slice->bv_page,
				       (u8 *)page_address(slice->bv_page) + slice->bv_offset,
				       length);
			bytes -= length;
		}
	}
}

noinline void gale_pen_print(struct gale_pen *pen, const char *format, ...)
{
	va_list arguments;
	char text[128];
	int length;

	va_start(arguments, format);
	length = vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (length >= (int)sizeof(text))
		pen->failed = true;
	else
		gale_pen_write(pen, text, length);
}

static noinline bool close_in_pieces(struct gale_pen *pen, struct gale_chain *to)
{
	lift(pen);
	if (unlikely(pen->failed)) {
		gale_chain_clear(pen->store, &pen->chain);
		return false;
	}
	gale_chain_move(pen->store, to, &pen->chain);
	return true;
}

bool gale_pen_close(struct gale_pen *pen, struct gale_chain *to)
{
	if (pen->chain.first || pen->failed)
		return close_in_pieces(pen, to);
	return share_written(pen, to);
}
