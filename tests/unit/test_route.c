// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/route_requests.h"

TEST(a_file_without_routing_reads_no_request)
{
	load("srv_group a { " SERVER "} " SERVER "resp_hdr_add A b;");
	CHECK_EQ(gale_route(loaded, NULL, NULL, &route), GALE_OK);
	CHECK(route.site->group == 1 && route.site->backup_group == GALE_NO_GROUP);
	CHECK(!route.reply && !route.target && route.site->response_rules.count == 1);
}

TEST(hosts)
{
	load(SERVER
	     "vhost A.test { return 200 exact; } vhost *.test { return 200 short; }"
	     "vhost w { server_name *.a.test b.org.; server_name [::1] 10.0.0.1; return 200 long; }");
	CHECK_STR(get("a.TEST.:8080", "/"), "200 exact");
	CHECK_STR(get("a.test:", "/"), "200 exact");
	CHECK_STR(get("x.y.a.test", "/"), "200 long");
	CHECK_STR(get("xa.test", "/"), "200 short");
	CHECK_STR(get("b.org", "/"), "200 long");
	CHECK_STR(get("[::1]:80", "/"), "200 long");
	CHECK_STR(get("10.0.0.1", "/"), "200 long");
	CHECK_STR(get("test", "/"), "default");
	CHECK_STR(get("w", "/"), "default");
	CHECK_STR(get("b.org", "http://a.test?x"), "200 exact");
	CHECK_STR(route_head("GET / HTTP/1.0\r\n\r\n"), "default");
	CHECK_STR(get(repeated("", "a", 250, ".test"), "/"), "200 short");
	CHECK_STR(get(repeated("", "a", 251, ".test"), "/"), "bad_host");

	load("vhost a { return 204; }");
	CHECK_STR(get("b", "/"), "no_route");
	load("vhost default { return 200 any; }");
	CHECK_STR(route_head("GET / HTTP/1.0\r\n\r\n"), "200 any");
}

TEST(listeners_limit_vhosts)
{
	load("vhost open { server_name a.x.test; return 200 open; }"
	     "vhost in { server_name a.x.test b.x.test *.x.test; listeners in; return 200 in; }"
	     "vhost *.test { return 200 wide; } http_chain { uri == /in -> in; }"
	     "listen 1; listen 2 name=out; listen 3 name=in; listen 4 name=in;");
	for (listener_index = 0; listener_index < 4; listener_index++) {
		bool inside = listener_index >= 2;

		CHECK_STR(get("a.x.test", "/"), inside ? "200 in" : "200 open");
		CHECK_STR(get("b.x.test", "/"), inside ? "200 in" : "200 wide");
		CHECK_STR(get("c.x.test", "/"), inside ? "200 in" : "200 wide");
		CHECK_STR(get("other", "/in"), inside ? "200 in" : "no_route");
	}
}

TEST(locations)
{
	load("srv_group g { " SERVER "} srv_group b { " SERVER
	     "} location eq /top { return 200 top; }"
	     "vhost v { location prefix /a { return 200 a; } location prefix /a/b { return 200 ab; }"
	     " location suffix .gz { return 200 gz; } location suffix .tar.gz { return 200 tgz; }"
	     " location eq /a/b.gz { return 200 eq; } location eq /heir { req_hdr_add A b; }"
	     " proxy_pass g backup=b; }");
	CHECK_STR(get("v", "/a/c"), "200 a");
	CHECK_STR(get("v", "/a/bc"), "200 ab");
	CHECK_STR(get("v", "/a/b/c.gz"), "200 gz");
	CHECK_STR(get("v", "/a/b.tar.gz?x"), "200 tgz");
	CHECK_STR(get("v", "/x/..//%61/b.gz"), "200 eq");
	CHECK_STR(get("v", "/a/../x?.gz"), "g");
	CHECK_STR(get("v", "/heir"), "g");
	CHECK_EQ(route.site->backup_group, 1);
	CHECK_STR(get("v", "/top"), "g");
	CHECK_STR(get("w", "/top"), "200 top");
	CHECK_STR(get("w", "/a"), "no_route");
}

