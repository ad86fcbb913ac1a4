// SPDX-License-Identifier: GPL-2.0
/* This program has its own copy of the arena, whose allocations fail on demand. */
#define GALE_DEBUG
#include "fw/config/arena.c"

#include <errno.h>

#include "tests/unit/config_files.h"

static u32 countdown;

bool gale_fault(enum gale_fault_site site)
{
	return countdown && !--countdown;
}

/* The leak sanitizer checks that a failed load leaves nothing. */
static void fail_each_allocation(const char *text)
{
	u32 failures = 0;

	for (countdown = 1; !try_text(text); countdown = ++failures + 1) {
		CHECK_STR(load_error.text, "gale.conf: out of memory");
		CHECK_EQ(load_error.code, -ENOMEM);
	}
	CHECK(countdown && failures > 20);
}

TEST(any_allocation_for_routing_may_fail)
{
	write_file("page", "x");
	fail_each_allocation(
		SERVER
		"listen 1 name=a; listen 2 name=a; response_body 5* page;"
		"vhost v { server_name v *.v; listeners a; req_hdr_set A a$host$$; resp_hdr_add B b;"
		" location suffix .x { return 200 file=page; } location eq /a { return 301 /; }"
		" location * { proxy_pass default; rewrite_prefix / /a/; } } vhost w { return 200 w; }"
		"http_chain { uri == *.a -> v; uri == * -> c; uri == /a -> block; port == 9 -> 301=/; }"
		"http_chain c { host != *a -> w; method == PUT -> v; scheme == http -> v; mark == 1 -> v;"
		" ip == ::1 -> v; hdr a == b* -> v; cookie a == b -> v; -> block; }");
}

TEST(any_allocation_may_fail)
{
	write_file("servers", "server 10.0.0.1:1; server 10.0.0.2:1; server 10.0.0.3:1 backup;");
	fail_each_allocation(
		"trusted_proxies ::1 10.0.0.0/8 11.0.0.1; client_ip_header a; health h;"
		"include servers; nonidempotent POST eq /; hdr_via v; sched hash cookie c;"
		"srv_group deft { include servers; sched hash hdr h; }"
		"health_check h { host a; request_url /a; resp_code 200; } health_check i {}");
}
