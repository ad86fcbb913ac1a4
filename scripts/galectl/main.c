// SPDX-License-Identifier: GPL-2.0
/* Answers questions about a configuration, with the module's own code, and manages blocks. */
#include <stdio.h>
#include <string.h>

#include "scripts/galectl/galectl.h"

static const char usage[] =
	"usage: galectl check [FILE]\n"
	"       galectl route [FILE] URL [OPTION...]\n"
	"       galectl blocks | block ADDR [TIME] | unblock ADDR\n"
	"       galectl purge URL...\n"
	"\n"
	"blocks lists the blocked clients of the running module, with the seconds that are left.\n"
	"block drops a client's packets, for an hour unless TIME is given; unblock ends that.\n"
	"check reads a configuration and its keys as Gale would, and warns of what is amiss.\n"
	"route says what would become of a request, and why.\n"
	"These two exit with 1 if the file is refused. FILE is " DEFAULT_FILE " unless given.\n"
	"purge removes a URL from the running cache. A * at its end, or alone, matches any rest.\n"
	"\n"
	"  -X, --method METHOD       GET unless given\n"
	"  -H, --header 'NAME: TEXT' may be repeated\n"
	"      --client ADDR         the client, behind any trusted proxies; 192.0.2.1 unless given\n"
	"      --listener NAME|PORT  that of the URL's port, or else the first, unless given\n"
	"      --mark N              the netfilter mark\n";

int galectl_misused(void)
{
	fputs(usage, stderr);
	return EXIT_USAGE;
}

struct gale_config *galectl_load(const char *path)
{
	struct gale_config_error error;
	struct gale_config *config = gale_config_load(path, &error);

	if (!config)
		fprintf(stderr, "%s\n", error.text);
	return config;
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "check"))
		return galectl_check(argc - 1, argv + 1);
	if (!strcmp(command, "route"))
		return galectl_route(argc - 1, argv + 1);
	if (!strcmp(command, "blocks"))
		return galectl_blocks(argc - 1, argv + 1);
	if (!strcmp(command, "block"))
		return galectl_block(argc - 1, argv + 1);
	if (!strcmp(command, "unblock"))
		return galectl_unblock(argc - 1, argv + 1);
	if (!strcmp(command, "purge"))
		return galectl_purge(argc - 1, argv + 1);
	if (strcmp(command, "--help") && strcmp(command, "-h"))
		return galectl_misused();
	fputs(usage, stdout);
	return EXIT_OK;
}
