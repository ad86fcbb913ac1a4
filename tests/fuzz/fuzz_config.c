// SPDX-License-Identifier: GPL-2.0
/* A file is either refused with a place and a printable cause, or gives a sound configuration. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fw/config/config.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_message(const char *text)
{
	assert(strstr(text, ": "));
	for (; *text; text++)
		assert((u8)*text >= ' ' && *text != 0x7f);
}

static void check_group(const struct gale_group_config *group, const struct gale_head *request)
{
	assert(*group->name && *group->name != '.' && !strchr(group->name, '/'));
	assert(group->server_count && group->queue.queue_size);
	assert(group->queue.failover_count <= GALE_MAX_FAILOVERS);
	for (u32 i = 0; i < group->server_count; i++) {
		const struct gale_server_config *server = &group->servers[i];

		assert(server->at.port && server->max_conns >= server->conns_n);
		assert(server->weight && server->weight <= GALE_MAX_WEIGHT);
		for (u32 j = 0; j < i; j++)
			assert(memcmp(&server->at, &group->servers[j].at, sizeof(server->at)));
	}
	if (group->health) {
		assert(group->health->code_count && !strpbrk(group->health->request_url, " \r\n"));
		assert(!group->health->host || !strpbrk(group->health->host, " \r\n"));
	}
	if (gale_group_config_is_nonidempotent(group, request))
		assert(group->nonidempotent_count);
}

static void check_config(const struct gale_config *config, const struct gale_head *request)
{
	const struct gale_cidr_set *trusted = &config->trusted_proxies;

	assert(config->listen_count && config->default_group < config->group_count);
	assert(*config->via && !strpbrk(config->via, " \r\n"));
	for (u32 i = 0; i < config->group_count; i++)
		check_group(&config->groups[i], request);
	for (u32 i = 0; i < trusted->count; i++)
		assert(gale_cidr_set_has(trusted, &trusted->networks[i].base));
	for (const struct gale_config_warning *each = config->warnings; each; each = each->next)
		check_message(each->text);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct gale_head request = { .data = data, .target.length = size };
	int file = memfd_create("gale.conf", 0);
	ssize_t written = write(file, data, size);
	struct gale_config_error error;
	struct gale_config *config;
	char path[32];

	assert(written == size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	config = gale_config_load(path, &error);
	if (config)
		check_config(config, &request);
	else
		check_message(error.text);
	gale_config_free(config);
	close(file);
	return 0;
}
