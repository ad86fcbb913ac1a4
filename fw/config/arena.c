// SPDX-License-Identifier: GPL-2.0
#include "fw/config/arena.h"

#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "lib/fault.h"

/* A sanitizer sees an overrun only where each piece is an allocation of its own. */
#if defined(__SANITIZE_ADDRESS__) || defined(__clang__) && !defined(__KERNEL__)
#define CHUNK_SIZE 0
#else
#define CHUNK_SIZE 16384
#endif

struct gale_arena_chunk {
	struct gale_arena_chunk *next;
	u8 bytes[];
};

static u8 *add_chunk(struct gale_arena *arena, size_t size)
{
	struct gale_arena_chunk *chunk;

	arena->full = arena->size + size > (size_t)GALE_ARENA_MAX_MIB << 20;
	if (arena->full)
		return NULL;
	chunk = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (!chunk)
		return NULL;
	chunk->next = arena->chunks;
	arena->chunks = chunk;
	arena->size += size;
	return chunk->bytes;
}

void *gale_arena_alloc(struct gale_arena *arena, size_t size)
{
	const size_t header = sizeof(struct gale_arena_chunk);
	u8 *piece;

	if (gale_fault(GALE_FAULT_CONFIG))
		return NULL;
	if (header + size > CHUNK_SIZE / 4)
		return add_chunk(arena, header + size);
	size = (size + sizeof(u64) - 1) & ~(sizeof(u64) - 1);
	if (size >= arena->left) {
		piece = add_chunk(arena, CHUNK_SIZE);
		if (!piece)
			return NULL;
		arena->next = piece;
		arena->left = CHUNK_SIZE - header;
	}
	piece = arena->next;
	arena->next += size;
	arena->left -= size;
	return piece;
}

void gale_arena_free(struct gale_arena *arena)
{
	struct gale_arena_chunk *chunk = arena->chunks, *next;

	for (; chunk; chunk = next) {
		next = chunk->next;
		kvfree(chunk);
		cond_resched();
	}
}
