/* SPDX-License-Identifier: GPL-2.0 */
/* Configurations from text, in a folder that is the test's working directory until it ends. */
#ifndef GALE_UNIT_CONFIG_FILES_H
#define GALE_UNIT_CONFIG_FILES_H

#include <ftw.h>
#include <unistd.h>

#include "fw/config/config.h"
#include "tests/unit/unit.h"

#define SERVER "server 127.0.0.1:8080;\n"

struct refusal {
	const char *text;
	const char *place; /* LINE:COLUMN */
	const char *cause; /* a part of it */
};

static char folder[] = "/tmp/gale-config-XXXXXX";
static struct gale_config_error load_error;
static struct gale_config *loaded;

static inline int remove_one(const char *path, const struct stat *status, int type,
			     struct FTW *walk)
{
	return remove(path);
}

static inline void remove_folder(void)
{
	nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void write_bytes(const char *name, const void *data, size_t size)
{
	static bool entered;
	FILE *file;

	if (!entered) {
		CHECK(mkdtemp(folder) && !chdir(folder));
		atexit(remove_folder);
		entered = true;
	}
	file = fopen(name, "wb");
	CHECK(file && fwrite(data, 1, size, file) == size && !fclose(file));
}

static inline void write_file(const char *name, const char *text)
{
	write_bytes(name, text, strlen(text));
}

/* The result lives until the next load. */
static inline const struct gale_config *try_file(const char *path)
{
	gale_config_free(loaded);
	loaded = gale_config_load(path, &load_error);
	return loaded;
}

static inline const struct gale_config *try_text(const char *text)
{
	unit_context("%.200s", text);
	write_file("gale.conf", text);
	return try_file("gale.conf");
}

static inline const struct gale_config *load(const char *text)
{
	if (!try_text(text))
		FAIL("%s", load_error.text);
	return loaded;
}

static inline void check_error(const char *start, const char *cause)
{
	CHECK(!loaded);
	if (strncmp(load_error.text, start, strlen(start)) || !strstr(load_error.text, cause))
		FAIL("got '%s', wanted '%s ... %s'", load_error.text, start, cause);
}

static inline void check_refusals(const struct refusal *cases, size_t count)
{
	char start[64];

	for (size_t i = 0; i < count; i++) {
		try_text(cases[i].text);
		snprintf(start, sizeof(start), "gale.conf:%s: ", cases[i].place);
		check_error(start, cases[i].cause);
	}
}

/* head, then line count times with the two low bytes of its number as arguments, then tail. */
static inline const char *repeated(const char *head, const char *line, u32 count, const char *tail)
{
	static char *text;
	size_t size;
	FILE *out;

	free(text);
	out = open_memstream(&text, &size);
	fputs(head, out);
	for (u32 i = 0; i < count; i++)
		fprintf(out, line, i >> 8, i & 255);
	fputs(tail, out);
	fclose(out);
	return text;
}

#endif