TEST(rewrites)
{
	static const char *const cases[][3] = {
		{ "/api/ /v2/", "/api/a%2Fb//c?x=/../%20", "default /v2/a%2Fb//c?x=/../%20" },
		{ "/api/ /v2/", "//%61pi%2f/%41", "default /v2/%41" },
		{ "/api/ /v2/", "/old/../api/%41", "default /v2/%41" },
		{ "/api/ /v2/", "/api/a/%2e%2e/../api/b/", "default /v2/b/" },
		{ "/api/ /v2/", "/api/../x", "default" },
		{ "/api/ /v2/", "/api", "default" },
		{ "/api /", "/api/users", "default /users" },
		{ "/api /", "/api?q", "default /?q" },
		{ "/api /v2", "/api/users", "default /v2/users" },
		{ "/ /app/", "http://h?q", "default /app/?q" },
		{ "/img /data/img/", "/img../key", "bad_rewrite" },
		{ "/img /data/img/", "/img%2e%2e%2fkey", "bad_rewrite" },
		{ "/x /a/%2", "/xe%2e/key", "bad_rewrite" },
	};
	char text[128];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text), SERVER "rewrite_prefix %s;", cases[i][0]);
		load(text);
		CHECK_STR(get("h", cases[i][1]), cases[i][2]);
	}
	load(repeated(SERVER "rewrite_prefix / /", "a", GALE_MAX_TARGET - 1, ";"));
	CHECK_STR(route_head("OPTIONS * HTTP/1.1\r\nHost: h\r\n\r\n"), "default");
	CHECK_EQ(strlen(get("h", "http://h?q")), strlen("default ?q") + GALE_MAX_TARGET);
}

TEST(each_field_of_a_chain)
{
	load(SERVER
	     "listen 80; listen 81; http_chain { uri == *.env -> block; host == Old.* -> 301=/h;"
	     " method == purge -> 302=/m; scheme != http -> 303=/s; port == 81 -> 307=/p;"
	     " ip == 10.0.0.0/9 -> 308=/i; ip == 2001:db8::/32\n -> 308=/6; mark == 0x1F -> 301=/k;"
	     " hdr X-A == \"b c*\" -> 301=/a; cookie id == * -> more; hdr X-B == * -> block; }"
	     "http_chain more { cookie id != 7 -> 301=/c; }");
	CHECK_STR(get("h", "/"), "default");
	CHECK_STR(get("h", "/a/%2eenv?x"), "blocked");
	CHECK_STR(get("OLD.test:80", "/"), "301 /h");
	CHECK_STR(route_head("Purge / HTTP/1.0\r\n\r\n"), "302 /m");
	CHECK_STR(route_head(repeated("PURGE", "E", 300, " / HTTP/1.0\r\n\r\n")), "default");
	CHECK_STR(get_with("h", "/", "x-a: z\r\nX-A: b cd\r\n"), "301 /a");
	CHECK_STR(get_with("h", "/", "X-A: B c\r\nX_A: b c\r\n"), "default");
	CHECK_STR(get_with("h", "/", "Cookie: a=1; id=8\r\n"), "301 /c");
	CHECK_STR(get_with("h", "/", "Cookie: id=7\r\nX-B:\r\n"), "default");
	CHECK_STR(get_with("h", "/", "Cookie: xid=7\r\nX-B:\r\n"), "blocked");
	request.mark = 31;
	set_client("10.128.0.0");
	CHECK_STR(get("h", "/"), "301 /k");
	set_client("10.127.255.255");
	CHECK_STR(get("h", "/"), "308 /i");
	set_client("2001:db8:1::1");
	CHECK_STR(get("h", "/"), "308 /6");
	listener_index = 1;
	CHECK_STR(get("h", "/"), "307 /p");
	request.https = true;
	CHECK_STR(get("h", "/"), "303 /s");
}

