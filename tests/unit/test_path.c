// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "lib/path.h"
#include "tests/unit/unit.h"

#define ROOM 128

static const char *normal(const char *target)
{
	static char out[ROOM];
	u32 length = gale_path_length(target, strlen(target));
	u32 size = gale_path_normal_length(target, length);

	CHECK(size <= length + 1);
	gale_path_normalize(target, length, 0, out, size);
	out[size] = '\0';
	return out;
}

TEST(dot_segments)
{
	CHECK(gale_path_has_dots("/a/%2e", 6) && gale_path_has_dots("/a%2f../b", 9));
	CHECK(!gale_path_has_dots("//.a/.../", 9) && !gale_path_has_dots("", 0));
}

TEST(known_forms)
{
	static const char *const pairs[][2] = {
		{ "", "/" },
		{ "?a", "/" },
		{ "/a/../admin", "/admin" },
		{ "/%61dmin?/../x", "/admin" },
		{ "/admin#/../x", "/admin" },
		{ "//a///b//", "/a/b/" },
		{ "/../../a", "/a" },
		{ "/a/b/..", "/a/" },
		{ "/a/.", "/a/" },
		{ "/a/%2e%2E%2fb", "/b" },
		{ "/.../.a/a.", "/.../.a/a." },
		{ "/%2561%zz%4", "/%61%zz%4" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		CHECK_STR(normal(pairs[i][0]), pairs[i][1]);
}

/* The obvious way: decode, then go forwards and cut back at each "..". */
static void normalize_forwards(const char *path, char *out)
{
	char decoded[ROOM] = "", *rest = decoded, *segment;
	bool folder = false;

	for (char *to = decoded; *path; to++) {
		bool escape = path[0] == '%' && isxdigit(path[1]) && isxdigit(path[2]);

		*to = escape ? strtol((char[]){ path[1], path[2], 0 }, NULL, 16) : *path;
		path += escape ? 3 : 1;
	}
	*out = '\0';
	while ((segment = strsep(&rest, "/"))) {
		folder = !*segment || !strcmp(segment, ".") || !strcmp(segment, "..");
		if (!folder)
			strcat(strcat(out, "/"), segment);
		else if (!strcmp(segment, "..") && *out)
			*strrchr(out, '/') = '\0';
	}
	if (folder)
		strcat(out, "/");
}

TEST(agrees_with_the_obvious_way)
{
	static const char *const pieces[] = { "/", "/", "/", ".",   "..", "a",
					      "2", "e", "%", "%2e", "%2F" };

	for (int round = 0; round < 50000; round++) {
		char path[ROOM] = "/", wanted[ROOM], part[ROOM];
		u32 length, skip, size;

		for (u32 count = unit_random(14); count; count--)
			strcat(path, pieces[unit_random(ARRAY_SIZE(pieces))]);
		unit_context("%s", path);
		normalize_forwards(path, wanted);
		CHECK_STR(normal(path), wanted);
		if (gale_path_is_plain(path, strlen(path)))
			CHECK_STR(path, wanted);
		part[gale_path_resolve(path, strlen(path), part)] = '\0';
		CHECK_STR(normal(part), wanted);
		CHECK(!gale_path_has_dots(part, strlen(part)));
		length = strlen(wanted);
		skip = unit_random(length + 1);
		size = unit_random(length - skip + 1);
		gale_path_normalize(path, strlen(path), skip, part, size);
		CHECK(!memcmp(part, wanted + length - skip - size, size));
	}
}
