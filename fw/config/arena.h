/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is taken piece by piece and freed all at once. A zeroed arena is empty. */
#ifndef GALE_CONFIG_ARENA_H
#define GALE_CONFIG_ARENA_H

#include <linux/types.h>

#define GALE_ARENA_MAX_MIB 128

struct gale_arena {
	struct gale_arena_chunk *chunks;
	u8 *next;
	size_t left;
	size_t size; /* of all chunks */
	bool full; /* a piece was refused because of GALE_ARENA_MAX_MIB */
};

/* Returns zeroed memory, or NULL; may sleep. */
void *gale_arena_alloc(struct gale_arena *arena, size_t size);
/* The arena may lie in its own memory. */
void gale_arena_free(struct gale_arena *arena);

#endif
