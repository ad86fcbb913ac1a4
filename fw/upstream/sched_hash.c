// SPDX-License-Identifier: GPL-2.0
/*
 * Consistent hashing. Each server puts marks on a circle, at places that follow from its address
 * alone, and owns the slots up to each. The slots are a table, so a look-up is one read.
 */
#include "fw/net/budget.h"
#include "fw/upstream/server.h"

#define SLOTS SZ_64K
#define MARKS_PER_WEIGHT 16

/* Nodes must agree, so it is no secret; a client can only choose its own server with it. */
static const siphash_key_t common_key = { { 0x656c6167, 0x68736168 } };

u64 gale_sched_key(const void *data, size_t length)
{
	return siphash(data, length, &common_key);
}

/* Of two marks in one slot the higher rank wins, whatever the order of the servers. */
static void place_marks(struct gale_tier *tier, u32 index, u32 *ranks)
{
	const char *name = tier->servers[index]->name;
	u64 seed = gale_sched_key(name, strlen(name));
	u32 mark;

	for (mark = 0; mark < tier->weights[index] * MARKS_PER_WEIGHT; mark++) {
		u64 hash = siphash_2u64(seed, mark, &common_key);
		u32 slot = hash % SLOTS, rank = hash >> 32 | 1;

		if (rank > ranks[slot]) {
			ranks[slot] = rank;
			tier->table[slot] = index;
		}
	}
}

static bool build(struct gale_tier *tier)
{
	u32 *ranks, index, first = 0;

	tier->table = gale_alloc(SLOTS * sizeof(*tier->table));
	ranks = tier->table ? gale_alloc(SLOTS * sizeof(*ranks)) : NULL;
	if (!ranks)
		return false;
	for (index = 0; index < tier->count; index++) {
		place_marks(tier, index, ranks);
		cond_resched();
	}
	while (!ranks[first])
		first++;
	for (index = first + SLOTS - 1; index > first; index--)
		if (!ranks[index % SLOTS])
			tier->table[index % SLOTS] = tier->table[(index + 1) % SLOTS];
	gale_free(ranks);
	return true;
}

/* The keys of a server that is down are spread over the others, and no other key moves. */
static u32 propose(const struct gale_tier *tier, const struct gale_choice *choice, u32 round)
{
	u64 hash = round ? siphash_2u64(choice->key, round, &common_key) : choice->key;

	return tier->table[hash % SLOTS];
}

const struct gale_sched gale_sched_hash = {
	.build = build,
	.propose = propose,
	.is_keyed = true,
};
