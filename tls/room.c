// SPDX-License-Identifier: GPL-2.0
/* Short records go into the loop's arena, and long ones into its large pages. */
#include "fw/net/budget.h"
#include "tls/room.h"

#define SHORT_RECORD SZ_2K

static DEFINE_PER_CPU(struct gale_tls_job *, jobs);

static bool take_from_arena(struct gale_store *store, struct gale_chain *room, u32 length)
{
	u32 part;

	if (!gale_store_reserve(store, length <= SHORT_RECORD ? length : GALE_TLS_MAX_PREFIX))
		return false;
	part = min_t(u32, length, store->end - store->at);
	store->at += part;
	return gale_chain_share(store, room, store->page,
				PAGE_SIZE - (store->end - store->at) - part, part);
}

static bool take_piece(struct gale_store *store, struct gale_chain *room, u32 length)
{
	u32 part;

	if (room->bytes + length <= SHORT_RECORD ||
	    (store->large_left < GALE_TLS_MAX_PREFIX && !gale_store_turn_large_page(store)))
		return take_from_arena(store, room, length);
	part = min(length, store->large_left);
	store->large_left -= part;
	return gale_chain_share(store, room, gale_stock_newest(&store->large),
				GALE_LARGE_SIZE - store->large_left - part, part);
}

bool gale_tls_room_take(struct gale_loop *loop, struct gale_chain *room, u32 length)
{
	while (room->bytes < length) {
		if (!take_piece(&loop->store, room, length - room->bytes)) {
			gale_chain_clear(&loop->store, room);
			return false;
		}
	}
	return true;
}

void gale_tls_room_list(const struct gale_chain *room, u32 offset, struct scatterlist *list)
{
	const struct gale_block *block = room->first;
	const struct bio_vec *slice;

	for (slice = block->slices; slice < block->slices + block->end; slice++, offset = 0)
		if (slice->bv_len > offset)
			gale_tls_point(++list, slice->bv_page, slice->bv_offset + offset,
				       slice->bv_len - offset);
	sg_mark_end(list);
}

u8 *gale_tls_room_at(const struct gale_chain *room, u32 offset, u32 *length)
{
	const struct bio_vec *slice = room->first->slices;

	for (; offset >= slice->bv_len; slice++)
		offset -= slice->bv_len;
	*length = slice->bv_len - offset;
	return gale_slice_address(slice) + offset;
}

struct gale_tls_job *gale_tls_job(const struct gale_loop *loop)
{
	return per_cpu(jobs, loop->cpu);
}

int gale_tls_rooms_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(jobs, cpu) = kzalloc_node(GALE_TLS_JOB_SIZE, GFP_KERNEL, cpu_to_node(cpu));
		if (!per_cpu(jobs, cpu))
			return -ENOMEM;
		gale_budget_charge(GALE_TLS_JOB_SIZE);
	}
	return 0;
}

void gale_tls_rooms_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(jobs, cpu))
			gale_budget_charge(-GALE_TLS_JOB_SIZE);
		kfree_sensitive(per_cpu(jobs, cpu));
	}
}
