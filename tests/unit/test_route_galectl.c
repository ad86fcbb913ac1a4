// SPDX-License-Identifier: GPL-2.0
/* galectl is compiled into this program, so that the sanitizers watch it too. */
#define main galectl_main
#include "scripts/galectl/main.c"
#undef main

#include <sys/wait.h>
#include <unistd.h>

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
