/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing a server. Each scheduler proposes one in constant time, whatever their number. */
#ifndef GALE_UPSTREAM_SCHED_H
#define GALE_UPSTREAM_SCHED_H

#include <linux/percpu.h>
#include <linux/siphash.h>

struct gale_group_config;
struct gale_loop;
struct gale_plan;
struct gale_server;

/* A group's primary servers, or its backups. */
struct gale_tier {
	u32 count;
	struct gale_server **servers;
	u16 *weights;
	u16 *table; /* the scheduler's, of indexes into servers */
	u32 table_size;
	u32 __percpu *cursors;
};

struct gale_choice {
	struct gale_loop *loop;
	u64 key;
	const struct gale_server *avoid; /* it is only compared, and may be gone */
};

struct gale_sched {
	bool (*build)(struct gale_tier *tier);
	/* Returns an index. round counts the proposals that were turned down. */
	u32 (*propose)(const struct gale_tier *tier, const struct gale_choice *choice, u32 round);
	bool is_keyed, counts_load, is_timed;
};

extern const struct gale_sched gale_sched_static, gale_sched_dynamic, gale_sched_leastconn,
	gale_sched_hash;

/* The plan's servers stand in the order of the configuration. */
bool gale_sched_build(struct gale_plan *plan, const struct gale_group_config *config);
void gale_sched_free(struct gale_plan *plan);
/* NULL if the plan has no server. */
struct gale_server *gale_sched_choose(const struct gale_plan *plan,
				      const struct gale_choice *choice);

/* The weighted cycle of sched_static.c, from which others start too. */
bool gale_cycle_build(struct gale_tier *tier);
u32 gale_cycle_next(const struct gale_tier *tier, const struct gale_choice *choice, u32 round);
/* An index at random, by weight. */
u32 gale_cycle_draw(const struct gale_tier *tier);

/* The same on every node. */
u64 gale_sched_key(const void *data, size_t length);
void gale_server_note_time(struct gale_server *server, u64 microseconds);

#endif