enum {
	URI,
	HOST,
	HEADER,
	FIELDS
};

struct plain_rule {
	u32 field, match;
	bool negated;
	char text[8];
};

static void draw_text(char *text, bool slash, u32 least)
{
	if (slash)
		*text++ = '/';
	for (u32 count = least + unit_random(3); count; count--)
		*text++ = 'a' + unit_random(2);
	*text = '\0';
}

static void draw_rule(struct plain_rule *rule, u32 field, FILE *out)
{
	static const char *const names[] = { "uri", "host", "hdr x" };

	*rule = (struct plain_rule){ field, unit_random(GALE_MATCH_COUNT), !unit_random(8), "" };
	draw_text(rule->text, field == URI && rule->match != GALE_MATCH_SUFFIX,
		  rule->match != GALE_MATCH_PREFIX || unit_random(4));
	fprintf(out, "%s %s %s%s%s", names[field],
		rule->negated ? "!=" : "==", rule->match == GALE_MATCH_SUFFIX ? "*" : "",
		rule->text, rule->match == GALE_MATCH_PREFIX ? "*" : "");
}

static bool fits(const struct plain_rule *rule, const char *text)
{
	size_t length = strlen(rule->text);

	if (rule->match == GALE_MATCH_SUFFIX && strlen(text) >= length)
		text += strlen(text) - length;
	return !strncmp(text, rule->text, length + (rule->match != GALE_MATCH_PREFIX));
}

static void compare_one_request(const struct plain_rule *rules, u32 count)
{
	char texts[FIELDS + 1][8], lines[64] = "", wanted[24] = "default";
	u32 headers = unit_random(3);

	for (u32 i = 0; i <= FIELDS; i++)
		draw_text(texts[i], i == URI, 1);
	for (u32 i = 0; i < headers; i++)
		strcat(strcat(strcat(lines, "X: "), texts[HEADER + i]), "\r\n");
	for (u32 i = count; i--;) {
		bool found = false;

		for (u32 j = 0; j < (rules[i].field == HEADER ? headers : 1); j++)
			found |= fits(&rules[i], texts[rules[i].field + j]);
		if (found != rules[i].negated)
			snprintf(wanted, sizeof(wanted), "301 /%u", i);
	}
	CHECK_STR(get_with(texts[HOST], texts[URI], lines), wanted);
}

/* A rule that gets a warning is left out, so this also shows that no warning is false. */
TEST(a_chain_agrees_with_trying_each_rule)
{
	for (u32 round = 0; round < 1000; round++) {
		char text[1024];
		FILE *out = fmemopen(text, sizeof(text), "w");
		struct plain_rule rules[10];
		u32 field = unit_random(FIELDS);

		fputs(SERVER "http_chain {", out);
		for (u32 i = 0; i < ARRAY_SIZE(rules); i++) {
			field = unit_random(4) ? field : unit_random(FIELDS);
			draw_rule(&rules[i], field, out);
			fprintf(out, " -> 301=/%u;", i);
		}
		fputs("}", out);
		fclose(out);
		load(text);
		for (u32 i = 0; i < 40; i++)
			compare_one_request(rules, ARRAY_SIZE(rules));
	}
}

TEST(large_files)
{
	load(repeated("", "vhost h%1$u-%2$u.test { return 200 %1$u.%2$u; }\n", 10000, ""));
	CHECK_STR(get("h39-15.test", "/"), "200 39.15");
	CHECK_STR(get("h39-16.test", "/"), "no_route");
	load(repeated("", "location prefix /%1$u/%2$u { return 200 %1$u.%2$u; }\n", 1000, ""));
	CHECK_STR(get("h", "/3/231/x"), "200 3.231");
	CHECK_STR(get("h", "/3/232/x"), "200 3.23");
	load(repeated(SERVER "http_chain {", "ip == 10.%u.%u.0/24 -> block;\n", 10000, "}"));
	set_client("10.39.15.9");
	CHECK_STR(get("h", "/"), "blocked");
	CHECK(!loaded->main_chain->steps->next);
}

