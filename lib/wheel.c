// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "lib/wheel.h"

/* How far to search for the next timer. The kernel's own timers are exact within that time. */
#define LOOK_AHEAD 16

static struct hlist_head *slot_of(struct gale_wheel *wheel, u64 tick)
{
	return &wheel->slots[tick % GALE_WHEEL_SLOTS];
}

void gale_wheel_init(struct gale_wheel *wheel)
{
	memset(wheel, 0, sizeof(*wheel));
	wheel->next = GALE_NEVER;
}

void gale_timer_cancel(struct gale_wheel *wheel, struct gale_timer *timer)
{
	if (timer->due == GALE_NEVER)
		return;
	hlist_del(&timer->node);
	timer->due = GALE_NEVER;
	wheel->count--;
}

void gale_timer_move(struct gale_wheel *wheel, struct gale_timer *timer, u64 now, u64 when)
{
	u64 tick;

	gale_timer_cancel(wheel, timer);
	if (!wheel->count++)
		wheel->tick = now / GALE_WHEEL_TICK;
	timer->due = min(when, (wheel->tick + GALE_WHEEL_SLOTS - 1) * GALE_WHEEL_TICK);
	tick = max((timer->due + GALE_WHEEL_TICK - 1) / GALE_WHEEL_TICK, wheel->tick);
	hlist_add_head(&timer->node, slot_of(wheel, tick));
	wheel->next = min(wheel->next, min(tick, wheel->tick + LOOK_AHEAD) * GALE_WHEEL_TICK);
}

struct gale_timer *gale_wheel_pop(struct gale_wheel *wheel, u64 now)
{
	u64 tick;

	if (!wheel->count) {
		wheel->next = GALE_NEVER;
		return NULL;
	}
	for (; wheel->tick <= now / GALE_WHEEL_TICK; wheel->tick++) {
		struct hlist_node *first = slot_of(wheel, wheel->tick)->first;

		if (first) {
			struct gale_timer *timer = container_of(first, struct gale_timer, node);

			gale_timer_cancel(wheel, timer);
			return timer;
		}
	}
	for (tick = wheel->tick; tick < wheel->tick + LOOK_AHEAD; tick++)
		if (slot_of(wheel, tick)->first)
			break;
	wheel->next = tick * GALE_WHEEL_TICK;
	return NULL;
}
