// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/route_requests.h"

static void load_example(const char *path)
{
	if (!try_file(path))
		FAIL("%s", load_error.text);
	if (loaded->warnings)
		FAIL("%s", loaded->warnings->text);
}

TEST(single_app)
{
	load_example("etc/examples/single-app.conf");
	CHECK_STR(get("a.test", "/robots.txt"), "200 User-agent: *\nDisallow: /private/\n");
	CHECK_STR(get("a.test", "/"), "default");
	CHECK(gale_site_error_page(route.site, 503) && loaded->groups->health);
}

TEST(multi_site)
{
	load_example("etc/examples/multi-site.conf");
	CHECK_STR(get("example.com", "/a?b"), "308 https://example.com/a?b");
	request.https = true;
	CHECK_STR(get("example.com", "/"), "shop");
	CHECK_STR(get("example.com", "/api/users?a"), "api /users?a");
	CHECK_STR(get("example.com", "/socket"), "chat");
	CHECK_STR(get("example.com", "/.git/config"), "blocked");
	CHECK_STR(get("www.example.com", "/a"), "301 https://example.com/a");
	CHECK_STR(get("one.blogs.example.com", "/"), "blogs");
	CHECK_STR(get("dashboard.internal", "/"), "no_route");
	request.https = false;
	listener_index = 1;
	CHECK_STR(get("dashboard.internal", "/"), "dashboard");
}

TEST(canary)
{
	load_example("etc/examples/canary.conf");
	CHECK_STR(get("canary", "/"), "live");
	CHECK_STR(get_with("a.test", "/", "X-Canary: always\r\n"), "canary");
	CHECK_STR(get_with("a.test", "/", "Cookie: a=b; canary=always\r\n"), "canary");
	CHECK_STR(loaded->groups[route.site->backup_group].name, "stable");
}
