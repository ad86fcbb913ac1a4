// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/config_files.h"

#define CHAIN(rules) SERVER "http_chain {\n" rules "}"

TEST(proxy_protocol)
{
	load("listen 1 proxy_protocol; listen 2; trusted_proxies ::1; server_proxy_protocol;" SERVER
	     "srv_group a { server_proxy_protocol v2; " SERVER "}"
	     "srv_group b { server_proxy_protocol off; " SERVER "}");
	CHECK(loaded->listens[0].proxy_protocol && !loaded->listens[1].proxy_protocol);
	for (u32 i = 0; i < 3; i++)
		CHECK_EQ(loaded->groups[i].queue.proxy_protocol, (i + 1) % 3);
}

TEST(mistakes_are_named)
{
	static const struct refusal cases[] = {
		{ "listen 80 proxy_protocol;", "1:1", "needs trusted_proxies" },
		{ "vhost a {}", "1:1", "no proxy_pass or return" },
		{ "vhost a { location * {} }", "1:11", "no proxy_pass or return" },
		{ SERVER "vhost a {}\nvhost b { server_name A; }", "3:23",
		  "first is at gale.conf:2" },
		{ SERVER "vhost a {}\nhttp_chain a {}", "3:1", "twice" },
		{ SERVER "vhost default {}\nvhost * {}", "3:7", "twice" },
		{ SERVER
		  "listen 1 name=a; listen 2 name=b; vhost x { listeners a b; }\nvhost y { server_name x; listeners b; }",
		  "3:23", "twice" },
		{ "vhost block {}", "1:7", "is an action" },
		{ "vhost a:80 {}", "1:7", "port" },
		{ "vhost www.* {}", "1:7", "*.example.com" },
		{ "vhost .a {}", "1:7", "write both" },
		{ "vhost _ {}", "1:7", "write *" },
		{ "vhost ~^a {}", "1:7", "regular" },
		{ "vhost caf\xc3\xa9 {}", "1:7", "xn--" },
		{ "vhost a { server_name a proxy_pass b; }", "1:25", "missing \";\"" },
		{ "vhost a { listeners x; }", "1:21", "no listener named" },
		{ "location /a {}", "1:10", "eq|prefix" },
		{ "location = /a {}", "1:10", "eq|prefix" },
		{ "location * { location * {} }", "1:14", "cannot stand in location" },
		{ SERVER "location * {}\nlocation prefix / {}", "3:1", "twice" },
		{ SERVER "location eq /a {}\nlocation eq /%61 {}", "3:1", "twice" },
		{ "proxy_pass a;", "1:12", "no srv_group \"a\"" },
		{ "proxy_pass http://10.0.0.1;", "1:12", "go into a srv_group" },
		{ SERVER "proxy_pass default backup=default;", "2:27", "own backup" },
		{ "return 200;\nproxy_pass a;", "2:1", "exclude each other" },
		{ "return 101;", "1:8", "200 to 599" },
		{ "return 301;", "1:1", "needs a URL" },
		{ "return 301 \"/a b\";", "1:12", "%20" },
		{ "return 301 \"/\\nA:b\";", "1:12", "line break" },
		{ "return 204 x;", "1:12", "no body" },
		{ "return 200 file=none;", "1:17", "no such file" },
		{ "return 200 a$uri;", "1:13", "unknown variable \"$uri\"" },
		{ "return 200 \"${host\";", "1:13", "not closed" },
		{ "response_body 200 a;", "1:15", "from 400" },
		{ "rewrite_prefix a /;", "1:16", "starts with" },
		{ "rewrite_prefix / \"/a b\";", "1:18", "not a request target" },
		{ "rewrite_prefix / /$1;", "1:18", "plain path" },
		{ "rewrite_prefix / /a/../;", "1:18", "plain path" },
		{ "req_hdr_set content_length 0;", "1:13", "cannot touch Content-Length" },
		{ "resp_hdr_add Transfer-Encoding x;", "1:14", "cannot touch" },
		{ "req_hdr_set Connection upgrade;", "1:13", "cannot touch" },
		{ "req_hdr_add Host a;", "1:13", "exactly one Host" },
		{ "req_hdr_set Host;", "1:13", "exactly one Host" },
		{ "req_hdr_set Host $request_uri;", "1:18", "but $host" },
		{ "req_hdr_set A: b;", "1:13", "not a token" },
		{ "req_hdr_set A \"b\\r\\nC: d\";", "1:15", "line break" },
		{ "req_hdr_add A b;\nreq_hdr_set a c;", "2:1", "undoes" },
		{ "http_chain {}\nhttp_chain {}", "2:1", "twice" },
		{ CHAIN("url == / -> block;"), "3:1", "nearest is \"uri\"" },
		{ CHAIN("uri ~ / -> block;"), "3:5", "unexpected" },
		{ CHAIN("uri == / => block;"), "3:10", "unexpected" },
		{ CHAIN("uri == / -> block\n-> block;"), "3:18", "missing \";\"" },
		{ CHAIN("uri == *a* -> block;"), "3:8", "two wildcards" },
		{ CHAIN("uri == /a*b -> block;"), "3:8", "no wildcard" },
		{ CHAIN("scheme == ftp -> block;"), "3:11", "unexpected" },
		{ CHAIN("method == GET,PUT -> block;"), "3:11", "one method" },
		{ CHAIN("mark == 0x123456789 -> block;"), "3:9", "hexadecimal" },
		{ CHAIN("hdr Host == a -> block;"), "3:5", "host ==" },
		{ CHAIN("-> nowhere;"), "3:4", "no vhost or http_chain" },
		{ CHAIN("-> 304=/;"), "3:4", "not a redirect" },
		{ CHAIN("-> 301=;"), "3:8", "needs a URL" },
		{ CHAIN("-> a; } http_chain a { -> b; } http_chain b {\nmark == 1 -> a;"), "4:1",
		  "cycle" },
		{ SERVER "http_chain a { -> a; }", "2:16", "cycle" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
}

TEST(what_can_never_match_gets_a_warning)
{
	static const char *const texts[] = {
		CHAIN("-> block;\nuri == /a -> block;") " proxy_pass default;",
		CHAIN("uri == /a* -> block; mark == 1 -> block;\nuri == /ab -> block;"),
		CHAIN("uri == * -> block;\nuri == *.a -> block;"),
		CHAIN("host == *.a -> block;\nhost == *.b.A -> block;"),
		CHAIN("ip == 10.0.0.0/8 -> block;\nip == 10.1.0.0/16 -> block;"),
		CHAIN("method != GET -> block;\nmethod == PUT -> block;"),
		CHAIN("ip != 10.1.0.0/16 -> block;\nip != 10.0.0.0/8 -> block;"),
		CHAIN("\nport == 81 -> block;"),
		CHAIN("") "\nhttp_chain unused {}",
		CHAIN("-> a; } http_chain a { -> block; ") " proxy_pass default;\nvhost v {}",
		SERVER "\n\nvhost v { server_name; }",
		SERVER "vhost default {}\n\nlocation * {}",
		SERVER "\nlocation prefix /a/ {\nrewrite_prefix /b/ /; }",
		SERVER "\nlocation * { return 204;\nrewrite_prefix /b/ /; }",
		"vhost default { return 204; }\n\n\n" SERVER,
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const struct gale_config_warning *warning = load(texts[i])->warnings;

		CHECK(warning && !warning->next);
		CHECK(!strncmp(warning->text, "gale.conf:4:", 12));
	}
	CHECK(!load(CHAIN("uri == /a -> a; -> block; } http_chain a {") "vhost v {}")->warnings);
}

TEST(counts_have_limits)
{
	write_file("page", "");
	try_text(repeated("", "listen 10.0.%1$u.%2$u:1 name=n%2$u;\n", 65, ""));
	check_error("gale.conf:65:", "more than 64");
	try_text(repeated("", "req_hdr_add A %u%u;\n", 65, ""));
	check_error("gale.conf:65:", "more than 64");
	try_text(repeated("", "response_body 400-5%2$02u page; # %1$u\n", 65, ""));
	check_error("gale.conf:65:", "more than 64");
	try_text(repeated("return 200 ", "$host", 17, ";"));
	check_error("gale.conf:1:", "more than 16");
	try_text(repeated("http_chain {", "hdr h%u.%u == a -> block;\n", 1025, "}"));
	check_error("gale.conf:1025:", "more than 1024");
}
