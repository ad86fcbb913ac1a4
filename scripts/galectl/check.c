// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "galed/keyring.h"
#include "scripts/galectl/galectl.h"

static const char *plural(u32 count)
{
	return count == 1 ? "" : "s";
}

static bool check_keys(const struct gale_config *config, struct gale_config_error *error)
{
	struct galed_keyring *keyring = galed_keyring_load(config, error);
	bool good = keyring;

	galed_keyring_free(keyring);
	return good;
}

static json_t *tell_warnings(const struct gale_config *config)
{
	json_t *warnings = galectl_json ? json_array() : NULL;

	for (const struct gale_config_warning *each = config ? config->warnings : NULL; each;
	     each = each->next) {
		if (galectl_json)
			json_array_append_new(warnings, galectl_json_text(each->text));
		else
			fprintf(stderr, "%s\n", each->text);
	}
	return warnings;
}

static void tell_counts(const struct gale_config *config, json_t *warnings)
{
	u32 servers = 0;

	for (u32 i = 0; i < config->group_count; i++)
		servers += config->groups[i].server_count;
	if (galectl_json)
		galectl_print_json(json_pack("{sbsisisiso}", "ok", true, "listeners",
					     config->listen_count, "groups", config->group_count,
					     "servers", servers, "warnings", warnings));
	else
		printf("ok: %u listener%s, %u group%s, %u server%s\n", config->listen_count,
		       plural(config->listen_count), config->group_count,
		       plural(config->group_count), servers, plural(servers));
}

/* Without opening it, which would be the end of the input for a pipe's reader. */
static bool can_write(const char *path)
{
	return !access(path, W_OK) || (errno == ENOENT && !access(dirname(strdupa(path)), W_OK));
}

bool galectl_check_log(const char *path)
{
	struct gale_config *config = galectl_load(path);
	const struct gale_file_name *log;
	bool good;

	if (!config)
		return false;
	log = &config->log.file;
	good = !log->path || can_write(log->path);
	if (!good)
		fprintf(stderr, "%s:%u:%u: cannot open \"%s\": %m\n", log->place.file,
			log->place.line, log->place.column, log->path);
	gale_config_free(config);
	return good;
}

int galectl_check(int argc, char **argv)
{
	struct gale_config_error error;
	struct gale_config *config;
	json_t *warnings;
	bool good;

	if (argc > 2)
		return galectl_misused();
	config = gale_config_load(argc == 2 ? argv[1] : DEFAULT_FILE, &error);
	warnings = tell_warnings(config);
	good = config && check_keys(config, &error);
	if (good)
		tell_counts(config, warnings);
	else if (galectl_json)
		galectl_print_json(json_pack("{sbsoso}", "ok", false, "error",
					     galectl_json_text(error.text), "warnings", warnings));
	else
		fprintf(stderr, "%s\n", error.text);
	gale_config_free(config);
	return good ? EXIT_OK : EXIT_REFUSED;
}
