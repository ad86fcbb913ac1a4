// SPDX-License-Identifier: GPL-2.0
#include "fw/config/nonidempotent.h"

#include <linux/kernel.h>
#include <linux/string.h>

#include "fw/config/groups.h"
#include "fw/config/pattern.h"
#include "fw/config/values.h"
#include "fw/http/parser_names.h"

/* A group's list runs on into that of the top level. */
struct gale_nonidempotent {
	const struct gale_nonidempotent *next;
	u32 methods; /* BIT(enum gale_method) */
	struct gale_pattern pattern;
};

static bool read_methods(struct gale_loader *loader, const struct gale_word *word, u32 *methods)
{
	*methods = U32_MAX;
	if (gale_word_equals(word, "*"))
		return true;
	for (u32 method = 0; method < GALE_METHOD_CONNECT; method++) {
		if (strcasecmp(word->text, gale_method_names[method]))
			continue;
		*methods = BIT(method);
		return gale_method_is_safe(method) ||
		       gale_warn(loader, &word->place, "%s is non-idempotent without this rule",
				 gale_method_names[method]);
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

bool gale_group_config_is_nonidempotent(const struct gale_group_config *group,
					const struct gale_head *request)
{
	const struct gale_nonidempotent *rule = group->nonidempotent;
	u8 room[GALE_PATTERN_PATH_ROOM];
	u32 length = 0;
	const u8 *path = rule ? gale_pattern_path(request, room, &length) : NULL;

	for (; rule; rule = rule->next)
		if (rule->methods & BIT(request->method) &&
		    gale_pattern_matches(&rule->pattern, path, length))
			return true;
	return false;
}
