// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "galed/keyring.h"
#include "galed/refusal.h"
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
	struct stat status;

	if (stat(path, &status))
		return errno == ENOENT && !access(dirname(strdupa(path)), W_OK);
	errno = EISDIR;
	return !S_ISDIR(status.st_mode) && !access(path, W_OK);
}

static bool check_log(const struct gale_file_name *log, struct gale_config_error *error)
{
	return !log->path || can_write(log->path) ||
	       galed_refuse_file(error, log, "cannot open", strerror(errno));
}

bool galectl_check_file(const char *path, bool with_log)
{
	struct gale_config_error error;
	struct gale_config *config = gale_config_load(path, &error);
	json_t *warnings = tell_warnings(config);
	bool good = config && check_keys(config, &error) &&
		    (!with_log || check_log(&config->log.file, &error));

	if (good)
		tell_counts(config, warnings);
	else if (galectl_json)
		galectl_print_json(json_pack("{sbsoso}", "ok", false, "error",
					     galectl_json_text(error.text), "warnings", warnings));
	else
		fprintf(stderr, "%s\n", error.text);
	gale_config_free(config);
	return good;
}

int galectl_check(int argc, char **argv)
{
	if (argc > 2)
		return galectl_misused();
	return galectl_check_file(argc == 2 ? argv[1] : DEFAULT_FILE, false) ? EXIT_OK :
									       EXIT_REFUSED;
}
