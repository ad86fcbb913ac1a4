// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/snapshot.h"

#include <ctype.h>
#include <dirent.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>

#include "lib/resolution.h"
#include "scripts/galectl/kernel_module.h"

#define SERVERS "/proc/gale/servers"
#define FAILURES "Failures "
#define LINK "Connection "

static const char *as_key(char *label)
{
	char *to = label;

	for (const char *from = label; *from; from++) {
		if (isalnum((u8)*from))
			*to++ = tolower((u8)*from);
		else if (strchr(" _-", *from))
			*to++ = '_';
	}
	*to = '\0';
	return label;
}

static json_t *as_value(const char *text)
{
	char *end;
	json_int_t number = strtoll(text, &end, 10);

	return *end ? json_string(text) : json_integer(number);
}

/* Failures that have happened go into an object of their own. */
static bool read_fields(const char *path, json_t *fields, json_t *failures)
{
	char line[512], label[sizeof(line)], value[sizeof(line)];
	FILE *file = fopen(path, "r");
	bool whole;

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%[^\t] : %[^\n]", label, value) != 2 ||
		    !strncmp(label, LINK, strlen(LINK)))
			continue;
		if (strncmp(label, FAILURES, strlen(FAILURES)))
			json_object_set_new(fields, as_key(label), as_value(value));
		else if (strcmp(value, "0"))
			json_object_set_new(failures, label + strlen(FAILURES), as_value(value));
	}
	whole = !ferror(file);
	fclose(file);
	return whole;
}

json_t *snapshot_server(const char *group, const char *address)
{
	json_t *server = json_pack("{ssss}", "group", group, "address", address);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), SERVERS "/%s/%s", group, address);
	if (read_fields(path, server, NULL))
		return server;
	json_decref(server);
	return NULL;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* What a reload removes meanwhile is left out. With a group, it adds that group's servers. */
static bool add_servers(json_t *servers, const char *group)
{
	struct dirent **entries;
	char path[PATH_MAX];
	int count;

	snprintf(path, sizeof(path), SERVERS "/%s", group ?: "");
	count = scandir(path, &entries, is_visible, versionsort);
	if (count < 0)
		return false;
	for (int i = 0; i < count; i++) {
		if (group)
			json_array_append_new(servers, snapshot_server(group, entries[i]->d_name));
		else
			add_servers(servers, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return true;
}

json_t *snapshot_servers(void)
{
	json_t *servers = json_array();

	if (add_servers(servers, NULL))
		return servers;
	json_decref(servers);
	return NULL;
}

static json_t *as_name(const struct gale_resolution *known)
{
	json_t *addresses = json_array();
	char text[GALE_ADDRESS_TEXT];

	for (u32 i = 0; i < known->count; i++)
		json_array_append_new(
			addresses,
			json_stringn(text, gale_address_format(text, &known->addresses[i])));
	return json_pack("{ssssso}", "name", known->name, "state", gale_name_states[known->state],
			 "addresses", addresses);
}

static json_t *read_names(void)
{
	FILE *file = fopen(GALE_NAMES_FILE, "r");
	char line[GALE_RESOLUTION_TEXT];
	struct gale_resolution known;
	json_t *names = json_array();

	if (!file)
		return names;
	while (fgets(line, sizeof(line), file) && gale_resolution_parse(&known, line))
		json_array_append_new(names, as_name(&known));
	fclose(file);
	return names;
}

static const char *state(void)
{
	struct galed_setting state = galectl_module_state();

	return !*state.text ? "unknown" : strcmp(state.text, "start") ? "stopped" : "running";
}

json_t *snapshot_take(void)
{
	struct galed_setting error = galed_setting("/proc/gale/error");
	json_t *counters = json_object(), *failures = json_object();

	if (!read_fields("/proc/gale/perfstat", counters, failures)) {
		json_decref(counters);
		json_decref(failures);
		return NULL;
	}
	return json_pack("{ssso*sosososo}", "state", state(), "error",
			 *error.text ? galectl_json_text(error.text) : NULL, "counters", counters,
			 "failures", failures, "servers", snapshot_servers() ?: json_array(),
			 "names", read_names());
}
