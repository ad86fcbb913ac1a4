/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A timer wheel with lazy deadlines, in milliseconds. A timer is only ever moved forward in
 * time by firing: its owner then looks at its own deadlines and sets it again. So a timer may
 * fire early, and putting off a deadline costs one comparison.
 */
#ifndef GALE_WHEEL_H
#define GALE_WHEEL_H

#include <linux/kernel.h>
#include <linux/list.h>

#define GALE_WHEEL_TICK 16
#define GALE_WHEEL_SLOTS 1024
#define GALE_NEVER U64_MAX

struct gale_timer {
	struct hlist_node node;
	u64 due; /* GALE_NEVER while it is not set */
};

struct gale_wheel {
	u64 tick; /* the first one that has not expired in full */
	u64 next; /* no timer fires before this time */
	u32 count;
	struct hlist_head slots[GALE_WHEEL_SLOTS];
};

void gale_wheel_init(struct gale_wheel *wheel);
void gale_timer_move(struct gale_wheel *wheel, struct gale_timer *timer, u64 now, u64 when);
void gale_timer_cancel(struct gale_wheel *wheel, struct gale_timer *timer);
/* Takes one timer that has fired, if there is any. */
struct gale_timer *gale_wheel_pop(struct gale_wheel *wheel, u64 now);

static inline void gale_timer_init(struct gale_timer *timer)
{
	timer->due = GALE_NEVER;
}

/* Has the timer fire no later than the first tick from when on. */
static inline void gale_timer_by(struct gale_wheel *wheel, struct gale_timer *timer, u64 now,
				 u64 when)
{
	if (unlikely(when < timer->due))
		gale_timer_move(wheel, timer, now, when);
}

#endif
