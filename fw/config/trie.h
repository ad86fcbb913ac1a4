/* SPDX-License-Identifier: GPL-2.0 */
/* A map from byte strings to pointers. A look-up costs by the key's length, not by their number. */
#ifndef GALE_CONFIG_TRIE_H
#define GALE_CONFIG_TRIE_H

#include "fw/config/arena.h"

/* A node, and the map below it. A zeroed one is an empty map. */
struct gale_trie {
	struct gale_trie *child, *sibling;
	const u8 *label;
	u32 length;
	u8 first; /* of label */
	void *value;
};

/*
 * Returns where the key's value is kept, which holds NULL for a new key, or NULL without memory.
 * The place is valid until the next insertion. The key must live as long as the map.
 */
void **gale_trie_insert(struct gale_trie *trie, struct gale_arena *arena, const void *key,
			u32 length);
void *gale_trie_find(const struct gale_trie *trie, const void *key, u32 length);
/*
 * The value of the longest key that text starts with, or NULL; *length becomes that key's.
 * backwards reads the text from its last byte to its first.
 */
void *gale_trie_longest(const struct gale_trie *trie, const u8 *text, u32 *length, bool backwards);

#endif
