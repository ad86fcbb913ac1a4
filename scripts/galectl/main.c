// SPDX-License-Identifier: GPL-2.0
/* Answers questions about a configuration file, with the module's own code and without the module. */
#include <stdio.h>
#include <string.h>

#include "fw/config/config.h"

enum {
	EXIT_OK,
	EXIT_REFUSED,
	EXIT_USAGE
};

static const char usage[] =
	"usage: galectl check FILE\n"
	"\n"
	"Reads a configuration as the module would. Exits with 1 if it is refused.\n";

static const char *plural(u32 count)
{
	return count == 1 ? "" : "s";
}

static int check(const char *path)
{
	struct gale_config_error error;
	struct gale_config *config = gale_config_load(path, &error);
	u32 servers = 0;

	if (!config) {
		fprintf(stderr, "%s\n", error.text);
		return EXIT_REFUSED;
	}
	for (const struct gale_config_warning *each = config->warnings; each; each = each->next)
		fprintf(stderr, "%s\n", each->text);
	for (u32 i = 0; i < config->group_count; i++)
		servers += config->groups[i].server_count;
	printf("ok: %u listener%s, %u group%s, %u server%s\n", config->listen_count,
	       plural(config->listen_count), config->group_count, plural(config->group_count),
	       servers, plural(servers));
	gale_config_free(config);
	return EXIT_OK;
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "check"))
		return check(argv[2]);
	if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		fputs(usage, stdout);
		return EXIT_OK;
	}
	fputs(usage, stderr);
	return EXIT_USAGE;
}
