// SPDX-License-Identifier: GPL-2.0
#include "fw/guard/pace.h"
#include "fw/guard/table.h"
#include "tests/unit/unit.h"

#define SECOND 1000000000ULL
#define START (1000 * SECOND)
#define SIZE (1 << 20)

static const struct gale_rate ten_a_second = { GALE_METER_REQUESTS, SECOND / 10, 3 };
static struct gale_table *table;

/* It lies between pages that fault, so it cannot grow unseen. */
static void make_table(size_t size)
{
	table = (struct gale_table *)unit_guarded(SIZE);
	gale_table_init(table, size, &(hsiphash_key_t){ { unit_random(U32_MAX), 1 } });
}

static u64 key_of(const char *text)
{
	struct gale_address address;

	CHECK(gale_address_parse(&address, text, strlen(text)));
	return gale_client_key(&address);
}

TEST(the_stand_in_for_siphash_gives_the_published_value)
{
	siphash_key_t key = { { 0x0706050403020100, 0x0f0e0d0c0b0a0908 } };

	CHECK(siphash("\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16", 15, &key) == 0xa129ca6149be45e5);
}

TEST(a_client_is_an_ipv4_address_or_an_ipv6_network)
{
	struct gale_cidr network = gale_client_network(key_of("2001:db8:1:2:3::4"));
	char text[GALE_ADDRESS_TEXT];

	CHECK(key_of("2001:db8::1") == key_of("2001:db8::ffff:0:0:2"));
	CHECK(key_of("2001:db8::1") != key_of("2001:db8:0:1::1"));
	CHECK(key_of("10.0.0.1") != key_of("10.0.0.2") && key_of("0.0.0.0") != key_of("::1"));
	gale_address_format(text, &network.base);
	CHECK_STR(text, "2001:db8:1:2::");
	network = gale_client_network(key_of("10.0.0.1"));
	gale_address_format(text, &network.base);
	CHECK_STR(text, "10.0.0.1");
}

TEST(a_bucket_gives_its_burst_and_then_its_rate)
{
	u32 taken = 0;

	make_table(SIZE);
	for (u32 i = 0; i < 3; i++)
		CHECK_EQ(gale_table_take(table, 1, &ten_a_second, START), 0);
	CHECK_EQ(gale_table_peek(table, 1, &ten_a_second, START), SECOND / 10);
	CHECK_EQ(gale_table_take(table, 1, &ten_a_second, START + SECOND / 10 - 1), 1);
	CHECK_EQ(gale_table_peek(table, 2, &ten_a_second, START), 0);
	for (u64 now = START; now <= START + 10 * SECOND; now += SECOND / 1000)
		taken += !gale_table_take(table, 1, &ten_a_second, now);
	CHECK_EQ(taken, 100);
	for (taken = 0; !gale_table_take(table, 1, &ten_a_second, 2 * START);)
		taken++;
	CHECK_EQ(taken, 3);
}

static void *take_many(void *taken)
{
	static const struct gale_rate rate = { GALE_METER_REQUESTS, SECOND, 100000 };

	for (u32 i = 0; i < rate.burst; i++)
		*(u32 *)taken += !gale_table_take(table, 1, &rate, START);
	return NULL;
}

TEST(threads_share_one_bucket_exactly)
{
	u32 taken[2] = {};
	pthread_t other;

	make_table(SIZE);
	CHECK(!pthread_create(&other, NULL, take_many, &taken[0]));
	take_many(&taken[1]);
	pthread_join(other, NULL);
	CHECK_EQ(taken[0] + taken[1], 100000);
}

TEST(a_million_addresses_are_served_and_displace_no_offender)
{
	const struct gale_rate hourly = { GALE_METER_ERRORS, 3600 * SECOND, 1 };
	u64 now = START;

	make_table(SIZE);
	CHECK_EQ(gale_table_take(table, 0, &hourly, now), 0);
	CHECK_EQ(gale_table_enter(table, 0, 1), GALE_ENTERED);
	for (u32 i = 1; i <= 1000000; i++) {
		struct gale_address address = { { [10] = 0xff, [11] = 0xff } };

		memcpy(address.bytes + (i % 2 ? 12 : 4), &i, sizeof(i));
		CHECK_EQ(gale_table_take(table, gale_client_key(&address), &ten_a_second, ++now),
			 0);
	}
	CHECK(gale_table_take(table, 0, &hourly, now));
	CHECK_EQ(gale_table_enter(table, 0, 1), GALE_NOT_ENTERED);
	for (u32 i = 0; i < 4; i++)
		CHECK_EQ(!!gale_table_take(table, key_of("10.0.0.255"), &ten_a_second, now),
			 i == 3);
}

TEST(a_set_full_of_open_connections_lets_a_newcomer_pass)
{
	make_table(sizeof(*table) + sizeof(*table->sets));
	for (u64 client = 0; client < GALE_SET_SLOTS; client++)
		CHECK_EQ(gale_table_enter(table, client, 2), GALE_ENTERED);
	CHECK_EQ(gale_table_enter(table, 99, 2), GALE_ENTERED_UNCOUNTED);
	CHECK_EQ(gale_table_take(table, 99, &ten_a_second, START), 0);
	CHECK_EQ(gale_table_enter(table, 0, 2), GALE_ENTERED);
	CHECK_EQ(gale_table_enter(table, 0, 2), GALE_NOT_ENTERED);
	gale_table_leave(table, 0);
	CHECK_EQ(gale_table_enter(table, 99, 2), GALE_ENTERED_UNCOUNTED);
	gale_table_leave(table, 0);
	CHECK_EQ(gale_table_enter(table, 99, 2), GALE_ENTERED);
}

TEST(of_too_many_blocks_the_shortest_goes)
{
	make_table(sizeof(*table) + sizeof(*table->sets));
	for (u64 client = 0; client <= GALE_SET_SLOTS; client++)
		gale_table_set(table, client, GALE_METER_BLOCK, client == 4 ? START : 2 * START);
	for (u64 client = 0; client <= GALE_SET_SLOTS; client++)
		CHECK_EQ(gale_table_get(table, client, GALE_METER_BLOCK),
			 client == 4 ? 0 : 2 * START);
}

TEST(only_waiting_spends_what_bytes_have_earned)
{
	struct gale_pace pace = { .moved = U32_MAX - 99 };

	CHECK_EQ(gale_pace_note(&pace, 100, 100, 1000, true), 2000);
	CHECK_EQ(gale_pace_note(&pace, 100, 100, 1500, false), 1500);
	CHECK_EQ(gale_pace_note(&pace, 100, 100, U32_MAX - 999, true), 1500);
	CHECK_EQ(gale_pace_note(&pace, 100, 110, 1000, true), -400);
	for (u32 moved = 111; moved <= 1110; moved++)
		gale_pace_note(&pace, 100000, moved, 1000, true);
	CHECK_EQ(pace.credit, -390);
}
