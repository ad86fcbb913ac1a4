// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/config_files.h"

TEST(the_sample_file)
{
	const struct gale_config *config = try_file("etc/gale.conf");
	char text[GALE_ENDPOINT_TEXT];

	CHECK(config && !config->warnings);
	CHECK_EQ(config->listens->at.port, 80);
	gale_endpoint_format(text, &config->groups[config->top.group].servers->at);
	CHECK_STR(text, "127.0.0.1:8080");
	CHECK(gale_config_size(config) >= sizeof(*config) && gale_config_size(config) < 65536);
}

TEST(defaults)
{
	const struct gale_config *config = load(SERVER "health h; health_check h {}");
	const struct gale_group_config *group = config->groups;
	const struct gale_queue_config *queue = &group->queue;
	const struct gale_health_config *check = group->health;

	CHECK(config->listen_count == 1 && config->listens->any && config->listens->at.port == 80);
	CHECK(config->keepalive_timeout == 75000 && config->header_timeout == 30000);
	CHECK(config->body_timeout == 60000 && config->send_timeout == 60000);
	CHECK(config->ws_timeout == 3600000 && config->grace_shutdown_time == 30000);
	CHECK(config->max_head_size == 65536 && config->max_fields == 256);
	CHECK(!config->memory_limit && !config->trusted_proxies.count && !config->client_ip_header);
	CHECK_STR(config->via, "gale");
	CHECK_STR(group->name, "default");
	CHECK(group->sched == GALE_SCHED_STATIC && !group->nonidempotent_count);
	CHECK(group->servers->weight == 50 && group->servers->max_conns == 1024);
	CHECK(!group->servers->conns_n && !group->servers->backup);
	CHECK(queue->queue_size == 1 && queue->connect_timeout == 3000);
	CHECK(queue->wait_timeout == 30000 && queue->send_timeout == 60000);
	CHECK(queue->keepalive_timeout == 1000 && queue->forward_timeout == 60000);
	CHECK(queue->read_timeout == 600000 && queue->forward_retries == 5);
	CHECK(queue->max_streams == 10000 && !queue->retry_nonidempotent && !queue->failover_count);
	CHECK_STR(check->request_url, "/");
	CHECK(!check->host && check->code_count == 1);
	CHECK(check->codes->first == 200 && check->codes->last == 399);
	CHECK(check->interval == 2000 && check->timeout == 2000);
	CHECK(check->rise == 2 && check->fall == 3);
}

TEST(client_settings)
{
	const struct gale_config *config = load(
		SERVER "keepalive_timeout 7; client_header_timeout 15ms; client_body_timeout 2m;"
		       "client_send_timeout 3H; client_ws_timeout 24d; grace_shutdown_time 0;"
		       "http_max_header_list_size 1M; http_header_cnt 4096; memory_limit 5g;\n"
		       "listen 0.0.0.0:80; listen [::]:80; listen 10.0.0.1:81; listen 10.0.0.2:81;"
		       "trusted_proxies 10.0.0.0/8\n ::1; trusted_proxies 10.1.0.0/16;"
		       "client_ip_header CF-Connecting-IP; hdr_via Edge-1;");

	CHECK(config->keepalive_timeout == 7000 && config->header_timeout == 15);
	CHECK(config->body_timeout == 120000 && config->send_timeout == 10800000);
	CHECK(config->ws_timeout == 2073600000 && !config->grace_shutdown_time);
	CHECK(config->max_head_size == 1 << 20 && config->max_fields == 4096);
	CHECK_EQ(config->memory_limit, 5LL << 30);
	CHECK(config->listen_count == 4 && !config->listens[1].any);
	CHECK(config->listens[1].line == 3 && config->listens[1].column == 20);
	CHECK_STR(config->listens[1].file, "gale.conf");
	CHECK_EQ(config->trusted_proxies.count, 2);
	CHECK_STR(config->client_ip_header, "cf-connecting-ip");
	CHECK_STR(config->via, "Edge-1");
	CHECK(!load(SERVER "client_ip_header X-Forwarded-For;")->client_ip_header);
}

