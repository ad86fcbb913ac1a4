// SPDX-License-Identifier: GPL-2.0
#include "lib/path.h"

#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#define ESCAPE_LENGTH 3

/* Takes the normal form from its last byte to its first, and keeps a part of it. */
struct window {
	u8 *out;
	u32 skip, size;
	u32 taken;
	bool keeps_escapes;
	bool saw_dots;
};

u32 gale_path_length(const u8 *target, u32 length)
{
	u32 i = 0;

	while (i < length && target[i] != '?' && target[i] != '#')
		i++;
	return i;
}

bool gale_path_is_plain(const u8 *path, u32 length)
{
	if (!length || path[0] != '/')
		return false;
	for (u32 i = 1; i < length; i++)
		if (path[i] <= '/' && (path[i] == '%' || (path[i] >= '.' && path[i - 1] == '/')))
			return false;
	return true;
}

static bool is_escape(const u8 *text)
{
	return text[0] == '%' && isxdigit(text[1]) && isxdigit(text[2]);
}

u8 gale_path_decode(const u8 *path, u32 length, u32 *position)
{
	const u8 *next = path + *position;

	if (length - *position < ESCAPE_LENGTH || !is_escape(next)) {
		*position += 1;
		return next[0];
	}
	*position += ESCAPE_LENGTH;
	return hex_to_bin(next[1]) * 16 + hex_to_bin(next[2]);
}

/* Escapes cannot overlap, so they read the same from either side. */
static u8 decode_backwards(const u8 *path, u32 *end)
{
	u32 length = *end, start;

	*end -= length >= ESCAPE_LENGTH && is_escape(path + length - ESCAPE_LENGTH) ?
			ESCAPE_LENGTH :
			1;
	start = *end;
	return gale_path_decode(path, length, &start);
}

static void take(struct window *window, u8 byte)
{
	if (window->taken >= window->skip && window->taken - window->skip < window->size)
		window->out[window->size - 1 - (window->taken - window->skip)] = byte;
	window->taken++;
}

/* Takes as many decoded bytes as the segment has, and its slash. */
static void take_segment(struct window *window, const u8 *path, u32 end, u32 bytes)
{
	while (bytes--) {
		u32 raw = end;
		u8 byte = decode_backwards(path, &end);

		if (!window->keeps_escapes)
			take(window, byte);
		while (window->keeps_escapes && raw > end)
			take(window, path[--raw]);
	}
	take(window, '/');
}

/* From the end, ".." is only a count of segments to drop, so no stack is needed. */
static void walk_backwards(const u8 *path, u32 end, struct window *window)
{
	u32 to_drop = 0;

	do {
		u32 segment_end = end, bytes = 0, dots = 0;

		while (end) {
			u8 byte = decode_backwards(path, &end);

			if (byte == '/')
				break;
			bytes++;
			dots += byte == '.';
		}
		if (bytes == dots && dots <= 2) {
			to_drop += dots == 2;
			window->saw_dots |= dots > 0;
			if (!window->taken)
				take(window, '/');
		} else if (to_drop) {
			to_drop--;
		} else {
			take_segment(window, path, segment_end, bytes);
		}
	} while (end);
}

u32 gale_path_normal_length(const u8 *path, u32 length)
{
	struct window window = {};

	walk_backwards(path, length, &window);
	return window.taken;
}

void gale_path_normalize(const u8 *path, u32 length, u32 skip, u8 *out, u32 size)
{
	struct window window = { .out = out, .skip = skip, .size = size };

	walk_backwards(path, length, &window);
}

bool gale_path_has_dots(const u8 *path, u32 length)
{
	struct window window = {};

	if (!gale_path_is_plain(path, length))
		walk_backwards(path, length, &window);
	return window.saw_dots;
}

u32 gale_path_resolve(const u8 *path, u32 length, u8 *out)
{
	struct window window = { .out = out, .size = length + 1, .keeps_escapes = true };

	walk_backwards(path, length, &window);
	memmove(out, out + window.size - window.taken, window.taken);
	return window.taken;
}
