// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/route_requests.h"

static bool is_cached(const char *target, const char *lines)
{
	const struct gale_cache_rules *rules;

	CHECK_STR(get_with("a", target, lines), "default");
	rules = &route.site->cache;
	return rules->scope && !route.is_uncached && gale_cache_rules_allow(rules, request.head);
}

TEST(the_cache_is_off_by_default)
{
	CHECK(!load(SERVER)->cache.is_a_stage && !is_cached("/", ""));
}

TEST(paths_add_up_and_a_bypass_wins)
{
	load(SERVER "cache on; cache_fulfill suffix .css .js; cache_bypass prefix /admin/;"
		    "location prefix /all/ { cache_fulfill *; } location prefix /no/ { cache 0; }");
	CHECK(is_cached("/a.css?v=1", "") && is_cached("/a.js", "") && is_cached("/all/a", ""));
	CHECK(!is_cached("/a", "") && !is_cached("/no/a.js", ""));
	CHECK(!is_cached("/admin/a.js", "") && !is_cached("/x/../%61dmin/a.js", ""));
}

TEST(cache_disable_decides_no_route)
{
	load(SERVER "cache 1; http_chain { uri == /x* -> block; cookie s == * -> cache_disable;"
		    "uri == /y -> block; }");
	CHECK(is_cached("/", "") && !is_cached("/", "Cookie: s=1\r\n"));
	CHECK_STR(get_with("a", "/y", "Cookie: s=1\r\n"), "blocked");
}

TEST(bad_settings_are_refused)
{
	static const struct refusal cases[] = {
		{ SERVER "cache 3;", "2:7", "0|1|2" },
		{ SERVER "cache_purge;", "2:1", "cache_purge_acl" },
		{ SERVER "cache_use_stale 200;", "2:17", "400" },
		{ SERVER "cache_bypass /a /b;", "2:14", "prefix" },
		{ SERVER "vhost cache_disable { }", "2:7", "is an action" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
	CHECK(strstr(load(SERVER "cache_ttl 5;")->warnings->text, "no effect"));
	CHECK(!try_text(repeated(SERVER, "cache_bypass eq /%u/%u;", 257, "")));
}
