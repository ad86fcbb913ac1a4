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

bool gale_read_path(struct gale_loader *loader, const struct gale_word *word,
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

	*pattern = (struct gale_pattern){ (const u8 *)"/", 1, GALE_MATCH_PREFIX };
	if (gale_word_equals(match, "*"))
		return !path || gale_word_equals(path, "*") ||
		       gale_refuse_value(loader, entry, path);
	if (gale_word_equals(match, "eq"))
		pattern->match = GALE_MATCH_EQUAL;
	else if (gale_word_equals(match, "suffix"))
		pattern->match = GALE_MATCH_SUFFIX;
	else if (!gale_word_equals(match, "prefix"))
		return gale_refuse_value(loader, entry, match);
	return path ? gale_read_path(loader, path, pattern) : gale_refuse_missing(loader, entry);
}

bool gale_read_wildcard(struct gale_loader *loader, const struct gale_word *word,
			struct gale_word *rest, struct gale_pattern *pattern)
{
	bool ends = ends_with(word->text, "*"), starts = word->length > 1 && word->text[0] == '*';
	char *text;

	if (starts && ends)
		return gale_refuse(loader, &word->place,
				   GALE_QUOTED " has two wildcards; a \"*\" may stand at one end",
				   word->text);
	*rest = gale_word_behind(word, starts);
	rest->length -= ends;
	text = gale_keep_copy(loader, rest->text, rest->length);
	rest->text = text;
	pattern->bytes = (const u8 *)text;
	pattern->length = rest->length;
	pattern->match = starts ? GALE_MATCH_SUFFIX : ends ? GALE_MATCH_PREFIX : GALE_MATCH_EQUAL;
	return text;
}

static const char *host_fault(const struct gale_word *word)
{
	if (word->text[0] == '[' && ends_with(word->text, "]") &&
	    strspn(word->text + 1, GALE_ALPHANUMERIC ":.") == word->length - 2)
		return NULL;
	if (strpbrk(word->text, ":/"))
		return "leave out the scheme, port and path";
	if (strchr(word->text, ','))
		return "names are set apart by spaces, not commas";
	if (strpbrk(word->text, "~*^\\"))
		return "there are no regular expressions, and no \"*\" in the middle";
	if (strspn(word->text, GALE_ALPHANUMERIC "_-.") < word->length)
		return "it has letters, digits, \"-\" and \".\"; write other scripts as xn--";
	return word->length > GALE_MAX_HOST ? "it is too long" : NULL;
}

bool gale_read_host(struct gale_loader *loader, const struct gale_word *word,
		    struct gale_pattern *pattern)
{
	const char *fault = host_fault(word);

	if (fault)
		return gale_refuse(loader, &word->place, GALE_QUOTED " is not a host: %s",
				   word->text, fault);
	pattern->bytes = (const u8 *)gale_keep_lower_case(loader, word);
	pattern->length = word->length;
	if (pattern->match != GALE_MATCH_PREFIX && ends_with(word->text, "."))
		pattern->length--;
	return pattern->bytes;
}

void **gale_pattern_set_insert(struct gale_loader *loader, struct gale_pattern_set *set,
			       const struct gale_pattern *pattern)
{
	const u8 *key = pattern->bytes;

	if (pattern->match == GALE_MATCH_SUFFIX) {
		u8 *reversed = gale_keep(loader, pattern->length);

		if (!reversed)
			return NULL;
		for (u32 i = 0; i < pattern->length; i++)
			reversed[i] = key[pattern->length - 1 - i];
		key = reversed;
	}
	return gale_check_memory(loader,
				 gale_trie_insert(&set->of[pattern->match], &loader->config->arena,
						  key, pattern->length));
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

/* No pattern can tell a long path from its two ends joined, and those fit on the stack. */
const u8 *gale_pattern_path(const struct gale_head *request, u8 room[GALE_PATTERN_PATH_ROOM],
			    u32 *length)
{
	const u8 *path = request->data + request->target.offset;
	u32 sent = gale_path_length(path, request->target.length), normal, front, back;

	*length = sent;
	if (gale_path_is_plain(path, sent))
		return path;
	normal = gale_path_normal_length(path, sent);
	front = min_t(u32, normal, GALE_MAX_PATTERN);
	back = min_t(u32, normal - front, GALE_MAX_PATTERN);
	gale_path_normalize(path, sent, normal - front, room, front);
	if (back)
		gale_path_normalize(path, sent, 0, room + front, back);
	*length = front + back;
	return room;
}
