/* SPDX-License-Identifier: GPL-2.0 */
/* The one budget for all that Gale allocates, pins, or lets its sockets queue. */
#ifndef GALE_NET_BUDGET_H
#define GALE_NET_BUDGET_H

#include "fw/net/loop.h"

enum gale_pressure {
	GALE_PRESSURE_NONE,
	GALE_PRESSURE_HIGH, /* from 80% of the limit */
	GALE_PRESSURE_FULL,
};

extern enum gale_pressure gale_pressure_level;

static inline enum gale_pressure gale_pressure(void)
{
	return READ_ONCE(gale_pressure_level);
}

#define GALE_SMALLEST_WINDOW SZ_16K

/* How far a body may run ahead of the socket that takes it. */
static inline u32 gale_window(void)
{
	return likely(!gale_pressure()) ? SZ_256K : GALE_SMALLEST_WINDOW;
}

/* bytes may be 0 for the default. relieve is called, in any context, when pressure sets in. */
void gale_budget_set(u64 bytes, void (*relieve)(void));
void gale_budget_charge(long bytes);
void gale_budget_publish(struct gale_loop *loop);
void gale_budget_close(struct gale_loop *loop);
long gale_budget_limit(void);
/* Without what the loops have yet to publish. */
long gale_budget_used(void);
void gale_budget_show(struct seq_file *file);

/* A loop counts for itself, and touches the shared total only in steps. */
static inline void gale_budget_settle(struct gale_loop *loop)
{
	if (unlikely(abs(loop->store.charged) > SZ_128K))
		gale_budget_publish(loop);
}

/* Cleared and charged memory for what is set up in process context. */
void *gale_alloc_node(size_t size, int node);
void gale_free(const void *memory);

static inline void *gale_alloc(size_t size)
{
	return gale_alloc_node(size, NUMA_NO_NODE);
}

#endif
