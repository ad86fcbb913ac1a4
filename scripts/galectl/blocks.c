// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fw/config/values.h"
#include "scripts/galectl/galectl.h"

#define BLOCKS "/proc/gale/blocks"
#define DEFAULT_TIME "1h"

static int refused(const char *subject)
{
	const char *cause = errno == ENOENT ? "Gale is not loaded" :
			    errno == EPERM  ? "a trusted proxy is never blocked" :
			    errno == ESRCH  ? "it is not blocked" :
					      strerror(errno);

	fprintf(stderr, "%s: %s\n", subject, cause);
	return EXIT_REFUSED;
}

int galectl_blocks(int argc, char **argv)
{
	FILE *list;

	if (argc > 1)
		return galectl_misused();
	list = fopen(BLOCKS, "r");
	if (!list)
		return refused(BLOCKS);
	for (int byte; (byte = getc(list)) != EOF;)
		putchar(byte);
	fclose(list);
	return EXIT_OK;
}

/* An IPv6 client may have the "/64" with which it is listed. */
static int order(const char *verb, const char *client, const char *rest)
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
		return refused(BLOCKS);
	fprintf(file, "%s %.*s %s\n", verb, length, client, rest);
	return fclose(file) ? refused(client) : EXIT_OK;
}

int galectl_block(int argc, char **argv)
{
	const char *text = argc == 3 ? argv[2] : DEFAULT_TIME;
	char milliseconds[GALE_QUANTITY_TEXT];
	u64 time;

	if (argc != 2 && argc != 3)
		return galectl_misused();
	if (!gale_quantity_scan(text, GALE_TIME, &time) || !time || time > GALE_MAX_TIME) {
		fprintf(stderr, "\"%s\" is not a time from 1ms to 24d\n", text);
		return EXIT_USAGE;
	}
	snprintf(milliseconds, sizeof(milliseconds), "%llu", time);
	return order("block", argv[1], milliseconds);
}

int galectl_unblock(int argc, char **argv)
{
	return argc == 2 ? order("unblock", argv[1], "") : galectl_misused();
}
