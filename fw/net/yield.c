// SPDX-License-Identifier: GPL-2.0
#include "fw/net/loop.h"
#include "fw/observe/counters.h"

/* A loop may take one part in so many. The driver and TCP take about half as much again. */
#define PARTS 3
#define LARGEST_DEBT (16 * NSEC_PER_MSEC)
#define YIELDS_FOR (200 * NSEC_PER_MSEC)

/* The poll runs as softirqs come back on, and so in the worker's own time. */
static void take_turn(struct work_struct *work)
{
	struct gale_yield *yield = container_of(work, struct gale_yield, turn);

	local_bh_disable();
	yield->has_turn = true;
	__napi_schedule(yield->napi);
	local_bh_enable();
}

void gale_yield_init(struct gale_yield *yield, struct napi_struct *napi)
{
	yield->napi = napi;
	INIT_WORK(&yield->turn, take_turn);
}

bool gale_yield_if_due(struct gale_yield *yield)
{
	u64 now = ktime_get_ns();

	if (now >= yield->until) {
		yield->began = now;
		return false;
	}
	gale_count(GALE_COUNT_YIELDS);
	queue_work(gale_workers, &yield->turn);
	return true;
}

void gale_yield_note_taken(struct gale_yield *yield)
{
	u64 now = ktime_get_ns();

	yield->debt -= min(yield->debt, yield->began - yield->debt_at);
	yield->debt += (PARTS - 1) * (now - yield->began);
	yield->debt_at = now;
	yield->began = 0;
	if (yield->debt > LARGEST_DEBT)
		yield->until = now + YIELDS_FOR;
}
