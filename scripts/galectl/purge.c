// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scripts/galectl/galectl.h"

#define PURGE_FILE "/proc/gale/purge"

static int refuse(const char *url)
{
	if (errno != EINVAL)
		return galectl_proc_failed(PURGE_FILE);
	warnx("\"%s\" is not a URL, a URL with a * at its end, or *", url);
	return EXIT_REFUSED;
}

static int purge(const char *url)
{
	int file = open(PURGE_FILE, O_RDWR), result = EXIT_OK;
	char count[32] = {};

	if (file < 0 || write(file, url, strlen(url)) < 0 ||
	    read(file, count, sizeof(count) - 1) < 0)
		result = refuse(url);
	else if (galectl_json)
		galectl_print_json(json_pack("{sosI}", "url", galectl_json_text(url), "purged",
					     (json_int_t)atoll(count)));
	else
		printf("purged %s", count);
	if (file >= 0)
		close(file);
	return result;
}

int galectl_purge(int argc, char **argv)
{
	int result = argc > 1 ? EXIT_OK : galectl_misused();

	for (int i = 1; i < argc && result == EXIT_OK; i++)
		result = purge(argv[i]);
	return result;
}
