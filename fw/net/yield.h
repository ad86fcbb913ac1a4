/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A softirq takes its time from whichever task it interrupts, and a busy loop would leave that
 * task none. A loop that has taken too much waits, for a while, until the scheduler gives it a turn.
 */
#ifndef GALE_NET_YIELD_H
#define GALE_NET_YIELD_H

#include <linux/netdevice.h>
#include <linux/sched/stat.h>

/* Its NAPI's poll owns it, or the worker while that waits. Times are in nanoseconds. */
struct gale_yield {
	struct napi_struct *napi;
	struct work_struct turn;
	bool has_turn;
	u64 began; /* the poll that is taking a task's time; or 0 */
	u64 debt, debt_at;
	u64 until;
};

void gale_yield_init(struct gale_yield *yield, struct napi_struct *napi);
bool gale_yield_if_due(struct gale_yield *yield);
void gale_yield_note_taken(struct gale_yield *yield);

/* A kernel thread that has its CPU to itself is ksoftirqd, or will soon have that beside it. */
static inline bool gale_keeps_task_waiting(void)
{
	return !is_idle_task(current) && (!(current->flags & PF_KTHREAD) || !single_task_running());
}

/* If false, the poll must return at once and leave its NAPI scheduled. */
static inline bool gale_yield_begin_poll(struct gale_yield *yield)
{
	if (unlikely(yield->has_turn)) {
		yield->has_turn = false;
		return true;
	}
	return !gale_keeps_task_waiting() || !gale_yield_if_due(yield);
}

static inline void gale_yield_end_poll(struct gale_yield *yield)
{
	if (yield->began)
		gale_yield_note_taken(yield);
}

#endif
