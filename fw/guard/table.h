/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What Gale remembers of clients, in memory of a fixed size. A client and a meter hash to one
 * set of a few slots. A slot holds a time, at which it has nothing more to say; a newcomer takes
 * the slot with the earliest. So those that owe the most are the last to be forgotten.
 *
 * Times are nanoseconds. Any CPU may call these, with softirqs off.
 */
#ifndef GALE_GUARD_TABLE_H
#define GALE_GUARD_TABLE_H

#include <linux/spinlock.h>

#include "fw/config/protection.h"

#define GALE_SET_SLOTS 10

struct gale_slot {
	u64 client, meter;
	u64 until;
};

struct gale_set {
	spinlock_t lock;
	struct gale_slot slots[GALE_SET_SLOTS];
} __aligned(64);

struct gale_table {
	hsiphash_key_t secret;
	u32 set_count;
	struct gale_set sets[];
};

/* Who counts as one client: an IPv4 address, or an IPv6 /64. */
u64 gale_client_key(const struct gale_address *address);
struct gale_cidr gale_client_network(u64 client);

/* Makes a table of size zeroed bytes. */
void gale_table_init(struct gale_table *table, size_t size, const hsiphash_key_t *secret);

/* Both return 0 if the client's bucket has a token, or else how long until it has. */
u64 gale_table_take(struct gale_table *table, u64 client, const struct gale_rate *rate, u64 now);
u64 gale_table_peek(struct gale_table *table, u64 client, const struct gale_rate *rate, u64 now);

enum gale_entry_result {
	GALE_ENTERED,
	GALE_ENTERED_UNCOUNTED, /* every slot of the set counts another client's connections */
	GALE_NOT_ENTERED,
};

/* Counts an open connection. Its slot stays until each GALE_ENTERED has had its leave. */
enum gale_entry_result gale_table_enter(struct gale_table *table, u64 client, u32 most);
void gale_table_leave(struct gale_table *table, u64 client);

/* The time of a slot, or 0. It takes no lock, and may be wrong while the slot changes hands. */
u64 gale_table_get(struct gale_table *table, u64 client, u64 meter);
void gale_table_set(struct gale_table *table, u64 client, u64 meter, u64 until);

#endif
