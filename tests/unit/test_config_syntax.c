// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "tests/unit/config_files.h"

TEST(spellings_that_change_nothing)
{
	static const char *const texts[] = {
		"listen 81;\nserver 10.0.0.1:82;\n",
		"listen 81;\r\nserver 10.0.0.1:82;\r\n",
		"# a\rlisten 81; # b\rserver 10.0.0.1:82;\r",
		"\xef\xbb\xbflisten 81;\n\xef\xbb\xbfserver 10.0.0.1:82;",
		"\tlisten\t81 ;server\n\t\"10.0.0.1:82\"\n\tweight=\"50\";# end",
		"# caf\xe9 \xe2\x80\x9c \" { ;\nlisten *:81 proto=http;srv_group default{server 10.0.0.1:82;};",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const struct gale_config *config = load(texts[i]);

		CHECK(config->listen_count == 1 && config->listens->any && !config->warnings);
		CHECK_EQ(config->listens->at.port, 81);
		CHECK_EQ(config->groups->server_count, 1);
		CHECK_EQ(config->groups->servers->at.port, 82);
	}
}

TEST(mistakes_are_named)
{
	static const struct refusal cases[] = {
		{ "", "1:1", "empty" },
		{ "\n# nothing\n", "1:1", "empty" },
		{ "listen 80\n" SERVER, "1:10", "missing \";\" after listen" },
		{ "listen 80 server 10.0.0.1:1;", "1:11", "missing \";\" before server" },
		{ "hdr_via a\nlisen 80;", "1:10", "missing \";\"" },
		{ SERVER "listen 80", "2:10", "missing \";\"" },
		{ "srv_group a { server 10.0.0.1:1 }", "1:32", "missing \";\"" },
		{ "srv_group a\n" SERVER "}", "1:12", "missing \"{\"" },
		{ "\nsrv_group a {\n" SERVER, "2:1", "never closed" },
		{ SERVER "}", "2:1", "closes no block" },
		{ "listen 80;;", "1:11", "follows no directive" },
		{ "server {\n}", "1:8", "takes no block" },
		{ "\r\n\r\n  lisen 80;", "3:3",
		  "unknown directive \"lisen\"; the nearest is \"listen\"" },
		{ "SERVER 10.0.0.1:1;", "1:1", "nearest is \"server\"" },
		{ "connect_timeout 1;", "1:1", "nearest is \"server_connect_timeout\"" },
		{ "// note\n", "1:1", "a comment starts with #" },
		{ "listen = 80;", "1:8", "unexpected \"=\"" },
		{ "listen;", "1:1", "a value is missing" },
		{ "hdr_via a b;", "1:11", "unexpected \"b\"" },
		{ "srv_group a { listen 80; }", "1:15", "cannot stand in srv_group" },
		{ "rise 2;", "1:1", "its place is: health_check" },
		{ "hdr_via a;\nhdr_via a;", "2:1", "twice; the first is at gale.conf:1" },
		{ "hdr_via \"a;\nhdr_via \"b\";", "1:9", "not closed" },
		{ "hdr_via \"a\"b;", "1:12", "follows a closing quote" },
		{ "hdr_via a\"b\";", "1:10", "inside a word" },
		{ "hdr_via \"a\\d\";", "1:11", "unknown escape" },
		{ "hdr_via \"a\\", "1:11", "unknown escape" },
		{ "hdr_via 'a';", "1:9", "single quote" },
		{ "hdr_via \xe2\x80\x9cgale\xe2\x80\x9d;", "1:9", "curly quote" },
		{ "listen\xc2\xa0"
		  "80;",
		  "1:7", "no-break space" },
		{ "listen ${PORT};", "1:8", "environment" },
		{ "hdr_via \xc3\xa9\x1b[2J;", "1:10", "control byte (0x1b)" },
		{ "\"a\\r\\n\xc2\x9b\xff\xc3\xa9\" 1;", "1:1", "\"a?????\xc3\xa9\"" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
	CHECK_EQ(load_error.code, -EINVAL);
	try_text(repeated("hdr_via ", "a", 4097, ";"));
	check_error("gale.conf:1:4105: ", "over 4096 bytes");
}

TEST(files_that_are_not_text)
{
	write_bytes("a", "\xff\xfel\0i\0", 6);
	try_file("a");
	check_error("a:1:1: ", "UTF-16");
	write_bytes("a", "\0l\0i", 4);
	try_file("a");
	check_error("a:1:1: ", "UTF-16");
	write_bytes("a", SERVER "# \0", sizeof(SERVER) + 2);
	try_file("a");
	check_error("a:2:3: ", "NUL");
	CHECK(!mkfifo("pipe", 0600));
	try_file("pipe");
	check_error("pipe: ", "not a regular file");
	try_file("no\nfile");
	check_error("no?file: ", "no such file");
	CHECK_EQ(load_error.code, -ENOENT);
}

TEST(includes_are_relative_to_their_file)
{
	const struct gale_config *config;

	write_file("empty", "");
	CHECK(!mkdir("sub dir", 0700));
	write_file("sub dir/a", "include b; include ../empty;");
	write_file("sub dir/b", "server 10.0.0.1:1;");
	config = load("srv_group default { include \"sub dir/a\"; " SERVER "}"
		      "srv_group again { include \"sub dir/b\"; }");
	CHECK_EQ(config->groups[0].server_count, 2);
	CHECK_EQ(config->groups[1].server_count, 1);
	write_file("sub dir/b", "\n server x;");
	try_file("sub dir/a");
	check_error("sub dir/b:2:9: ", "ADDR:PORT");
}

TEST(bad_includes)
{
	write_file("a", "include ./gale.conf;");
	try_text("include a;");
	check_error("a:1:9: ", "cycle");
	write_file("a", "}");
	try_text("srv_group default { include a;");
	check_error("a:1:1: ", "closes no block");
	write_file("a", "srv_group default {");
	try_text("include a; }");
	check_error("a:1:1: ", "never closed");
	try_text("\ninclude conf.d/*.conf;");
	check_error("gale.conf:2:9: ", "wildcards");
}

TEST(includes_have_limits)
{
	char name[16], text[200];

	for (int i = 1; i < 9; i++) {
		snprintf(name, sizeof(name), "%d", i);
		snprintf(text, sizeof(text), "include %d;", i + 1);
		write_file(name, text);
	}
	write_file("9", SERVER);
	load("include 2;");
	try_text("include 1;");
	check_error("8:1:9: ", "more than 8 deep");

	write_file("9", "");
	write_file("8", repeated("", "include 9;", 1000, ""));
	try_text(repeated("", "include 8;", 1000, ""));
	check_error("", "over 16 MiB");
	CHECK(!truncate("9", 1L << 30));
	try_file("9");
	check_error("9: ", "over 16 MiB");
}
