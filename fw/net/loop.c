// SPDX-License-Identifier: GPL-2.0
#include "fw/config/config.h"
#include "fw/net/budget.h"
#include "fw/net/compat.h"
#include "fw/net/conn.h"
#include "fw/net/loop.h"
#include "fw/net/port.h"
#include "fw/observe/counters.h"

/* A phase ends at this effort, and a poll after this many rounds or two clock ticks. */
#define PHASE_EFFORT 512
#define POLL_ROUNDS 4
/* For how many milliseconds a loop keeps pages that it has no use for. */
#define PAGES_KEPT_FOR 250

DEFINE_PER_CPU(struct gale_loop *, gale_loops);
struct workqueue_struct *gale_workers;
static struct net_device *napi_device;

#ifdef GALE_DEBUG
static DEFINE_PER_CPU(struct gale_loop *, running_loop);

void gale_loop_assert(const struct gale_loop *loop)
{
	WARN_ON_ONCE(this_cpu_read(running_loop) != loop);
}

static void set_running(struct gale_loop *loop)
{
	this_cpu_write(running_loop, loop);
}
#else
static void set_running(struct gale_loop *loop)
{
}
#endif

static void on_interrupt(void *loop)
{
	__napi_schedule(&((struct gale_loop *)loop)->napi);
}

/* Softirqs must be off. Only the winner of NAPI's flag may use the call's data. */
noinline void gale_loop_kick(struct gale_loop *loop)
{
	if (!napi_schedule_prep(&loop->napi))
		return;
	if (loop->cpu == smp_processor_id() ||
	    smp_call_function_single_async(loop->cpu, &loop->interrupt))
		__napi_schedule(&loop->napi);
	else
		gale_count(GALE_COUNT_INTERRUPTS);
}

void gale_task_init(struct gale_task *task, struct gale_loop *loop,
		    void (*run)(struct gale_task *task))
{
	*task = (struct gale_task){ .run = run, .loop = loop };
	gale_timer_init(&task->timer);
}

bool gale_task_hold(struct gale_task *task)
{
	return !test_and_set_bit(0, &task->woken);
}

void gale_task_let_go(struct gale_task *task)
{
	struct gale_loop *loop = task->loop;
	/* A socket's callbacks also come from a task that empties the socket's backlog. */
	bool from_task = !in_softirq();

	if (unlikely(from_task))
		local_bh_disable();
	/* Whoever made the list non-empty has kicked the loop or is about to. */
	if (llist_add(&task->wake, &loop->woken))
		gale_loop_kick(loop);
	if (unlikely(from_task))
		local_bh_enable();
}

void gale_task_wake(struct gale_task *task)
{
	if (gale_task_hold(task))
		gale_task_let_go(task);
}

noinline void gale_task_retire(struct gale_task *task, void (*destroy)(struct gale_task *task))
{
	gale_timer_cancel(&task->loop->wheel, &task->timer);
	task->run = destroy;
	task->retired = true;
	gale_task_schedule(task);
}

bool gale_task_migrate(struct gale_task *task, struct gale_loop *to)
{
	if (task->scheduled || !gale_task_hold(task))
		return false;
	gale_timer_cancel(&task->loop->wheel, &task->timer);
	task->loop = to;
	gale_task_let_go(task);
	return true;
}

static void destroy_retired(struct work_struct *work)
{
	struct gale_loop *loop = container_of(work, struct gale_loop, undertaker);
	struct llist_node *all = llist_reverse_order(llist_del_all(&loop->retired));
	struct gale_task *task, *next;

	llist_for_each_entry_safe(task, next, all, wake) {
		task->run(task);
		cond_resched();
	}
}

/* A task that cannot be held is on its way to the run queue, and comes here again. */
static noinline void bury(struct gale_loop *loop, struct gale_task *task)
{
	if (gale_task_hold(task) && llist_add(&task->wake, &loop->retired))
		queue_work(gale_workers, &loop->undertaker);
}

static void schedule_woken(struct gale_loop *loop)
{
	struct llist_node *all = llist_reverse_order(llist_del_all(&loop->woken));
	struct gale_task *task, *next;

	llist_for_each_entry_safe(task, next, all, wake) {
		/* A full barrier: what a waker did before it found the bit set is seen below. */
		test_and_clear_bit(0, &task->woken);
		gale_task_schedule(task);
	}
}

static noinline void schedule_expired(struct gale_loop *loop)
{
	struct gale_timer *timer;
	int count = PHASE_EFFORT;

	while (count-- && (timer = gale_wheel_pop(&loop->wheel, loop->now)))
		gale_task_schedule(container_of(timer, struct gale_task, timer));
}

static bool may_go_on(struct gale_loop *loop, unsigned long until)
{
	gale_budget_settle(loop);
	return ++loop->effort < PHASE_EFFORT && time_before(jiffies, until);
}

static void run_tasks(struct gale_loop *loop, unsigned long until)
{
	struct gale_task *task;

	loop->effort = 0;
	while ((task = loop->first_task)) {
		loop->first_task = task->next;
		if (!task->next)
			loop->last_task = &loop->first_task;
		task->scheduled = false;
		if (unlikely(task->retired))
			bury(loop, task);
		else
			task->run(task);
		if (!may_go_on(loop, until))
			break;
	}
}

static void run_writes(struct gale_loop *loop, unsigned long until)
{
	struct gale_conn *conn;

	loop->effort = 0;
	while ((conn = loop->first_write)) {
		loop->first_write = conn->next_write;
		if (!conn->next_write)
			loop->last_write = &loop->first_write;
		gale_conn_write(conn);
		if (!may_go_on(loop, until))
			break;
	}
}