TEST(groups_inherit_whatever_the_order)
{
	const struct gale_config *config = load(
		"srv_group own { server [::1]:1 conns_n=2000 weight=7; server [::1]:2 backup max_conns=3;"
		"  server_queue_size 9; sched hash cookie SID; health off; server_retry_nonidempotent off;"
		"  server_failover_http 5xx 7 1s; server_failover_http 429 1 2s; }"
		"srv_group default { " SERVER "}"
		"server_queue_size 4; server_wait_timeout 8; sched hash hdr X-User; health late;"
		"server_retry_nonidempotent; server_failover_http 5* 3 10s;"
		"health_check late { request_url /up?a=1; host a.test:81; resp_code 204 3* 401-403; }");
	const struct gale_group_config *own = &config->groups[0], *heir = &config->groups[1];

	CHECK_EQ(config->top.group, 1);
	CHECK(own->server_count == 2 && heir->server_count == 1);
	CHECK(own->servers[0].conns_n == 2000 && own->servers[0].max_conns == 2000);
	CHECK(own->servers[0].weight == 7 && own->servers[1].backup);
	CHECK_EQ(own->servers[1].max_conns, 3);
	CHECK(own->queue.queue_size == 9 && heir->queue.queue_size == 4);
	CHECK(own->queue.wait_timeout == 8000 && heir->queue.wait_timeout == 8000);
	CHECK(!own->queue.retry_nonidempotent && heir->queue.retry_nonidempotent);
	CHECK(own->hash_key == GALE_HASH_COOKIE && heir->hash_key == GALE_HASH_HEADER);
	CHECK_STR(own->hash_name, "SID");
	CHECK_STR(heir->hash_name, "x-user");
	CHECK(own->queue.failover_count == 2 && own->queue.failovers[0].count == 7);
	CHECK(heir->queue.failover_count == 1 && heir->queue.failovers[0].count == 3);
	CHECK(heir->queue.failovers[0].codes.last == 599 && heir->queue.failovers[0].time == 10000);
	CHECK(!own->health && heir->health->code_count == 3);
	CHECK(heir->health->codes[1].first == 300 && heir->health->codes[2].last == 403);
	CHECK_STR(heir->health->request_url, "/up?a=1");
	CHECK_STR(heir->health->host, "a.test:81");
}

TEST(schedulers)
{
	CHECK_EQ(load(SERVER "sched ratio dynamic;")->groups->sched, GALE_SCHED_DYNAMIC);
	CHECK_EQ(load(SERVER "sched ratio static;")->groups->sched, GALE_SCHED_STATIC);
	CHECK_EQ(load(SERVER "sched leastconn;")->groups->sched, GALE_SCHED_LEASTCONN);
	CHECK_EQ(load(SERVER "sched hash;")->groups->hash_key, GALE_HASH_URI);
	CHECK_EQ(load(SERVER "sched hash ip;")->groups->hash_key, GALE_HASH_IP);
	CHECK_EQ(loaded->groups->sched, GALE_SCHED_HASH);
}

