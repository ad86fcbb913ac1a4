// SPDX-License-Identifier: GPL-2.0
#include "fw/guard/table.h"

#include <linux/string.h>

/* The first half of an IPv4 client's key. As IPv6 that is multicast, which no client has. */
#define V4_TAG U32_MAX
#define V4_OFFSET (GALE_V4_PREFIX_BITS / 8)
/* Times never get this far. Above it, a slot counts connections. */
#define COUNTING (1ULL << 63)
/* How far the clocks of two loops may differ. */
#define SKEW 1000000000ULL

union key {
	u64 whole;
	u32 halves[2];
};

u64 gale_client_key(const struct gale_address *address)
{
	union key key = { .halves[0] = V4_TAG };

	if (gale_address_is_v4(address))
		memcpy(&key.halves[1], address->bytes + V4_OFFSET, sizeof(key.halves[1]));
	else
		memcpy(&key, address->bytes, sizeof(key));
	return key.whole;
}

struct gale_cidr gale_client_network(u64 client)
{
	struct gale_cidr network = { .bits = 64 };
	union key key = { client };

	if (key.halves[0] != V4_TAG) {
		memcpy(network.base.bytes, &key, sizeof(key));
		return network;
	}
	memset(network.base.bytes + V4_OFFSET - 2, 0xff, 2);
	memcpy(network.base.bytes + V4_OFFSET, &key.halves[1], sizeof(key.halves[1]));
	network.bits = 128;
	return network;
}

void gale_table_init(struct gale_table *table, size_t size, const hsiphash_key_t *secret)
{
	table->secret = *secret;
	table->set_count = (size - sizeof(*table)) / sizeof(*table->sets);
	for (u32 i = 0; i < table->set_count; i++)
		spin_lock_init(&table->sets[i].lock);
}

static struct gale_set *set_of(struct gale_table *table, u64 client, u64 meter)
{
	u64 hash = hsiphash_4u32(client, client >> 32, meter, meter >> 32, &table->secret);

	return &table->sets[hash * table->set_count >> 32];
}

static struct gale_slot *find(struct gale_set *set, u64 client, u64 meter)
{
	for (struct gale_slot *slot = set->slots; slot < set->slots + GALE_SET_SLOTS; slot++)
		if (READ_ONCE(slot->client) == client && READ_ONCE(slot->meter) == meter)
			return slot;
	return NULL;
}

static struct gale_slot *find_or_claim(struct gale_set *set, u64 client, u64 meter)
{
	struct gale_slot *oldest = find(set, client, meter);

	if (likely(oldest))
		return oldest;
	oldest = set->slots;
	for (struct gale_slot *slot = oldest + 1; slot < set->slots + GALE_SET_SLOTS; slot++)
		if (slot->until < oldest->until)
			oldest = slot;
	if (oldest->until >= COUNTING)
		return NULL;
	WRITE_ONCE(oldest->until, 0);
	WRITE_ONCE(oldest->client, client);
	WRITE_ONCE(oldest->meter, meter);
	return oldest;
}

/* A bucket is the time at which it is full again. Each token puts that off by one interval. */
static u64 wait_for_token(struct gale_slot *slot, const struct gale_rate *rate, u64 now)
{
	u64 if_empty = now + rate->burst * rate->interval;

	/* Only a reload to a looser rate leaves a bucket emptier than empty. */
	if (unlikely(slot->until > if_empty + SKEW))
		WRITE_ONCE(slot->until, if_empty);
	return max(slot->until + rate->interval, if_empty) - if_empty;
}

u64 gale_table_take(struct gale_table *table, u64 client, const struct gale_rate *rate, u64 now)
{
	struct gale_set *set = set_of(table, client, rate->meter);
	struct gale_slot *slot;
	u64 wait;

	spin_lock(&set->lock);
	slot = find_or_claim(set, client, rate->meter);
	wait = slot ? wait_for_token(slot, rate, now) : 0;
	if (slot && !wait)
		WRITE_ONCE(slot->until, max(slot->until, now) + rate->interval);
	spin_unlock(&set->lock);
	return wait;
}

u64 gale_table_peek(struct gale_table *table, u64 client, const struct gale_rate *rate, u64 now)
{
	struct gale_set *set = set_of(table, client, rate->meter);
	struct gale_slot *slot;
	u64 wait;

	/* Most clients have no such slot, and their CPUs need not share a lock to learn that. */
	if (!find(set, client, rate->meter))
		return 0;
	spin_lock(&set->lock);
	slot = find(set, client, rate->meter);
	wait = slot ? wait_for_token(slot, rate, now) : 0;
	spin_unlock(&set->lock);
	return wait;
}

enum gale_entry_result gale_table_enter(struct gale_table *table, u64 client, u32 most)
{
	struct gale_set *set = set_of(table, client, GALE_METER_OPEN);
	enum gale_entry_result result = GALE_ENTERED_UNCOUNTED;
	struct gale_slot *slot;

	spin_lock(&set->lock);
	slot = find_or_claim(set, client, GALE_METER_OPEN);
	if (slot)
		result = slot->until < COUNTING + most ? GALE_ENTERED : GALE_NOT_ENTERED;
	if (result == GALE_ENTERED)
		WRITE_ONCE(slot->until, max(slot->until, COUNTING) + 1);
	spin_unlock(&set->lock);
	return result;
}

void gale_table_leave(struct gale_table *table, u64 client)
{
	struct gale_set *set = set_of(table, client, GALE_METER_OPEN);
	struct gale_slot *slot;

	spin_lock(&set->lock);
	slot = find(set, client, GALE_METER_OPEN);
	if (slot)
		WRITE_ONCE(slot->until, slot->until > COUNTING + 1 ? slot->until - 1 : 0);
	spin_unlock(&set->lock);
}

u64 gale_table_get(struct gale_table *table, u64 client, u64 meter)
{
	struct gale_slot *slot = find(set_of(table, client, meter), client, meter);

	return slot ? READ_ONCE(slot->until) : 0;
}

void gale_table_set(struct gale_table *table, u64 client, u64 meter, u64 until)
{
	struct gale_set *set = set_of(table, client, meter);
	struct gale_slot *slot;

	spin_lock(&set->lock);
	slot = until ? find_or_claim(set, client, meter) : find(set, client, meter);
	if (slot)
		WRITE_ONCE(slot->until, until);
	spin_unlock(&set->lock);
}
