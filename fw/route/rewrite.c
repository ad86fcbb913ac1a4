// SPDX-License-Identifier: GPL-2.0
#include "fw/route/rewrite.h"

#include <linux/string.h>

#include "fw/config/pattern.h"
#include "lib/path.h"

/* How many bytes of a path without dot segments make the first count of its normal form. */
static u32 bytes_as_sent(const u8 *path, u32 length, u32 count)
{
	u32 position = 0;
	u8 last = 0;

	while (count && position < length) {
		u8 byte = gale_path_decode(path, length, &position);

		count -= byte != '/' || last != '/';
		last = byte;
	}
	return position;
}

/* The rest of the path keeps its escapes, since servers tell %2F from "/". */
enum gale_reason gale_rewrite_target(const struct gale_rewrite *rewrite,
				     struct gale_subject *subject, struct gale_route *route)
{
	const struct gale_head *head = subject->request->head;
	const u8 *sent = head->data + head->target.offset, *path = sent;
	u32 query = gale_path_length(sent, head->target.length), length = query, from;
	u8 *out = subject->scratch;

	gale_subject_find_path(subject);
	if ((length && *sent == '*') ||
	    !gale_pattern_matches(&rewrite->from, subject->path, subject->path_length))
		return GALE_OK;
	if (gale_path_has_dots(path, length)) {
		length = gale_path_resolve(path, length, out);
		path = out;
	}
	from = bytes_as_sent(path, length, rewrite->from.length);
	while (from < length && path[from] == '/' && rewrite->to[rewrite->to_length - 1] == '/')
		from++;
	memmove(out + rewrite->to_length, path + from, length - from);
	memcpy(out, rewrite->to, rewrite->to_length);
	length += rewrite->to_length - from;
	/* With /img for /data/img/, the harmless /img../key would leave that folder. */
	if (gale_path_has_dots(out, length))
		return GALE_BAD_REWRITE;
	memcpy(out + length, sent + query, head->target.length - query);
	route->target = out;
	route->target_length = length + head->target.length - query;
	return GALE_OK;
}