TEST(bad_values)
{
	static const struct refusal cases[] = {
		{ "listen 80;", "1:1", "no server" },
		{ "listen 0;", "1:8", "1 to 65535" },
		{ "listen 65536;", "1:8", "1 to 65535" },
		{ "listen 10.0.0.1;", "1:8", "port is missing" },
		{ "listen 80 proto=spdy;", "1:17", "not supported" },
		{ "listen 443 ssl;", "1:12", "unexpected \"ssl\"" },
		{ "listen 80;\nlisten [::]:80;", "2:8", "overlaps the one at gale.conf:1" },
		{ "listen 10.0.0.1:80;\nlisten 0.0.0.0:80;", "2:8", "overlaps" },
		{ "listen [::1]:80;\nlisten [0::1]:80;", "2:8", "overlaps" },
		{ SERVER "listen localhost:80;", "2:8", "only a server" },
		{ "server http://10.0.0.1:80;", "1:8", "scheme" },
		{ "server unix:/run/a;", "1:8", "Unix" },
		{ "server ::1:80;", "1:8", "brackets" },
		{ "server [::1];", "1:8", "port is missing" },
		{ "server [fe80::1%eth0]:80;", "1:9", "zones" },
		{ "server 010.0.0.1:80;", "1:8", "leading zeros" },
		{ "server 0.0.0.0:80;", "1:8", "127.0.0.1" },
		{ "server 10.0.0.1:1 weight=257;", "1:26", "1 to 256" },
		{ "server 10.0.0.1:1 weight=1 weight=1;", "1:28", "twice" },
		{ "server 10.0.0.1:1 conns_n=4 max_conns=3;", "1:39", "less than" },
		{ "server 10.0.0.1:1 backup;", "1:1", "only backup" },
		{ SERVER "server [::ffff:127.0.0.1]:8080;", "2:1", "twice" },
		{ SERVER "srv_group a {}", "2:1", "has no server" },
		{ SERVER "srv_group default {}", "2:1", "keep one" },
		{ "srv_group default {}\n" SERVER, "2:1", "keep one" },
		{ "srv_group a {}\nsrv_group a {}", "2:1", "twice" },
		{ "srv_group .. {}", "1:11", "not a name" },
		{ "srv_group a/b {}", "1:11", "not a name" },
		{ "srv_group a { sched hash;\nsched hash; }", "2:1", "twice" },
		{ "keepalive_timeout 1.5s;", "1:19", "not a time" },
		{ "keepalive_timeout -1;", "1:19", "not a time" },
		{ "keepalive_timeout 25d;", "1:19", "1ms to 24d" },
		{ "keepalive_timeout 18446744073709551617;", "1:19", "out of range" },
		{ "memory_limit 17179869185g;", "1:14", "out of range" },
		{ "memory_limit 64;", "1:14", "8m to" },
		{ "memory_limit 64MB;", "1:14", "not a size" },
		{ "http_max_header_list_size 1025k;", "1:27", "to 1m" },
		{ "http_header_cnt 4097;", "1:17", "to 4096" },
		{ "trusted_proxies 10.0.0.1/8;", "1:17", "starts at 10.0.0.0" },
		{ "trusted_proxies 10.0.0.0/33;", "1:26", "0 to 32" },
		{ "trusted_proxies 10.0.0.1, 10.0.0.2;", "1:17", "commas" },
		{ "client_ip_header Forwarded;", "1:18", "not supported" },
		{ "hdr_via \"a\\r\\nb: c\";", "1:9", "not a token" },
		{ "hdr_via \"\";", "1:9", "not a token" },
		{ "sched random;", "1:7", "unexpected \"random\"" },
		{ "sched leastconn static;", "1:17", "unexpected \"static\"" },
		{ "sched hash ip x;", "1:15", "unexpected \"x\"" },
		{ "sched hash hdr;", "1:1", "missing" },
		{ "server_retry_nonidempotent yes;", "1:28", "unexpected" },
		{ "server_failover_http 600 1 1;", "1:22", "not a status" },
		{ "server_failover_http 5* 1 1;\nserver_failover_http 500-599 2 2;", "2:22",
		  "twice" },
		{ "health nope;", "1:8", "no health_check \"nope\"" },
		{ "health_check off {}", "1:14", "cannot name" },
		{ "health_check a { request_url up; }", "1:30", "not a request target" },
		{ "health_check a { request_url \"/ HTTP/1.1\"; }", "1:30",
		  "not a request target" },
		{ "health_check a { host \"a\\nb\"; }", "1:23", "not a host" },
		{ "health_check a { resp_code 300-200; }", "1:28", "not a status" },
		{ "nonidempotent GOT eq /;", "1:15", "not GET" },
		{ "nonidempotent GET ~ /;", "1:19", "unexpected" },
		{ "nonidempotent GET eq;", "1:1", "missing" },
		{ "nonidempotent GET eq a;", "1:22", "starts with" },
		{ "nonidempotent GET eq /a?b;", "1:22", "query" },
		{ "nonidempotent GET eq /a/*;", "1:22", "wildcard" },
		{ "nonidempotent GET eq /a/%2e%2e;", "1:22", "resolved" },
	};

	check_refusals(cases, ARRAY_SIZE(cases));
}

