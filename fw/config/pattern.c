// SPDX-License-Identifier: GPL-2.0
#include "fw/config/pattern.h"

#include <linux/string.h>

#include "fw/config/values.h"
#include "lib/path.h"

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static const char *path_fault(const struct gale_word *word, const struct gale_pattern *pattern)
{
	const char *path = (const char *)pattern->bytes;

	if (!pattern->length)
		return "is empty";
	if (strpbrk(word->text, "?#"))
		return "can never match: rules see the path without its query";
	if (strchr(word->text, '*'))
		return "has a \"*\", which is no wildcard here; for the character, write %2A";
	if (pattern->match != GALE_MATCH_SUFFIX && path[0] != '/')
		return "can never match: a path starts with \"/\"";
	if (strstr(path, "//") || strstr(path, "/./") || strstr(path, "/../") ||
	    (pattern->match != GALE_MATCH_PREFIX &&
	     (ends_with(path, "/.") || ends_with(path, "/.."))))
		return "can never match: rules see the path with \"//\", \".\" and \"..\" resolved";
	return NULL;
}

static bool read_path(struct gale_loader *loader, const struct gale_word *word,
		      struct gale_pattern *pattern)
{
	u8 *bytes = gale_keep(loader, word->length + 1);
	const char *fault;

	if (!bytes)
		return false;
	pattern->bytes = bytes;
	pattern->length = 0;
	for (u32 i = 0; i < word->length;)
		bytes[pattern->length++] =
			gale_path_decode((const u8 *)word->text, word->length, &i);
	if (pattern->length > GALE_MAX_PATTERN)
		return gale_refuse(loader, &word->place, "the path is over %u bytes",
				   GALE_MAX_PATTERN);
	fault = path_fault(word, pattern);
	return !fault || gale_refuse(loader, &word->place, GALE_QUOTED " %s", word->text, fault);
}

bool gale_read_pattern(struct gale_loader *loader, const struct gale_entry *entry, u32 first,
		       struct gale_pattern *pattern)
{
	const struct gale_word *match = &entry->values[first];
	const struct gale_word *path = first + 1 < entry->value_count ? match + 1 : NULL;

	*pattern = (struct gale_pattern){ (const u8 *)"", 0, GALE_MATCH_PREFIX };
	if (gale_word_equals(match, "*"))
		return !path || gale_word_equals(path, "*") ||
		       gale_refuse_value(loader, entry, path);
	if (gale_word_equals(match, "eq"))
		pattern->match = GALE_MATCH_EQUAL;
	else if (gale_word_equals(match, "suffix"))
		pattern->match = GALE_MATCH_SUFFIX;
	else if (!gale_word_equals(match, "prefix"))
		return gale_refuse_value(loader, entry, match);
	return path ? read_path(loader, path, pattern) : gale_refuse_missing(loader, entry);
}

bool gale_pattern_matches(const struct gale_pattern *pattern, const u8 *text, u32 length)
{
	if (pattern->match == GALE_MATCH_EQUAL ? length != pattern->length :
						 length < pattern->length)
		return false;
	if (pattern->match == GALE_MATCH_SUFFIX)
		text += length - pattern->length;
	return !memcmp(text, pattern->bytes, pattern->length);
}
