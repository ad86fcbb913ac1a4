// SPDX-License-Identifier: GPL-2.0
#include "fw/config/trie.h"
#include "tests/unit/unit.h"

#define KEYS 400

static struct key {
	u8 bytes[8];
	u32 length;
} keys[KEYS];

/* Few letters make many shared starts. */
static void draw(struct key *key)
{
	key->length = unit_random(sizeof(key->bytes) + 1);
	for (u32 i = 0; i < key->length; i++)
		key->bytes[i] = unit_random(3);
}

static struct key *first_equal(const struct key *key, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (keys[i].length == key->length &&
		    !memcmp(keys[i].bytes, key->bytes, key->length))
			return &keys[i];
	return NULL;
}

TEST(agrees_with_a_list)
{
	struct gale_arena arena = {};
	struct gale_trie trie = {};
	struct key probe;

	for (u32 i = 0; i < KEYS; i++) {
		void **slot;

		draw(&keys[i]);
		slot = gale_trie_insert(&trie, &arena, keys[i].bytes, keys[i].length);
		CHECK(*slot == first_equal(&keys[i], i));
		*slot = *slot ?: &keys[i];
	}
	for (u32 i = 0; i < 5000; i++) {
		draw(&probe);
		CHECK(gale_trie_find(&trie, probe.bytes, probe.length) ==
		      first_equal(&probe, KEYS));
	}
	gale_arena_free(&arena);
}

TEST(an_arena_has_a_limit)
{
	struct gale_arena arena = {};

	CHECK(gale_arena_alloc(&arena, 100) && !arena.full);
	CHECK(!gale_arena_alloc(&arena, GALE_ARENA_MAX_MIB << 20) && arena.full);
	gale_arena_free(&arena);
}
