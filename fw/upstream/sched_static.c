// SPDX-License-Identifier: GPL-2.0
/* Weighted round robin. One whole cycle is laid out at load, and each loop walks it alone. */
#include <linux/gcd.h>
#include <linux/random.h>
#include <linux/sort.h>

#include "fw/net/budget.h"
#include "fw/upstream/sched.h"

#define INDEX_BITS 16

static int compare(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

/* Each server's turns are evenly spaced over the cycle, from a phase of its own. */
static void place_turns(const struct gale_tier *tier, u32 divisor, u64 *turns)
{
	u32 index, turn;

	for (index = 0; index < tier->count; index++) {
		u32 weight = tier->weights[index] / divisor;
		u64 phase = ((2ULL * index + 1) << 31) / tier->count;

		for (turn = 0; turn < weight; turn++)
			*turns++ = (((u64)turn << 32) + phase) / weight << INDEX_BITS | index;
	}
}

bool gale_cycle_build(struct gale_tier *tier)
{
	u32 index, divisor = 0, total = 0;
	u64 *turns;

	for (index = 0; index < tier->count; index++) {
		divisor = gcd(divisor, tier->weights[index]);
		total += tier->weights[index];
	}
	tier->table_size = total / divisor;
	tier->table = gale_alloc(tier->table_size * sizeof(*tier->table));
	turns = tier->table ? gale_alloc(tier->table_size * sizeof(*turns)) : NULL;
	if (!turns)
		return false;
	place_turns(tier, divisor, turns);
	sort(turns, tier->table_size, sizeof(*turns), compare, NULL);
	for (index = 0; index < tier->table_size; index++)
		tier->table[index] = turns[index] % BIT(INDEX_BITS);
	gale_free(turns);
	return true;
}

u32 gale_cycle_next(const struct gale_tier *tier, const struct gale_choice *choice, u32 round)
{
	u32 *cursor = per_cpu_ptr(tier->cursors, choice->loop->cpu), at = *cursor;

	*cursor = at + 1 < tier->table_size ? at + 1 : 0;
	return tier->table[at];
}

u32 gale_cycle_draw(const struct gale_tier *tier)
{
	return tier->table[reciprocal_scale(get_random_u32(), tier->table_size)];
}

const struct gale_sched gale_sched_static = {
	.build = gale_cycle_build,
	.propose = gale_cycle_next,
};
