/* SPDX-License-Identifier: GPL-2.0 */
/* The one budget for all that Gale allocates, pins, or lets its sockets queue. */
#ifndef GALE_NET_BUDGET_H
#define GALE_NET_BUDGET_H

#include "fw/net/loop.h"

/* Each level does what those below it do, and has less patience with stalled clients. */
enum gale_pressure {
	GALE_PRESSURE_NONE,
	GALE_PRESSURE_HIGH, /* from 80% of the limit: idle and stalled clients are shed */
	GALE_PRESSURE_TIGHT, /* from 90%: no accepts, and a client's first request waits */
	GALE_PRESSURE_FULL, /* from 100%: every new request waits */
	GALE_PRESSURE_OVER, /* from 110%: no patience */
};

#define GALE_SMALLEST_WINDOW SZ_16K
#define GALE_LARGEST_WINDOW SZ_256K

extern enum gale_pressure gale_pressure_level;
extern u32 gale_window_size;

static inline enum gale_pressure gale_pressure(void)
{
	return READ_ONCE(gale_pressure_level);
}

/*
 * How far a body may run ahead of the socket that takes it. It shrinks well before the limit,
 * because TCP cannot take back a window that it has offered.
 */
static inline u32 gale_window(void)
{
	return READ_ONCE(gale_window_size);
}

/* For a socket that has yet to connect or listen: its peers may send about this much unread. */
void gale_budget_narrow(struct sock *sk, u32 window);
/* Makes a locked socket's queues follow gale_window(). */
void gale_budget_fit(struct sock *sk);
/*
 * A new server connection shows what it costs only when its first response has come. Until then
 * it is a newcomer, for which room is set aside, as it is for the caller's connects under way.
 */
int gale_budget_allow_connects(int wanted, int under_way);
/* When a connect has ended, since clients may have taken its room meanwhile. */
bool gale_budget_allow_newcomer(void);
void gale_budget_add_newcomers(int count);
/* How many connections may wait to be accepted. What they hold cannot be charged until then. */
u32 gale_budget_backlog(void);

/* bytes may be 0 for the default. relieve is called, in any context, when pressure sets in. */
void gale_budget_set(u64 bytes, void (*relieve)(void));
void gale_budget_charge(long bytes);
/* Server connections, counted from their dial. The next charge fits the window to them. */
void gale_budget_add_sources(int count);
/* Closed sockets, which stay charged until a worker has released them. */
void gale_budget_add_leaving(long bytes);
/* Whether their release alone will end the pressure. */
bool gale_budget_awaits_relief(void);
void gale_budget_publish(struct gale_loop *loop);
void gale_budget_close(struct gale_loop *loop);
long gale_budget_limit(void);
/* What gale_budget_set() would make of these bytes. */
long gale_budget_limit_of(u64 bytes);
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
