/* SPDX-License-Identifier: GPL-2.0 */
/* A bounded queue without locks, for many writers and one reader. */
#ifndef GALE_RING_H
#define GALE_RING_H

#include <linux/atomic.h>
#include <linux/kernel.h>

#define GALE_RING_SLOTS 1024
#define GALE_RING_PAYLOAD 56

/* turn is the position that may write the slot next, or one more once that has written it. */
struct gale_ring_slot {
	u8 payload[GALE_RING_PAYLOAD];
	unsigned long turn;
} __aligned(64);

struct gale_ring {
	unsigned long write_at __aligned(64);
	unsigned long read_at __aligned(64);
	struct gale_ring_slot slots[GALE_RING_SLOTS];
};

static inline void gale_ring_init(struct gale_ring *ring)
{
	unsigned long index;

	ring->write_at = ring->read_at = 0;
	for (index = 0; index < GALE_RING_SLOTS; index++)
		ring->slots[index].turn = index;
}

/* Returns a slot to fill and publish, or NULL if the ring is full. */
static inline struct gale_ring_slot *gale_ring_claim(struct gale_ring *ring)
{
	for (;;) {
		unsigned long at = READ_ONCE(ring->write_at);
		struct gale_ring_slot *slot = &ring->slots[at % GALE_RING_SLOTS];
		long lead = smp_load_acquire(&slot->turn) - at;

		if (lead < 0)
			return NULL;
		/* Each repeat means that another writer took a slot, so a full ring ends them. */
		if (!lead && cmpxchg(&ring->write_at, at, at + 1) == at)
			return slot;
	}
}

static inline void gale_ring_publish(struct gale_ring_slot *slot)
{
	smp_store_release(&slot->turn, slot->turn + 1);
}

static inline struct gale_ring_slot *gale_ring_peek(struct gale_ring *ring)
{
	struct gale_ring_slot *slot = &ring->slots[ring->read_at % GALE_RING_SLOTS];

	return smp_load_acquire(&slot->turn) == ring->read_at + 1 ? slot : NULL;
}

static inline void gale_ring_release(struct gale_ring *ring, struct gale_ring_slot *slot)
{
	smp_store_release(&slot->turn, ring->read_at + GALE_RING_SLOTS);
	ring->read_at++;
}

#endif
