// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "lib/address.h"
#include "tests/unit/unit.h"

static struct gale_address parsed(const char *text)
{
	struct gale_address address;

	CHECK(gale_address_parse(&address, text, strlen(text)));
	return address;
}

TEST(malformed_addresses)
{
	static const char *const texts[] = {
		"",	    "1.2.3",	  "1.2.3.4.5", "1.2.3.256", "01.2.3.4",	       "1.2.3.04",
		"1.2.3.4 ", "1.2.3.4:80", "1::2::3",   "[::1]",	    "::ffff:1.2.03.4", "::1%lo",
		"host",
	};
	struct gale_address address;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		unit_context("%s", texts[i]);
		CHECK(!gale_address_parse(&address, texts[i], strlen(texts[i])));
	}
	CHECK(gale_address_parse(&address, "1.2.3.45", 7) && address.bytes[15] == 4);
}

TEST(text_is_that_of_libc)
{
	char text[GALE_ENDPOINT_TEXT], wanted[INET6_ADDRSTRLEN];

	for (int round = 0; round < 20000; round++) {
		struct gale_address address = parsed("0.0.0.0"), again;
		bool v4 = round % 2;
		int length;

		for (int i = v4 ? 12 : 0; i < 16; i++)
			address.bytes[i] = unit_random(3) ? 0 : unit_random(256);
		inet_ntop(v4 ? AF_INET : AF_INET6, address.bytes + 12 * v4, wanted, sizeof(wanted));
		length = gale_address_format(text, &address);
		CHECK_EQ(length, strlen(text));
		/* libc still writes the obsolete ::a.b.c.d. */
		if (v4 || !strchr(wanted, '.'))
			CHECK_STR(text, wanted);
		again = parsed(text);
		CHECK(!memcmp(&again, &address, sizeof(address)));
	}
	gale_endpoint_format(text, &(struct gale_endpoint){ parsed("2001:DB8:0::1"), 65535 });
	CHECK_STR(text, "[2001:db8::1]:65535");
}

TEST(families_stay_apart)
{
	struct gale_address v4 = parsed("10.0.0.1"), v6 = parsed("2001:db8::1");
	struct gale_cidr all_v6 = { parsed("::"), 0 }, all_v4 = { parsed("0.0.0.0"), 96 };
	struct gale_cidr both[] = { all_v6, all_v4 };
	struct gale_cidr_set set = {};

	CHECK(gale_cidr_has(&all_v6, &v6) && !gale_cidr_has(&all_v6, &v4));
	CHECK(gale_cidr_has(&all_v4, &v4) && !gale_cidr_has(&all_v4, &v6));
	CHECK(!gale_cidr_set_has(&set, &v4));
	gale_cidr_set_init(&set, both, 2);
	CHECK(gale_cidr_set_has(&set, &v4) && gale_cidr_set_has(&set, &v6));
}

TEST(a_set_holds_what_its_networks_hold)
{
	struct gale_address address = parsed("10.0.0.0");
	struct gale_cidr networks[200];
	struct gale_cidr_set set;
	static bool held[65536];

	for (size_t i = 0; i < ARRAY_SIZE(networks); i++) {
		u32 host_bits = unit_random(11), low = unit_random(65536);

		address.bytes[14] = low >> 8;
		address.bytes[15] = low;
		networks[i] = (struct gale_cidr){ address, 128 - host_bits };
		gale_cidr_mask(&networks[i]);
		memset(held + (low >> host_bits << host_bits), true, 1 << host_bits);
	}
	gale_cidr_set_init(&set, networks, ARRAY_SIZE(networks));
	for (u32 low = 0; low < 65536; low++) {
		address.bytes[14] = low >> 8;
		address.bytes[15] = low;
		CHECK_EQ(gale_cidr_set_has(&set, &address), held[low]);
	}
}
