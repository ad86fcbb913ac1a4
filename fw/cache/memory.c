// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "fw/cache/memory.h"
#include "fw/net/budget.h"

#define GFP_CACHE (GFP_ATOMIC | __GFP_NOWARN | __GFP_NOMEMALLOC)

struct srcu_struct gale_cache_readers;
struct workqueue_struct *gale_cache_worker;
static struct kmem_cache *slabs[GALE_LARGEST_PACKED / GALE_BLOCK_STEP];
static struct gale_cache_scratch __percpu *scratch;

struct gale_cache_scratch *gale_cache_scratch(void)
{
	return this_cpu_ptr(scratch);
}

int gale_cache_memory_open(void)
{
	int error = init_srcu_struct(&gale_cache_readers);
	char name[32];

	if (error)
		return error;
	gale_cache_worker = alloc_ordered_workqueue("gale_cache", WQ_MEM_RECLAIM);
	scratch = alloc_percpu(struct gale_cache_scratch);
	error = gale_cache_worker && scratch ? 0 : -ENOMEM;
	for (u32 i = 0; !error && i < ARRAY_SIZE(slabs); i++) {
		snprintf(name, sizeof(name), "gale_cache_%u", (i + 1) * GALE_BLOCK_STEP);
		slabs[i] = kmem_cache_create(name, (i + 1) * GALE_BLOCK_STEP, 0, 0, NULL);
		error = slabs[i] ? 0 : -ENOMEM;
	}
	if (error)
		gale_cache_memory_close();
	return error;
}

void gale_cache_memory_close(void)
{
	srcu_barrier(&gale_cache_readers);
	if (gale_cache_worker)
		destroy_workqueue(gale_cache_worker);
	cleanup_srcu_struct(&gale_cache_readers);
	free_percpu(scratch);
	for (u32 i = 0; i < ARRAY_SIZE(slabs); i++) {
		kmem_cache_destroy(slabs[i]);
		slabs[i] = NULL;
	}
}

size_t gale_cache_block_size(size_t size)
{
	return size <= GALE_LARGEST_PACKED ? round_up(size, GALE_BLOCK_STEP) :
					     kmalloc_size_roundup(size);
}

static struct kmem_cache *slab_for(size_t size)
{
	return slabs[(size - 1) / GALE_BLOCK_STEP];
}

void *gale_cache_alloc(size_t size)
{
	void *block;

	if (gale_fault(GALE_FAULT_CACHE))
		return NULL;
	block = size <= GALE_LARGEST_PACKED ? kmem_cache_alloc(slab_for(size), GFP_CACHE) :
					      kmalloc(size, GFP_CACHE);
	if (block)
		gale_budget_charge(gale_cache_block_size(size));
	return block;
}

void gale_cache_free(void *block, size_t size)
{
	if (size <= GALE_LARGEST_PACKED)
		kmem_cache_free(slab_for(size), block);
	else
		kfree(block);
	gale_budget_charge(-gale_cache_block_size(size));
}

struct page *gale_cache_page_alloc(void)
{
	struct page *page = gale_fault(GALE_FAULT_CACHE) ? NULL : alloc_page(GFP_CACHE);

	if (page)
		gale_budget_charge(PAGE_SIZE);
	return page;
}

void gale_cache_page_free(struct page *page)
{
	put_page(page);
	gale_budget_charge(-PAGE_SIZE);
}
