// SPDX-License-Identifier: GPL-2.0
#include "fw/config/nonidempotent.h"

#include <linux/kernel.h>
#include <linux/string.h>

#include "fw/config/groups.h"
#include "fw/config/pattern.h"
#include "fw/config/values.h"
#include "lib/path.h"

/* A group's list runs on into that of the top level. */
struct gale_nonidempotent {
	const struct gale_nonidempotent *next;
	u32 methods; /* BIT(enum gale_method) */
	struct gale_pattern pattern;
};

static const char *const method_names[] = {
	[GALE_METHOD_GET] = "GET",	   [GALE_METHOD_HEAD] = "HEAD",
	[GALE_METHOD_OPTIONS] = "OPTIONS", [GALE_METHOD_TRACE] = "TRACE",
	[GALE_METHOD_POST] = "POST",	   [GALE_METHOD_PUT] = "PUT",
	[GALE_METHOD_DELETE] = "DELETE",   [GALE_METHOD_PATCH] = "PATCH",
};

static bool read_methods(struct gale_loader *loader, const struct gale_word *word, u32 *methods)
{
	*methods = U32_MAX;
	if (gale_word_equals(word, "*"))
		return true;
	for (u32 method = 0; method < ARRAY_SIZE(method_names); method++) {
		if (strcasecmp(word->text, method_names[method]))
			continue;
		*methods = BIT(method);
		return gale_method_is_safe(method) ||
		       gale_warn(loader, &word->place, "%s is non-idempotent without this rule",
				 method_names[method]);
	}
	return gale_refuse(loader, &word->place,
			   GALE_QUOTED
			   " is not GET, HEAD, OPTIONS, TRACE or *; other methods need no rule",
			   word->text);
}

bool gale_parse_nonidempotent(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_group_config *group = &((struct gale_group_draft *)field)->config;
	struct gale_nonidempotent *rule;

	if (group->nonidempotent_count == GALE_MAX_NONIDEMPOTENT)
		return gale_refuse(loader, &entry->place,
				   "more than %u nonidempotent rules apply to one group",
				   GALE_MAX_NONIDEMPOTENT);
	rule = gale_keep(loader, sizeof(*rule));
	if (!rule || !read_methods(loader, entry->values, &rule->methods) ||
	    !gale_read_pattern(loader, entry, 1, &rule->pattern))
		return false;
	rule->next = group->nonidempotent;
	group->nonidempotent = rule;
	group->nonidempotent_count++;
	return true;
}

static bool any_matches(const struct gale_nonidempotent *rule, u8 method, const u8 *path,
			u32 length)
{
	for (; rule; rule = rule->next)
		if (rule->methods & BIT(method) &&
		    gale_pattern_matches(&rule->pattern, path, length))
			return true;
	return false;
}

/* No pattern can tell a long path from its two ends joined, and those fit on the stack. */
static noinline bool any_matches_normalized(const struct gale_nonidempotent *rules, u8 method,
					    const u8 *path, u32 length)
{
	u8 ends[2 * GALE_MAX_PATTERN];
	u32 normal = gale_path_normal_length(path, length);
	u32 front = min_t(u32, normal, GALE_MAX_PATTERN);
	u32 back = min_t(u32, normal - front, GALE_MAX_PATTERN);

	gale_path_normalize(path, length, normal - front, ends, front);
	if (back)
		gale_path_normalize(path, length, 0, ends + front, back);
	return any_matches(rules, method, ends, front + back);
}

bool gale_group_config_is_nonidempotent(const struct gale_group_config *group,
					const struct gale_head *request)
{
	const u8 *path = request->data + request->target.offset;
	u32 length;

	if (!group->nonidempotent)
		return false;
	length = gale_path_length(path, request->target.length);
	if (gale_path_is_plain(path, length))
		return any_matches(group->nonidempotent, request->method, path, length);
	return any_matches_normalized(group->nonidempotent, request->method, path, length);
}
