// SPDX-License-Identifier: GPL-2.0
/*
 * A file is either refused with a place and a printable cause, or gives a sound configuration.
 * If a form feed and a request follow the file, that request is routed.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fw/http/parser.h"
#include "fw/route/expand.h"
#include "fw/route/route.h"
#include "lib/path.h"
#include "lib/resolution.h"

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
			assert(memcmp(&server->at, &group->servers[j].at, sizeof(server->at)) ||
			       strcmp(server->dns_name, group->servers[j].dns_name));
		assert(!server->dns_name || (strlen(server->dns_name) < GALE_DNS_NAME_TEXT &&
					     !strpbrk(server->dns_name, " \r\n")));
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

	assert(config->listen_count);
	assert(*config->via && !strpbrk(config->via, " \r\n"));
	for (u32 i = 0; i < config->group_count; i++)
		check_group(&config->groups[i], request);
	for (u32 i = 0; i < trusted->count; i++)
		assert(gale_cidr_set_has(trusted, &trusted->networks[i].base));
	for (const struct gale_config_warning *each = config->warnings; each; each = each->next)
		check_message(each->text);
}

/* Each rule with a value makes one line, whatever the request holds. */
static void check_header_rules(const struct gale_header_rules *rules,
			       const struct gale_request *request)
{
	u8 *lines = malloc(gale_header_rules_bound(rules, request));
	u32 length = gale_header_rules_write(rules, request, lines), wanted = 0, ends = 0;

	for (u32 i = 0; i < rules->count; i++)
		wanted += !!rules->rules[i]->value;
	for (u32 i = 0; i < length; i++)
		ends += lines[i] == '\r' || lines[i] == '\n' || !lines[i];
	assert(ends == 2 * wanted && !gale_header_rules_drop(rules, "content-length", 14));
	free(lines);
}

static void check_route(const struct gale_config *config, const struct gale_request *request)
{
	u8 *scratch = malloc(GALE_ROUTE_SCRATCH(request->head->target.length));
	struct gale_route route;

	if (gale_route(config, request, scratch, &route) == GALE_OK)
		assert(route.reply || route.site->group < config->group_count);
	if (route.target) {
		assert(route.target[0] == '/');
		assert(!gale_path_has_dots(route.target,
					   gale_path_length(route.target, route.target_length)));
		for (u32 i = 0; i < route.target_length; i++)
			assert(route.target[i] > ' ');
	}
	check_header_rules(&route.site->request_rules, request);
	check_header_rules(&route.site->response_rules, request);
	free(scratch);
}

static void route_request(const struct gale_config *config, const u8 *data, size_t size)
{
	struct gale_field fields[16];
	struct gale_parser parser;
	struct gale_request request = { .head = &parser.head, .listener = config->listens };

	gale_parser_init(&parser, GALE_KIND_REQUEST, fields, ARRAY_SIZE(fields), 4096);
	if (gale_parse_scalar(&parser, data, size) == GALE_OK)
		check_route(config, &request);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *mark = memchr(data, '\f', size);
	size_t file_size = mark ? mark - data : size;
	struct gale_head request = { .data = data, .target.length = size };
	int file = memfd_create("gale.conf", 0);
	ssize_t written = write(file, data, file_size);
	struct gale_config_error error;
	struct gale_config *config;
	char path[32];

	assert(written == file_size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	config = gale_config_load(path, &error);
	if (config)
		check_config(config, &request);
	else
		check_message(error.text);
	if (config && mark)
		route_request(config, mark + 1, size - file_size - 1);
	gale_config_free(config);
	close(file);
	return 0;
}
