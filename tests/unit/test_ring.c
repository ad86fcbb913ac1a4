// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <sched.h>

#include "lib/ring.h"
#include "tests/unit/unit.h"

#define WRITERS 4
#define MESSAGES 200000

/* The number fills the payload, so that a torn message shows. */
struct message {
	u32 writer;
	u32 numbers[GALE_RING_PAYLOAD / sizeof(u32) - 1];
};

static struct gale_ring ring;

static bool push(u32 writer, u32 number)
{
	struct gale_ring_slot *slot = gale_ring_claim(&ring);
	struct message *message;

	if (!slot)
		return false;
	message = (struct message *)slot->payload;
	message->writer = writer;
	for (u32 i = 0; i < ARRAY_SIZE(message->numbers); i++)
		message->numbers[i] = number;
	gale_ring_publish(slot);
	return true;
}

/* next has the number that is due from each writer. */
static bool pop(u32 *next)
{
	struct gale_ring_slot *slot = gale_ring_peek(&ring);
	const struct message *message;

	if (!slot)
		return false;
	message = (const struct message *)slot->payload;
	CHECK(message->writer < WRITERS);
	for (u32 i = 0; i < ARRAY_SIZE(message->numbers); i++)
		CHECK_EQ(message->numbers[i], next[message->writer]);
	next[message->writer]++;
	gale_ring_release(&ring, slot);
	return true;
}

TEST(it_is_full_and_empty_exactly_when_it_should_be)
{
	u32 pushed = 0, popped = 0;

	gale_ring_init(&ring);
	for (int round = 0; round < 200; round++) {
		for (u32 n = unit_random(2 * GALE_RING_SLOTS); n; n--) {
			bool has_room = pushed - popped < GALE_RING_SLOTS;

			CHECK_EQ(push(0, pushed), has_room);
			pushed += has_room;
		}
		for (u32 n = unit_random(2 * GALE_RING_SLOTS); n; n--) {
			bool has_message = popped < pushed;

			CHECK_EQ(pop(&popped), has_message);
		}
	}
}

TEST(an_unpublished_slot_holds_back_later_ones)
{
	struct gale_ring_slot *first;

	gale_ring_init(&ring);
	first = gale_ring_claim(&ring);
	CHECK(push(0, 1));
	CHECK(!gale_ring_peek(&ring));
	gale_ring_publish(first);
	CHECK(gale_ring_peek(&ring) == first);
}

static void *write_all(void *writer)
{
	for (u32 number = 0; number < MESSAGES; number++)
		while (!push((uintptr_t)writer, number))
			sched_yield();
	return NULL;
}

TEST(threads_lose_nothing_and_keep_their_order)
{
	pthread_t threads[WRITERS];
	u32 next[WRITERS] = {};

	gale_ring_init(&ring);
	for (uintptr_t i = 0; i < WRITERS; i++)
		CHECK(!pthread_create(&threads[i], NULL, write_all, (void *)i));
	for (u32 left = WRITERS * MESSAGES; left; left--)
		while (!pop(next))
			sched_yield();
	for (u32 i = 0; i < WRITERS; i++) {
		CHECK(!pthread_join(threads[i], NULL));
		CHECK_EQ(next[i], MESSAGES);
	}
	CHECK(!pop(next));
}
