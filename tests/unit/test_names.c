// SPDX-License-Identifier: GPL-2.0
/* DNS names in a configuration, and their answers. */
#include "lib/resolution.h"
#include "tests/unit/config_files.h"

#define L63 "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcdefghijk"
#define N253 L63 "." L63 "." L63 ".abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcdefghi"

TEST(a_server_may_have_a_name)
{
	const struct gale_config *config =
		load("server App_1.Test.:81 weight=7; server 3com:82; server 3com:83;"
		     "server " N253 ".:1; server 10.0.0.1:1;");
	const struct gale_server_config *servers = config->groups->servers;

	CHECK_STR(servers[0].dns_name, "app_1.test.");
	CHECK_STR(servers[0].host, "app_1.test");
	CHECK(servers[0].at.port == 81 && servers[0].weight == 7);
	CHECK_EQ(strlen(servers[3].dns_name), GALE_DNS_NAME_TEXT - 1);
	CHECK(!servers[4].dns_name);
	CHECK_EQ(config->dns_name_count, 3);
}

TEST(bad_names_are_refused)
{
	static const struct refusal cases[] = {
		{ "server app;", "1:8", "port is missing" },
		{ "server app:0;", "1:12", "1 to 65535" },
		{ "server app:80/path;", "1:12", "port" },
		{ "server a..b:1;", "1:8", "1 to 63" },
		{ "server .a:1;", "1:8", "1 to 63" },
		{ "server a..:1;", "1:8", "1 to 63" },
		{ "server " L63 "l:1;", "1:8", "1 to 63" },
		{ "server " N253 "j:1;", "1:8", "253" },
		{ "server 10.0.O.1:1;", "1:8", "last part is a number" },
		{ "server 10.0.0.256:1;", "1:8", "four numbers" },
		{ "server \"a b:1\";", "1:9", "not an IP address" },
		{ "server fe80::1:80;", "1:8", "brackets" },
		{ "server a:1; server A:01;", "1:13", "twice" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
	CHECK_EQ(load(repeated("", "server n%u-%u:1;\n", 1024, ""))->dns_name_count, 1024);
	try_text(repeated("", "server n%u-%u:1;\n", 1025, ""));
	check_error("gale.conf:1025:8: ", "more than 1024 DNS names");
}

static const char *expected_name(const struct gale_config *config, u32 index)
{
	const struct gale_server_tls *line = config->tls.servers;
	u64 id = config->groups->servers[index].tls_id ?: config->groups->queue.tls_id;

	while (line->id != id)
		line = line->next;
	CHECK(strstr(line->ca.path, "ca.pem"));
	return line->name ?: "the address";
}

TEST(server_tls_expects_the_name_unless_told_another)
{
	const struct gale_config *config =
		load("server a.test.:1; server b.test:1; " SERVER "server_tls ca=ca.pem;");

	CHECK_STR(expected_name(config, 0), "a.test");
	CHECK_STR(expected_name(config, 1), "b.test");
	CHECK_STR(expected_name(config, 2), "the address");
	CHECK_STR(expected_name(load("server a.test:1; server_tls ca=ca.pem name=c.test;"), 0),
		  "c.test");
}

static const char *reformatted(const char *line)
{
	static char text[GALE_RESOLUTION_TEXT];
	struct gale_resolution resolution;
	int length;

	if (!gale_resolution_parse(&resolution, line))
		return "refused";
	length = gale_resolution_format(text, &resolution);
	CHECK_EQ(length, strlen(text));
	return text;
}

TEST(a_line_is_read_and_written)
{
	CHECK_STR(reformatted("a resolved 2001:DB8::1  10.0.0.2 0.0.0.0 :: 10.0.0.1 10.0.0.2\n"),
		  "a resolved 10.0.0.1 10.0.0.2 2001:db8::1\n");
	CHECK_STR(reformatted(N253 ". missing"), N253 ". missing\n");
	CHECK_STR(reformatted(N253 ".a missing"), "refused");
	CHECK_STR(reformatted(""), "refused");
	CHECK_STR(reformatted("a"), "refused");
	CHECK_STR(reformatted("a miss"), "refused");
	CHECK_STR(reformatted("a resolved 10.0.0"), "refused");
}

TEST(the_lowest_addresses_stay_in_any_order)
{
	for (u32 round = 0; round < 100; round++) {
		struct gale_resolution resolution = {};
		bool given[600] = {};
		u32 place = 0;

		for (u32 left = unit_random(900); left; left--) {
			u32 number = unit_random(ARRAY_SIZE(given));

			given[number] = true;
			gale_resolution_add(&resolution,
					    &(struct gale_address){ { 1, number >> 8, number } });
		}
		for (u32 i = 0; i < ARRAY_SIZE(given) && place < GALE_MAX_NAME_ADDRESSES; i++) {
			if (!given[i])
				continue;
			CHECK_EQ(resolution.addresses[place].bytes[1] << 8 |
					 resolution.addresses[place].bytes[2],
				 i);
			place++;
		}
		CHECK_EQ(resolution.count, place);
	}
}