TEST(counts_have_limits)
{
	CHECK_EQ(load(repeated("", "server 10.0.%u.%u:1;\n", 4096, ""))->groups->server_count,
		 4096);
	try_text(repeated("", "server 10.0.%u.%u:1;\n", 4097, ""));
	check_error("gale.conf:4097:1: ", "more than 4096");
	try_text(repeated("", "listen 10.0.%u.%u:1;\n", 1025, ""));
	check_error("gale.conf:1025:1: ", "more than 1024");
	try_text(repeated("", "server_failover_http 5%u%u 1 1;\n", 9, ""));
	check_error("gale.conf:9:1: ", "more than 8");
	try_text(repeated("", "nonidempotent GET eq /%u/%u;\n", 257, ""));
	check_error("gale.conf:257:1: ", "more than 256");
	try_text(repeated("", "srv_group g%u.%u {}\n", 16385, ""));
	check_error("gale.conf:16385:1: ", "more than 16384");
	try_text(repeated("hdr_via ", "a", 65, ";"));
	check_error("gale.conf:1:9: ", "up to 64");
}

TEST(what_has_no_effect_gets_a_warning)
{
	static const char *const texts[] = {
		SERVER "health_check idle {}",
		SERVER "srv_group idle { " SERVER "}",
		SERVER "client_ip_header X-Real-IP;",
		SERVER "nonidempotent POST prefix /;",
	};
	u32 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const struct gale_config_warning *warning = load(texts[i])->warnings;

		CHECK(warning && !warning->next);
		CHECK(!strncmp(warning->text, "gale.conf:2:", 12) &&
		      strstr(warning->text, "warning"));
	}
	load(repeated(SERVER, "health_check c%u.%u {}\n", 300, ""));
	for (const struct gale_config_warning *each = loaded->warnings; each; each = each->next)
		count++;
	CHECK_EQ(count, 100);
}

static bool is_marked(u32 group, enum gale_method method, const char *target)
{
	struct gale_head head = { .data = target,
				  .method = method,
				  .target.length = strlen(target) };

	return gale_group_config_is_nonidempotent(&loaded->groups[group], &head);
}

TEST(nonidempotent_rules_see_the_normal_path)
{
	load(SERVER
	     "nonidempotent get prefix /buy/; srv_group b { " SERVER
	     "nonidempotent * suffix .do; nonidempotent HEAD eq /caf%C3%A9; nonidempotent TRACE * *; }");
	CHECK(is_marked(0, GALE_METHOD_GET, "/buy/1"));
	CHECK(is_marked(0, GALE_METHOD_GET, "/a/..//%62uy/?x"));
	CHECK(!is_marked(0, GALE_METHOD_GET, "/buy/../a"));
	CHECK(!is_marked(0, GALE_METHOD_GET, "/buy"));
	CHECK(!is_marked(0, GALE_METHOD_HEAD, "/buy/1"));
	CHECK(!is_marked(0, GALE_METHOD_GET, "/a.do"));
	CHECK(is_marked(1, GALE_METHOD_GET, "/buy/1"));
	CHECK(is_marked(1, GALE_METHOD_OPTIONS, "/a.do?b"));
	CHECK(!is_marked(1, GALE_METHOD_GET, "/a?b.do"));
	CHECK(is_marked(1, GALE_METHOD_HEAD, "/caf\xc3\xa9"));
	CHECK(!is_marked(1, GALE_METHOD_HEAD, "/caf\xc3\xa9s"));
	CHECK(is_marked(1, GALE_METHOD_TRACE, ""));
	for (u32 length = 0; length < 600; length++) {
		CHECK(is_marked(1, GALE_METHOD_GET, repeated("//buy/", "x", length, "")));
		CHECK(is_marked(1, GALE_METHOD_GET, repeated("/", "x", length, "%2edo")));
		CHECK(!is_marked(1, GALE_METHOD_GET, repeated("//", "x", length, ".dot")));
	}
}