TEST(header_rules_add_up)
{
	const struct gale_header_rules *rules;

	load(SERVER
	     "vhost v { location * { req_hdr_set x-a inner; req_hdr_add X-A more; req_hdr_set X-C; }"
	     " req_hdr_add X-B 2; } req_hdr_add X-A top; req_hdr_add X-B 1; req_hdr_add X-C c;"
	     "resp_hdr_set Server \"\";");
	get("v", "/");
	rules = &route.site->request_rules;
	CHECK_STR(added_lines(rules), "X-B: 1\r\nX-B: 2\r\nx-a: inner\r\nX-A: more\r\n");
	CHECK(gale_header_rules_drop(rules, "X-A", 3) && gale_header_rules_drop(rules, "x_c", 3));
	CHECK(!gale_header_rules_drop(rules, "X-B", 3) &&
	      !gale_header_rules_drop(rules, "X-AA", 4));
	CHECK_STR(added_lines(&route.site->response_rules), "Server: \r\n");
	get("w", "/");
	rules = &route.site->request_rules;
	CHECK_STR(added_lines(rules), "X-A: top\r\nX-B: 1\r\nX-C: c\r\n");
	CHECK(!gale_header_rules_drop(rules, "X-A", 3) && !loaded->uses_request_id);
}

TEST(variables)
{
	load("return 200 \"$scheme://${host}x$request_uri $remote_addr $request_id $$host $5 $\";");
	set_client("2001:db8::1");
	request.id[0] = 0xa1;
	request.id[15] = 0x0f;
	CHECK(loaded->uses_request_id);
	CHECK_STR(
		get("A.test:81", "/a/../%0d%0a?$host"),
		"200 http://a.testx/a/../%0d%0a?$host 2001:db8::1 a100000000000000000000000000000f $host $5 $");
	load("return 301 https://a.test$request_uri;");
	CHECK_STR(get("h", "http://h?q"), "301 https://a.test/?q");
	CHECK_STR(route_head("OPTIONS * HTTP/1.0\r\n\r\n"), "301 https://a.test/*");
}

TEST(a_variable_cannot_add_a_line_even_past_the_parser)
{
	load(SERVER "req_hdr_set A $host$request_uri;");
	parser.head =
		(struct gale_head){ .data = "h\n/\r\nB: c", .host = { 0, 2 }, .target = { 2, 7 } };
	CHECK_STR(added_lines(&loaded->top.request_rules), "A: h_/__B:_c\r\n");
}

TEST(pages)
{
	write_file("a.HTML", "<p>$host");
	write_file("b.json", "{}");
	write_file("c", "");
	load(SERVER "response_body 503 b.json; response_body 5* a.HTML; response_body 404 a.HTML;"
		    "vhost v { response_body 502-504 c; return 200 file=\"a.HTML\"; }"
		    "vhost w { return 200 \"file=c\"; }");
	CHECK_STR(gale_site_error_page(&loaded->top, 503)->type, "application/json");
	CHECK_STR(gale_site_error_page(&loaded->top, 502)->type, "text/html; charset=utf-8");
	CHECK(!gale_site_error_page(&loaded->top, 400));
	CHECK_STR(get("w", "/"), "200 file=c");
	CHECK_STR(get("v", "/"), "200 <p>$host");
	CHECK_EQ(gale_site_error_page(route.site, 503)->length, 0);
	CHECK(gale_site_error_page(route.site, 404) == route.reply->page);
	CHECK(!truncate("c", (1 << 20) + 1));
	try_text("return 200 file=c;");
	check_error("gale.conf:1:17: ", "over 1 MiB");
}
