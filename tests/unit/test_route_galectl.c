// SPDX-License-Identifier: GPL-2.0
/* galectl is compiled into this program, so that the sanitizers watch it too. */
#define main galectl_main
#include "scripts/galectl/main.c"
#undef main

#include <sys/wait.h>
#include <unistd.h>

#include "scripts/galectl/rates.h"
#include "scripts/galectl/view.h"
#include "tests/unit/unit.h"

#define MULTI "etc/examples/multi-site.conf"
#define EXPECT(status, wanted, ...) \
	expect(status, wanted, (char *[]){ "galectl", __VA_ARGS__, NULL })

static void expect(int wanted_status, const char *wanted, char **argv)
{
	FILE *capture = tmpfile();
	char output[4096] = "";
	int argc = 0, status;

	while (argv[argc])
		argc++;
	if (!fork()) {
		dup2(fileno(capture), STDOUT_FILENO);
		dup2(fileno(capture), STDERR_FILENO);
		exit(galectl_main(argc, argv));
	}
	CHECK(wait(&status) > 0 && pread(fileno(capture), output, sizeof(output) - 1, 0) > 0);
	if (status != W_EXITCODE(wanted_status, 0) || !strstr(output, wanted))
		FAIL("wanted '%s', got status %#x and:\n%s", wanted, status, output);
	fclose(capture);
}

TEST(check)
{
	EXPECT(0, "ok: 2 listeners, 5 groups, 8 servers\n", "check", MULTI);
	EXPECT(1, "LICENSE:1:", "check", "LICENSE");
	EXPECT(2, "usage:", "check", "a", "b");
	EXPECT(2, "usage:", "chek");
}

TEST(route_says_where_and_why)
{
	EXPECT(0,
	       "host      matches example.com (" MULTI ":36)\n"
	       "vhost     example.com\n"
	       "location  prefix /api/ (" MULTI ":39)\n"
	       "group     api: 10.0.2.1:9000 10.0.2.2:9000\n"
	       "target    /a?b\n"
	       "request   set X-Real-IP: ::1 (",
	       "route", MULTI, "https://example.com/api/a?b#c", "--client", "::1");
	EXPECT(0, "return    308 https://example.com/?a\n", "route", MULTI, "example.com?a");
	EXPECT(0, "blocks (" MULTI ":29)\nrefused   403", "route", MULTI, "a/.git/x");
	EXPECT(0, "group     dashboard", "route", MULTI, "http://dashboard.internal:8000");
	EXPECT(0, "group     dashboard", "route", "--listener", "internal", "-H",
	       "Host: dashboard.internal", MULTI, "a");
	EXPECT(0, "refused   400: the method", "route", MULTI, "a", "-X", "(");
}

TEST(route_refuses_bad_arguments)
{
	EXPECT(2, "usage:", "route");
	EXPECT(2, "a URL is written", "route", MULTI, "/path");
	EXPECT(2, "a URL is written", "route", MULTI, "ftp://a/");
	EXPECT(2, "line break", "route", MULTI, "a", "-H", "A: b\r\nC: d");
	EXPECT(2, "--mark", "route", MULTI, "a", "--mark", "-1");
	EXPECT(2, "--client", "route", MULTI, "a", "--client", "host");
	EXPECT(2, "no listener", "route", MULTI, "a", "--listener", "81");
	EXPECT(1, "no such file", "route", "none.conf", "a");
}

TEST(version_and_misused_service_commands)
{
	EXPECT(0, "galectl " GALE_VERSION "\n", "--version");
	EXPECT(2, "usage: galectl stop", "stop", "--drain", "soon");
	EXPECT(2, "usage: galectl upgrade", "upgrade", "--drain");
	EXPECT(2, "usage: galectl reload", "reload", "other.conf");
	EXPECT(1, "{\"check\":\"file\",\"ok\":false,\"found\":\"?", "doctor", "\xff", "--json");
}

TEST(check_and_route_speak_json)
{
	EXPECT(0, "{\"ok\":true,\"listeners\":2,\"groups\":5,\"servers\":8,\"warnings\":[]}\n",
	       "check", "--json", MULTI);
	EXPECT(1, "{\"ok\":false,\"error\":\"\\\"a:", "check", "\"a", "--json");
	EXPECT(0,
	       "{\"vhost\":\"example.com\",\"location\":\"prefix /api/\",\"group\":\"api\",\"steps\":[",
	       "route", MULTI, "https://example.com/api/a", "--json");
	EXPECT(0, "{\"step\":\"target\",\"text\":\"/\uFFFD\"}", "route", MULTI,
	       "https://example.com/api/\xff", "--json");
	EXPECT(0, "\"text\":\"blocks\",\"file\":\"" MULTI "\",\"line\":29}", "route", MULTI,
	       "a/.git/x", "--json");
	EXPECT(0, "{\"status\":403,\"reason\":\"blocked\",", "route", MULTI, "a/.git/x", "--json");
}

TEST(top_and_server_refuse_bad_arguments)
{
	EXPECT(0, "usage: galectl top [--interval", "top", "--help");
	EXPECT(2, "from 100ms", "top", "-i", "0");
	EXPECT(2, "from 1", "top", "-n", "x");
	EXPECT(2, "usage: galectl server", "server", "drain");
	EXPECT(2, "usage: galectl server", "server", "enable", "a:1", "--wait");
	EXPECT(2, "usage: galectl server", "server", "stop", "a:1");
	EXPECT(2, "is written like", "server", "drain", "a");
	EXPECT(2, "is written like", "server", "drain", "g/[:1");
}

static json_t *snapshot_of(int requests, int refusals, int replies)
{
	return json_pack("{sss{sisi}s{si}s[{ssss}]s[{sssssssi}{sssssssssi}]}", "state", "running",
			 "counters", "client_messages_received", requests, "response_time_50", 1500,
			 "failures", "no_server", refusals, "names", "name", "a.test", "state",
			 "missing", "servers", "group", "g", "address", "10.0.0.1:1", "state", "up",
			 "responses_5xx", replies, "group", "g", "address", "10.0.0.2:1", "state",
			 "down", "cause", "connects fail", "responses_2xx", 7);
}

TEST(top_shows_growth_per_second)
{
	json_t *before = snapshot_of(100, 5, 900), *now = snapshot_of(150, 8, 40);
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	rates_add(now, before, 2);
	view_write(out, now);
	fclose(out);
	CHECK(strstr(text, "requests  25/s received"));
	CHECK(strstr(text, "latency   50% 1.5 ms, 90% -"));
	CHECK(strstr(text, "names     a.test does not exist"));
	CHECK(strstr(text, "failures  1.5/s no_server: no server accepts connections\n"));
	/* A server that is down comes first, and a counter that has fallen began anew. */
	CHECK_STR(strstr(text, "SERVER"),
		  "SERVER       STATE    CONNS QUEUE REPLIES/s  5XX/s     50%     99%\n"
		  "g/10.0.0.2:1 down         0     0         0      0       -       -\n"
		  "  connects fail\n"
		  "g/10.0.0.1:1 up           0     0        20     20       -       -\n");
	free(text);
	json_decref(before);
	json_decref(now);
}
