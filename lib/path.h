/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The normal form of a path, which is what rules match: escapes are decoded once, runs of slashes
 * are one, and "." and ".." are resolved, never above the root. It starts with a slash, and is at
 * most one byte longer than the path.
 */
#ifndef GALE_PATH_H
#define GALE_PATH_H

#include <linux/types.h>

/* The length of a target's path, which ends at '?' or '#'. */
u32 gale_path_length(const u8 *target, u32 length);
/* A quick test: true only if the path is its own normal form. */
bool gale_path_is_plain(const u8 *path, u32 length);
u32 gale_path_normal_length(const u8 *path, u32 length);
/*
 * Writes size bytes of the normal form, leaving out its last skip bytes. Either end of a long
 * path can so be had in a small buffer.
 */
void gale_path_normalize(const u8 *path, u32 length, u32 skip, u8 *out, u32 size);
/* Whether a segment is "." or "..", however it is written. */
bool gale_path_has_dots(const u8 *path, u32 length);
/* As the normal form, but the segments keep their escapes. out has length + 1 bytes. */
u32 gale_path_resolve(const u8 *path, u32 length, u8 *out);
/* Returns the decoded byte at *position, and moves that behind it. A broken escape is text. */
u8 gale_path_decode(const u8 *path, u32 length, u32 *position);

#endif
