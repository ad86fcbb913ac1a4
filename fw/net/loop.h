/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One loop for each CPU, run as a NAPI poll. NAPI lets one CPU at a time run it, and that is
 * the only lock that its state needs. An offline CPU's loop runs on whichever CPU kicks it.
 */
#ifndef GALE_NET_LOOP_H
#define GALE_NET_LOOP_H

#include <linux/llist.h>
#include <linux/netdevice.h>

#include "fw/http/parser.h"
#include "fw/net/yield.h"
#include "lib/chain.h"
#include "lib/ring.h"
#include "lib/wheel.h"

/* Inlines all that the function calls in fw/fast_path.c, as far as noinline allows. */
#ifdef GALE_DEBUG
#define gale_flat /* a report's stack trace says more without */
#else
#define gale_flat __attribute__((__flatten__))
#endif

struct gale_loop;

/* Something that a loop runs when it is woken, scheduled, or its timer fires. */
struct gale_task {
	void (*run)(struct gale_task *task);
	struct gale_loop *loop;
	struct gale_task *next;
	bool scheduled;
	bool retired;
	/* Whoever sets this may put the task on a list of woken ones; the loop clears it. */
	unsigned long woken;
	struct llist_node wake;
	struct gale_timer timer;
};

struct gale_conn;

struct gale_loop {
	u64 now; /* milliseconds, as of this round's start */
	u64 now_us;
	int cpu;
	int effort; /* what this phase has done, in steps of about a microsecond of parsing */
	struct gale_task *first_task, **last_task;
	struct gale_conn *first_write, **last_write;
	struct list_head outbox; /* ports with a message for another loop */
	long socket_bytes; /* the part of store.charged that stands in sockets' queues */
	long socket_charge; /* all that its sockets' queues hold and pin; it is never published */
	struct gale_store store;

	/* A parsed head lives here until the loop parses the next. */
	struct gale_parser parser;
	struct gale_field *fields;
	u8 scratch[SZ_8K]; /* for one call */

	struct msghdr message; /* for one send */

	struct gale_task sweeper;
	struct gale_yield yield;
	u64 alarm_at;
	struct timer_list alarm;
	struct gale_wheel wheel;

	/* Other CPUs write to all that follows. */
	struct llist_head woken ____cacheline_aligned;
	struct napi_struct napi;
	call_single_data_t interrupt;
	struct llist_head retired;
	struct work_struct undertaker;
	struct gale_ring ring;
};

DECLARE_PER_CPU(struct gale_loop *, gale_loops);
/* For all that must sleep. Its workers are bound to the CPU that queues the work. */
extern struct workqueue_struct *gale_workers;

int gale_loops_create(void);
/* Waits until the loops, which have no connection left, have let go of their spare pages. */
void gale_loops_trim(void);
/* No task may be left. Returns the number of page references that were not given back. */
long gale_loops_destroy(void);
void gale_loop_kick(struct gale_loop *loop);

static inline struct gale_loop *gale_loop_of(int cpu)
{
	return per_cpu(gale_loops, cpu);
}

static inline u64 gale_now(void)
{
	return ktime_get_ns() / NSEC_PER_MSEC;
}

#ifdef GALE_DEBUG
void gale_loop_assert(const struct gale_loop *loop);
#else
static inline void gale_loop_assert(const struct gale_loop *loop)
{
}
#endif

/* From any context but a hard interrupt. The task must not be freed meanwhile. */
void gale_task_init(struct gale_task *task, struct gale_loop *loop,
		    void (*run)(struct gale_task *task));
void gale_task_wake(struct gale_task *task);
/* While a task is held, a wake does nothing. Letting it go runs it. */
bool gale_task_hold(struct gale_task *task);
void gale_task_let_go(struct gale_task *task);

/* The rest is for the task's own loop. */
static inline void gale_task_schedule(struct gale_task *task)
{
	struct gale_loop *loop = task->loop;

	gale_loop_assert(loop);
	if (task->scheduled)
		return;
	task->scheduled = true;
	task->next = NULL;
	*loop->last_task = task;
	loop->last_task = &task->next;
}

static inline void gale_task_run_by(struct gale_task *task, u64 when)
{
	gale_loop_assert(task->loop);
	gale_timer_by(&task->loop->wheel, &task->timer, task->loop->now, when);
}

/* For what could not be done now, and that no event will call for. */
static inline void gale_task_run_soon(struct gale_task *task)
{
	gale_task_run_by(task, task->loop->now + 1);
}

/* Copies a chain together if it pins more than so many times its size, and so many pages. */
static inline void gale_loop_tighten(struct gale_loop *loop, struct gale_chain *chain, u32 times,
				     u32 pages)
{
	if (likely(chain->pinned <= times * (chain->bytes / PAGE_SIZE) + pages))
		return;
	loop->effort += chain->bytes / SZ_4K;
	gale_chain_compact(&loop->store, chain);
}

/* The task never runs again; a worker calls destroy once the loop has let go of it. */
void gale_task_retire(struct gale_task *task, void (*destroy)(struct gale_task *task));
/* Hands the running task to another loop. If that fails, the task runs here once more. */
bool gale_task_migrate(struct gale_task *task, struct gale_loop *to);

#endif
