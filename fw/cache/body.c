// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/body.h"
#include "fw/cache/memory.h"

/* So many pages are freed in one go where nothing may sleep. */
#define BATCH 256

struct gale_body *gale_body_new(void)
{
	struct gale_body *body = gale_cache_alloc(sizeof(*body));

	if (!body)
		return NULL;
	*body = (struct gale_body){ .users = REFCOUNT_INIT(1) };
	xa_init_flags(&body->pages, XA_FLAGS_LOCK_BH);
	return body;
}

static unsigned long pages_in(const struct gale_body *body)
{
	return DIV_ROUND_UP(body->length, PAGE_SIZE) - body->first;
}

size_t gale_body_size(const struct gale_body *body)
{
	return gale_cache_block_size(sizeof(*body)) + pages_in(body) * GALE_BODY_PAGE_COST +
	       (pages_in(body) > 1 ? sizeof(struct xa_node) : 0);
}

void gale_body_trim(struct gale_body *body, u64 position)
{
	unsigned long end = min_t(u64, position / PAGE_SIZE, body->first + BATCH);

	while (body->first < end)
		gale_cache_page_free(xa_erase_bh(&body->pages, body->first++));
}

static void destroy(struct gale_body *body)
{
	gale_body_trim(body, PAGE_ALIGN(body->length));
	/* A store that failed may have left empty nodes. */
	xa_destroy(&body->pages);
	gale_cache_free(body, sizeof(*body));
}

static void destroy_slowly(struct work_struct *work)
{
	struct gale_body *body = container_of(work, struct gale_body, undertaker);

	while (pages_in(body) > BATCH) {
		gale_body_trim(body, body->length);
		cond_resched();
	}
	destroy(body);
}

void gale_body_put(struct gale_body *body)
{
	if (!body || !refcount_dec_and_test(&body->users))
		return;
	if (pages_in(body) <= BATCH) {
		destroy(body);
		return;
	}
	INIT_WORK(&body->undertaker, destroy_slowly);
	queue_work(gale_cache_worker, &body->undertaker);
}

static struct page *last_page(struct gale_body *body)
{
	unsigned long index = body->length / PAGE_SIZE;
	struct page *page;

	if (!gale_body_is_full(body))
		return xa_load(&body->pages, index);
	page = gale_cache_page_alloc();
	if (page && xa_insert_bh(&body->pages, index, page, GFP_ATOMIC | __GFP_NOWARN)) {
		gale_cache_page_free(page);
		return NULL;
	}
	return page;
}

bool gale_body_append(struct gale_body *body, struct gale_store *store, struct gale_chain *data)
{
	struct page *page = last_page(body);

	if (!page)
		return false;
	do {
		const struct bio_vec *slice = &data->first->slices[data->first->first];
		u32 offset = offset_in_page(body->length);
		u32 part = min_t(u32, slice->bv_len, PAGE_SIZE - offset);

		memcpy(page_address(page) + offset, page_address(slice->bv_page) + slice->bv_offset,
		       part);
		body->length += part;
		gale_chain_drop(store, data, part);
	} while (data->bytes && !gale_body_is_full(body));
	return true;
}

bool gale_body_share(struct gale_body *body, struct gale_store *store, struct gale_chain *to,
		     u64 position, u32 length)
{
	while (length) {
		struct page *page = xa_load(&body->pages, position / PAGE_SIZE);
		u32 offset = offset_in_page(position);
		u32 part = min_t(u32, length, PAGE_SIZE - offset);

		if (WARN_ON_ONCE(!page) || !gale_chain_share(store, to, page, offset, part))
			return false;
		position += part;
		length -= part;
	}
	return true;
}
