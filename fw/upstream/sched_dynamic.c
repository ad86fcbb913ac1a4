// SPDX-License-Identifier: GPL-2.0
/*
 * Round robin, in which a server that is n times slower than a rival drawn at random keeps one
 * in n of its turns. Equal servers get their weights, and a slow one is still measured.
 */
#include <linux/random.h>

#include "fw/upstream/server.h"

#define DRAWS 4

/* Loops may overwrite each other's samples, which an average can bear. */
void gale_server_note_time(struct gale_server *server, u64 microseconds)
{
	u64 average = READ_ONCE(server->response_time);

	microseconds = clamp_t(u64, microseconds, 1, U32_MAX);
	WRITE_ONCE(server->response_time,
		   average ? (7 * average + microseconds) / 8 : microseconds);
}

static u32 propose(const struct gale_tier *tier, const struct gale_choice *choice, u32 round)
{
	u32 index = gale_cycle_next(tier, choice, round), draws;
	u32 time = READ_ONCE(tier->servers[index]->response_time);

	for (draws = 0; draws < DRAWS; draws++) {
		u32 rival = gale_cycle_draw(tier);
		u32 rival_time = READ_ONCE(tier->servers[rival]->response_time);

		if (rival == index || !rival_time || READ_ONCE(tier->servers[rival]->down))
			continue;
		return reciprocal_scale(get_random_u32(), time) < rival_time ? index : rival;
	}
	return index;
}

const struct gale_sched gale_sched_dynamic = {
	.build = gale_cycle_build,
	.propose = propose,
	.is_timed = true,
};
