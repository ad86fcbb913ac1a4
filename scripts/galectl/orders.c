// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/orders.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "scripts/galectl/snapshot.h"

#define NAME_TRIES 100
#define NAME_PAUSE 50000 /* microseconds */

static json_t *drains, *blocks; /* lines to write to those files */

static void save_blocks(void)
{
	FILE *list = fopen(BLOCKS, "re");
	unsigned long long seconds;
	char client[64];

	blocks = json_array();
	if (!list)
		return;
	while (fscanf(list, "%63s %llu", client, &seconds) == 2)
		json_array_append_new(blocks,
				      json_sprintf("block %.*s %llu", (int)strcspn(client, "/"),
						   client, seconds * 1000));
	fclose(list);
}

void galectl_orders_save(void)
{
	json_t *servers = snapshot_servers(), *server;
	size_t i;

	drains = json_array();
	json_array_foreach(servers, i, server)
		if (!strncmp(text_in(server, "state"), "drain", strlen("drain")))
			json_array_append_new(drains,
					      json_sprintf("drain %s %s", text_in(server, "group"),
							   text_in(server, "address")));
	json_decref(servers);
	save_blocks();
}

/* An order may be given twice. */
static bool give(const json_t *lines, const char *path, bool warns)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);
	const json_t *line;
	bool all = true;
	size_t i;

	json_array_foreach(lines, i, line) {
		if (write(file, json_string_value(line), json_string_length(line)) > 0)
			continue;
		all = false;
		if (warns)
			warn("cannot %s again", json_string_value(line));
	}
	close(file);
	return all;
}

bool galectl_orders_drain(void)
{
	return give(drains, DRAIN, false);
}

void galectl_orders_restore(void)
{
	for (int tries = 0; !galectl_orders_drain() && tries < NAME_TRIES; tries++)
		usleep(NAME_PAUSE);
	give(drains, DRAIN, true);
	give(blocks, BLOCKS, true);
}
