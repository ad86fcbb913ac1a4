// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <linux/kernel.h>
#include <string.h>
#include <unistd.h>

#include "scripts/galectl/snapshot.h"

#define PAUSE 100000 /* microseconds */

/* GROUP/HOST:PORT, in parts. */
struct target {
	const char *group; /* or NULL */
	const char *host, *port;
	char address[GALE_ENDPOINT_TEXT]; /* as Gale writes it; empty for a name */
};

static bool read_target(struct target *target, char *text)
{
	char *host = strchr(text, '/') ? strchr(text, '/') + 1 : text, *port = strrchr(host, ':');
	struct gale_endpoint endpoint = {};
	bool bracket = *host == '[';

	if (!port || port == host || !port[1] || (bracket && port[-1] != ']'))
		return false;
	if (host > text)
		host[-1] = '\0';
	*port++ = '\0';
	*target = (struct target){ host > text ? text : NULL, host, port };
	if (gale_address_parse(&endpoint.address, host + bracket, strlen(host) - 2 * bracket)) {
		gale_endpoint_format(target->address, &endpoint);
		*strrchr(target->address, ':') = '\0';
	}
	return true;
}

static size_t without_last_dot(const char *name)
{
	size_t length = strlen(name);

	return length - (length && name[length - 1] == '.');
}

static bool is_meant(const struct target *target, const json_t *server)
{
	const char *address = text_in(server, "address"), *port = strrchr(address, ':');
	const char *name = text_in(server, "name");

	if ((target->group && strcmp(target->group, text_in(server, "group"))) ||
	    strcmp(target->port, port + 1))
		return false;
	if (*target->address)
		return port - address == strlen(target->address) &&
		       !strncmp(address, target->address, port - address);
	return *name && without_last_dot(name) == without_last_dot(target->host) &&
	       !strncasecmp(name, target->host, without_last_dot(name));
}

static int order(const char *verb, const json_t *server)
{
	const char *group = text_in(server, "group"), *address = text_in(server, "address");
	FILE *file = fopen(DRAIN, "w");

	if (!file)
		return galectl_proc_failed(DRAIN);
	fprintf(file, "%s %s %s\n", verb, group, address);
	if (!fclose(file))
		return EXIT_OK;
	warnx("cannot %s %s/%s: %s; see \"galectl status\", and try again", verb, group, address,
	      errno == ESRCH ? "it has just been removed" : strerror(errno));
	return EXIT_REFUSED;
}

static int report(const json_t *chosen, bool waits)
{
	const char *group = text_in(chosen, "group"), *address = text_in(chosen, "address");
	json_t *server;
	bool failed;

	while ((server = snapshot_server(group, address)) && waits &&
	       !strcmp(text_in(server, "state"), "draining")) {
		json_decref(server);
		usleep(PAUSE);
	}
	if (!server) {
		warnx("%s/%s has been removed, and may still be finishing requests; "
		      "\"ss -tn dst %s\" shows its connections",
		      group, address, address);
		return EXIT_REFUSED;
	}
	if (galectl_json)
		galectl_print_json(json_incref(server));
	else
		printf("%s/%s is %s\n", group, address, text_in(server, "state"));
	fflush(stdout);
	failed = waits && strcmp(text_in(server, "state"), "drained");
	if (failed)
		warnx("%s/%s was enabled meanwhile; drain it again", group, address);
	json_decref(server);
	return failed ? EXIT_REFUSED : EXIT_OK;
}

static void warn_if_emptied(const json_t *servers, const char *group)
{
	const json_t *server;
	size_t i;

	json_array_foreach(servers, i, server)
		if (!strcmp(text_in(server, "group"), group) &&
		    strncmp(text_in(server, "state"), "drain", strlen("drain")))
			return;
	warnx("the group %s has no server left, and answers 503 until one is enabled", group);
}

static void warn_of_empty_groups(const json_t *chosen)
{
	json_t *servers = snapshot_servers(), *server;
	const char *last = "";
	size_t i;

	json_array_foreach(chosen, i, server) {
		if (strcmp(last, text_in(server, "group")))
			warn_if_emptied(servers, last = text_in(server, "group"));
	}
	json_decref(servers);
}

/* All are told before any is awaited. */
static int change(const char *verb, const json_t *chosen, bool waits)
{
	const json_t *server;
	int result = EXIT_OK;
	size_t i;

	json_array_foreach(chosen, i, server)
		if (order(verb, server))
			return EXIT_REFUSED;
	warn_of_empty_groups(chosen);
	json_array_foreach(chosen, i, server)
		result |= report(server, waits);
	return result;
}

static int change_target(const char *verb, const struct target *target, bool waits)
{
	json_t *servers = snapshot_servers(), *chosen, *server;
	int result = EXIT_REFUSED;
	size_t i;

	if (!servers)
		return galectl_proc_failed("/proc/gale/servers");
	chosen = json_array();
	json_array_foreach(servers, i, server)
		if (is_meant(target, server))
			json_array_append(chosen, server);
	if (json_array_size(chosen))
		result = change(verb, chosen, waits);
	else
		warnx("%s%s has no server %s:%s; \"galectl status\" lists them",
		      target->group ? "the group " : "Gale", target->group ?: "", target->host,
		      target->port);
	json_decref(chosen);
	json_decref(servers);
	return result;
}

int galectl_server(int argc, char **argv)
{
	static const struct option options[] = { { "wait", no_argument, NULL, 'w' }, {} };
	struct target target;
	bool waits = false;
	const char *verb;
	int option;

	while ((option = getopt_long(argc, argv, "w", options, NULL)) == 'w')
		waits = true;
	if (option != -1 || argc - optind != 2)
		return galectl_misused();
	verb = argv[optind];
	if (strcmp(verb, "drain") && (strcmp(verb, "enable") || waits))
		return galectl_misused();
	if (!read_target(&target, argv[optind + 1])) {
		warnx("a server is written like 10.0.0.1:8080, [::1]:8080 or GROUP/app.internal:8080");
		return EXIT_USAGE;
	}
	return change_target(verb, &target, waits);
}
