// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "galed/keyring.h"
#include "scripts/galectl/galectl.h"

static const char *plural(u32 count)
{
	return count == 1 ? "" : "s";
}

static bool check_keys(const struct gale_config *config)
{
	struct gale_config_error error;
	struct galed_keyring *keyring = galed_keyring_load(config, &error);
	bool good = keyring;

	if (!good)
		fprintf(stderr, "%s\n", error.text);
	galed_keyring_free(keyring);
	return good;
}

int galectl_check(int argc, char **argv)
{
	struct gale_config *config;
	u32 servers = 0;

	if (argc > 2)
		return galectl_misused();
	config = galectl_load(argc == 2 ? argv[1] : DEFAULT_FILE);
	if (!config)
		return EXIT_REFUSED;
	for (const struct gale_config_warning *each = config->warnings; each; each = each->next)
		fprintf(stderr, "%s\n", each->text);
	if (!check_keys(config)) {
		gale_config_free(config);
		return EXIT_REFUSED;
	}
	for (u32 i = 0; i < config->group_count; i++)
		servers += config->groups[i].server_count;
	printf("ok: %u listener%s, %u group%s, %u server%s\n", config->listen_count,
	       plural(config->listen_count), config->group_count, plural(config->group_count),
	       servers, plural(servers));
	gale_config_free(config);
	return EXIT_OK;
}
