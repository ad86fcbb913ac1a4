// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fw/config/values.h"
#include "scripts/galectl/galectl.h"

#define DEFAULT_TIME "1h"

static int refused(const char *client)
{
	if (errno == EPERM)
		warnx("%s: a trusted proxy is never blocked; block the client behind it", client);
	else if (errno == ESRCH)
		warnx("%s is not blocked; \"galectl blocks\" lists those that are", client);
	else
		warn("%s", client);
	return EXIT_REFUSED;
}

static void print_json(const char *client, u64 seconds)
{
	galectl_print_json(json_pack("{sssI}", "client", client, "seconds", (json_int_t)seconds));
}

int galectl_blocks(int argc, char **argv)
{
	char client[64];
	u64 seconds;
	FILE *list;

	if (argc > 1)
		return galectl_misused();
	list = fopen(BLOCKS, "r");
	if (!list)
		return galectl_proc_failed(BLOCKS);
	while (fscanf(list, "%63s %llu", client, &seconds) == 2) {
		if (galectl_json)
			print_json(client, seconds);
		else
			printf("%s %llu\n", client, seconds);
	}
	fclose(list);
	return EXIT_OK;
}

/* An IPv6 client may have the "/64" with which it is listed. A time of 0 lifts the block. */
static int order(const char *client, u64 milliseconds)
{
	int length = strcspn(client, "/");
	struct gale_address address;
	FILE *file;

	if (!gale_address_parse(&address, client, length) ||
	    (client[length] && (gale_address_is_v4(&address) || strcmp(client + length, "/64")))) {
		fprintf(stderr,
			"\"%s\" is not an address or an IPv6 /64; for a network, use deny\n",
			client);
		return EXIT_USAGE;
	}
	file = fopen(BLOCKS, "r+");
	if (!file)
		return galectl_proc_failed(BLOCKS);
	if (milliseconds)
		fprintf(file, "block %.*s %llu\n", length, client, milliseconds);
	else
		fprintf(file, "unblock %.*s\n", length, client);
	if (fclose(file))
		return refused(client);
	if (galectl_json)
		print_json(client, (milliseconds + 999) / 1000);
	return EXIT_OK;
}

int galectl_block(int argc, char **argv)
{
	const char *text = argc == 3 ? argv[2] : DEFAULT_TIME;
	u64 time;

	if (argc != 2 && argc != 3)
		return galectl_misused();
	if (!gale_quantity_scan(text, GALE_TIME, &time) || !time || time > GALE_MAX_TIME) {
		fprintf(stderr, "\"%s\" is not a time from 1ms to 24d\n", text);
		return EXIT_USAGE;
	}
	return order(argv[1], time);
}

int galectl_unblock(int argc, char **argv)
{
	return argc == 2 ? order(argv[1], 0) : galectl_misused();
}
