// SPDX-License-Identifier: GPL-2.0
/* The fewest requests for its weight: of all servers if they are few, or else of a sample. */
#include "fw/upstream/server.h"

#define EXACT_UP_TO 8
#define SAMPLES 2

static u64 load_of(const struct gale_server *server)
{
	return atomic_read(&server->load) + READ_ONCE(server->waiters.count);
}

static bool is_lighter(const struct gale_tier *tier, u32 index, u32 than)
{
	return load_of(tier->servers[index]) * tier->weights[than] <
	       load_of(tier->servers[than]) * tier->weights[index];
}

static u32 propose(const struct gale_tier *tier, const struct gale_choice *choice, u32 round)
{
	u32 start = gale_cycle_next(tier, choice, round), best = start, step;
	bool exact = tier->count <= EXACT_UP_TO;

	/* The lightest was turned down, and would only be proposed again. */
	if (round)
		return best;
	for (step = 1; step <= (exact ? tier->count - 1 : SAMPLES); step++) {
		u32 index = exact ? (start + step) % tier->count : gale_cycle_draw(tier);

		if (READ_ONCE(tier->servers[index]->down))
			continue;
		if (READ_ONCE(tier->servers[best]->down) || is_lighter(tier, index, best))
			best = index;
	}
	return best;
}

const struct gale_sched gale_sched_leastconn = {
	.build = gale_cycle_build,
	.propose = propose,
	.counts_load = true,
};
