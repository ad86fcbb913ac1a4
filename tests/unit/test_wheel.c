// SPDX-License-Identifier: GPL-2.0
/* Owners keep their own deadlines and set a timer again when it fires early, as the loop does. */
#include "lib/wheel.h"
#include "tests/unit/unit.h"

#define OWNERS 50
#define HORIZON (GALE_WHEEL_SLOTS * GALE_WHEEL_TICK)

struct owner {
	struct gale_timer timer;
	u64 deadline;
	u32 firings;
};

static struct gale_wheel wheel;
static struct owner owners[OWNERS];
static u64 now = 1ULL << 40;
static u32 expiries;

static void begin(void)
{
	gale_wheel_init(&wheel);
	for (u32 i = 0; i < OWNERS; i++) {
		gale_timer_init(&owners[i].timer);
		owners[i].deadline = GALE_NEVER;
	}
}

static void set(struct owner *owner, u64 deadline)
{
	owner->deadline = deadline;
	gale_timer_by(&wheel, &owner->timer, now, deadline);
}

/* The wheel is looked at only from the time that it names. */
static void pass_time(u64 span)
{
	struct gale_timer *timer;
	u32 firings = 0;

	now += span;
	if (now < wheel.next)
		return;
	while ((timer = gale_wheel_pop(&wheel, now))) {
		struct owner *owner = container_of(timer, struct owner, timer);

		CHECK(owner->deadline != GALE_NEVER);
		CHECK(++firings <= OWNERS * (2 + span / (HORIZON / 2)));
		owner->firings++;
		expiries += owner->deadline <= now;
		set(owner, owner->deadline <= now ? GALE_NEVER : owner->deadline);
	}
	CHECK(wheel.next > now);
}

static void check_none_is_late(void)
{
	u32 count = 0;

	for (u32 i = 0; i < OWNERS; i++) {
		CHECK(owners[i].deadline > now - GALE_WHEEL_TICK);
		count += owners[i].deadline != GALE_NEVER;
	}
	CHECK_EQ(wheel.count, count);
}

static u32 random_span(void)
{
	static const u32 limits[] = { 2 * GALE_WHEEL_TICK, 1000, 4 * HORIZON };

	return unit_random(limits[unit_random(ARRAY_SIZE(limits))]);
}

static void run_model(u32 owner_count)
{
	begin();
	expiries = 0;
	for (u32 step = 0; step < 100000; step++) {
		struct owner *owner = &owners[unit_random(owner_count)];

		unit_context("%u owners, step %u", owner_count, step);
		if (unit_random(5)) {
			set(owner, now + random_span());
		} else {
			gale_timer_cancel(&wheel, &owner->timer);
			owner->deadline = GALE_NEVER;
		}
		pass_time(unit_random(30) ? unit_random(2 * GALE_WHEEL_TICK) : random_span());
		check_none_is_late();
	}
	CHECK(expiries > 1000);
}

TEST(no_timer_is_lost_or_more_than_a_tick_late)
{
	run_model(1);
	run_model(3);
	run_model(OWNERS);
}

TEST(a_far_deadline_fires_once_a_turn)
{
	begin();
	set(owners, now + 10 * HORIZON);
	while (!expiries) {
		pass_time(1);
		check_none_is_late();
	}
	CHECK_EQ(owners->firings, 11);
	CHECK_EQ(wheel.next, GALE_NEVER);
}

TEST(a_past_deadline_fires_within_a_tick)
{
	begin();
	set(&owners[0], now + HORIZON);
	pass_time(1000);
	set(&owners[1], now - 2 * HORIZON);
	pass_time(GALE_WHEEL_TICK);
	CHECK_EQ(owners[1].firings, 1);
	CHECK_EQ(owners[0].firings, 0);
}