static void sweep_pages(struct gale_task *task)
{
	struct gale_store *store = &task->loop->store;

	if (!store->has_turned || !store->is_rich)
		gale_store_trim(store);
	else
		gale_task_run_by(task, task->loop->now + PAGES_KEPT_FOR);
	store->has_turned = false;
}

static void run_round(struct gale_loop *loop, unsigned long until)
{
	loop->now_us = ktime_get_ns() / NSEC_PER_USEC;
	loop->now = loop->now_us / USEC_PER_MSEC;
	loop->store.is_rich = gale_window() == GALE_LARGEST_WINDOW;
	/* Reading more while writes are left over would only let their queues grow. */
	if (likely(!loop->first_write)) {
		schedule_woken(loop);
		if (unlikely(loop->wheel.next <= loop->now))
			schedule_expired(loop);
		if (gale_ring_peek(&loop->ring))
			gale_ports_receive(loop);
		run_tasks(loop, until);
	}
	run_writes(loop, until + 1);
	if (!list_empty(&loop->outbox))
		gale_ports_flush(loop);
	if (loop->store.has_turned)
		gale_task_run_by(&loop->sweeper, loop->now + PAGES_KEPT_FOR);
}

static bool has_work(struct gale_loop *loop)
{
	return loop->first_task || loop->first_write || !llist_empty(&loop->woken) ||
	       !list_empty(&loop->outbox) || gale_ring_peek(&loop->ring) ||
	       loop->wheel.next <= loop->now;
}

static void set_alarm(struct gale_loop *loop)
{
	u64 next = loop->wheel.next;

	if (next == GALE_NEVER || (next >= loop->alarm_at && timer_pending(&loop->alarm)))
		return;
	loop->alarm_at = next;
	mod_timer(&loop->alarm, jiffies + msecs_to_jiffies(next - loop->now));
}

static void on_alarm(struct timer_list *alarm)
{
	gale_loop_kick(container_of(alarm, struct gale_loop, alarm));
}

static gale_flat int poll(struct napi_struct *napi, int budget)
{
	struct gale_loop *loop = container_of(napi, struct gale_loop, napi);
	unsigned long until = jiffies + 2;
	int rounds = POLL_ROUNDS;
	bool more;

	if (!gale_yield_begin_poll(&loop->yield))
		return 0;
	set_running(loop);
	do {
		run_round(loop, until);
		more = has_work(loop);
	} while (more && --rounds && time_before(jiffies, until));
	set_running(NULL);
	gale_yield_end_poll(&loop->yield);
	if (more)
		return budget;
	set_alarm(loop);
	napi_complete_done(napi, 0);
	return 0;
}

static int loop_create(int cpu)
{
	struct gale_loop *loop = gale_alloc_node(
		sizeof(*loop) + GALE_MAX_FIELDS * sizeof(*loop->fields), cpu_to_node(cpu));

	if (!loop)
		return -ENOMEM;
	loop->cpu = cpu;
	loop->fields = (struct gale_field *)(loop + 1);
	loop->last_task = &loop->first_task;
	loop->last_write = &loop->first_write;
	INIT_LIST_HEAD(&loop->outbox);
	timer_setup(&loop->alarm, on_alarm, 0);
	gale_wheel_init(&loop->wheel);
	INIT_CSD(&loop->interrupt, on_interrupt, loop);
	INIT_WORK(&loop->undertaker, destroy_retired);
	gale_ring_init(&loop->ring);
	gale_task_init(&loop->sweeper, loop, sweep_pages);
	gale_yield_init(&loop->yield, &loop->napi);
	set_bit(NAPI_STATE_NO_BUSY_POLL, &loop->napi.state);
	netif_napi_add(napi_device, &loop->napi, poll);
	napi_enable(&loop->napi);
	per_cpu(gale_loops, cpu) = loop;
	return 0;
}

int gale_loops_create(void)
{
	int cpu;

	/* At a high priority, a flood of connections would starve all other tasks of its CPU. */
	gale_workers = alloc_workqueue("gale", 0, 0);
	napi_device = gale_dummy_device_alloc();
	if (!gale_workers || !napi_device)
		goto failed;
	for_each_possible_cpu(cpu)
		if (loop_create(cpu))
			goto failed;
	return 0;
failed:
	gale_loops_destroy();
	return -ENOMEM;
}

/* A sweeper's second look finds that no page was turned since its first. */
void gale_loops_trim(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct gale_loop *loop = gale_loop_of(cpu);

		while (gale_store_kept(&loop->store)) {
			gale_task_wake(&loop->sweeper);
			usleep_range(100, 1000);
		}
	}
}

long gale_loops_destroy(void)
{
	struct gale_loop *loop;
	long references = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		loop = gale_loop_of(cpu);
		if (!loop)
			continue;
		napi_disable(&loop->napi);
		timer_shutdown_sync(&loop->alarm);
		__netif_napi_del(&loop->napi);
	}
	/* A poll or a callback may still be on its way out of this module's code. */
	synchronize_net();
	if (gale_workers)
		destroy_workqueue(gale_workers);
	for_each_possible_cpu(cpu) {
		loop = gale_loop_of(cpu);
		if (!loop)
			continue;
		gale_store_empty(&loop->store);
		gale_budget_close(loop);
		references += loop->store.references;
		gale_free(loop);
	}
	if (napi_device)
		gale_dummy_device_free(napi_device);
	return references;
}
