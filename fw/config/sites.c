// SPDX-License-Identifier: GPL-2.0
#include "fw/config/sites.h"

#include <linux/string.h>

#include "fw/config/block.h"
#include "fw/config/groups.h"
#include "fw/config/pattern.h"
#include "fw/config/values.h"
#include "lib/path.h"

void gale_site_inherit(struct gale_site *site, const struct gale_site *outer,
		       const struct gale_entry *entry)
{
	*site = *outer;
	site->locations = NULL;
	site->place = entry->place;
}

bool gale_site_settle(struct gale_loader *loader, struct gale_site *site, bool reachable)
{
	if (!site->reply && site->group == GALE_NO_GROUP)
		site->group = gale_default_group(loader, reachable);
	return site->reply || site->group != GALE_NO_GROUP;
}

bool gale_site_parse(struct gale_loader *loader, const struct gale_entry *entry,
		     struct gale_site_draft *draft)
{
	struct gale_homes homes = {
		{ [GALE_HOME_SITE] = draft, [GALE_HOME_CACHE] = &draft->site->cache }
	};
	struct gale_site **listed = gale_vector_push(loader, &loader->sites, sizeof(*listed));

	if (!listed)
		return false;
	*listed = draft->site;
	if (!gale_block_parse(loader, entry, &homes))
		return false;
	if (draft->locations) {
		gale_site_settle(loader, draft->site, true);
		return true;
	}
	if (!gale_site_settle(loader, draft->site, true))
		return gale_refuse(
			loader, &entry->place,
			"this %s has no proxy_pass or return, and there is no default group",
			entry->directive->name);
	return !draft->rewrite || !draft->site->reply ||
	       gale_warn(loader, &draft->rewrite->place,
			 "rewrite_prefix has no effect on a return");
}

bool gale_site_begin_action(struct gale_loader *loader, const struct gale_entry *entry,
			    struct gale_site_draft *draft)
{
	if (draft->action)
		return gale_refuse(loader, &entry->place,
				   "%s and the %s on line %u exclude each other",
				   entry->directive->name, draft->action->directive->name,
				   draft->action->place.line);
	draft->action = entry;
	draft->site->reply = NULL;
	draft->site->group = GALE_NO_GROUP;
	draft->site->backup_group = GALE_NO_GROUP;
	return true;
}

bool gale_parse_proxy_pass(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_option backup = { .key = "backup=" };
	struct gale_site_draft *draft = field;
	struct gale_site *site = draft->site;

	if (!gale_site_begin_action(loader, entry, draft) ||
	    !gale_resolve_group(loader, entry->values, &site->group) ||
	    !gale_read_options(loader, entry, 1, &backup, 1))
		return false;
	if (backup.value.text && !gale_resolve_group(loader, &backup.value, &site->backup_group))
		return false;
	return site->backup_group != site->group ||
	       gale_refuse(loader, &backup.value.place, "a group cannot be its own backup");
}

bool gale_parse_rewrite_prefix(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_rewrite *rewrite = gale_keep(loader, sizeof(*rewrite));
	const struct gale_word *to = &entry->values[1];
	struct gale_site_draft *draft = field;

	if (!rewrite)
		return false;
	rewrite->from.match = GALE_MATCH_PREFIX;
	if (!gale_read_path(loader, entry->values, &rewrite->from) ||
	    !gale_check_target(loader, to))
		return false;
	if (strpbrk(to->text, "?$") || gale_path_has_dots((const u8 *)to->text, to->length))
		return gale_refuse(
			loader, &to->place,
			GALE_QUOTED
			" is not a plain path: it has a query, a variable, \".\" or \"..\"",
			to->text);
	rewrite->to = gale_keep_word(loader, to);
	rewrite->to_length = to->length;
	draft->site->rewrite = rewrite;
	draft->rewrite = entry;
	return rewrite->to;
}

static const char *describe(struct gale_loader *loader, const struct gale_entry *entry)
{
	const struct gale_word *match = entry->values, *path = match + entry->value_count - 1;
	size_t size = match->length + path->length + 2;
	char *text = gale_keep(loader, size);

	if (text)
		snprintf(text, size, "%s %s", match->text, path->text);
	return text;
}

static bool add_location(struct gale_loader *loader, struct gale_site_draft *outer,
			 const struct gale_pattern *pattern, struct gale_site *site)
{
	const struct gale_site *first;
	void **slot;

	outer->locations = outer->locations ?: gale_keep(loader, sizeof(*outer->locations));
	outer->site->locations = outer->locations;
	slot = outer->locations ? gale_pattern_set_insert(loader, outer->locations, pattern) : NULL;
	if (!slot)
		return false;
	first = *slot;
	*slot = site;
	return !first || gale_refuse_repeat(loader, &site->place, site->location, &first->place);
}

static bool can_start_with(const struct gale_pattern *location, const struct gale_pattern *prefix)
{
	return location->match == GALE_MATCH_SUFFIX ||
	       gale_pattern_matches(prefix, location->bytes, location->length) ||
	       gale_pattern_matches(location, prefix->bytes, prefix->length);
}

bool gale_parse_location(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site *site = gale_keep(loader, sizeof(*site));
	struct gale_site_draft *outer = field, draft = { .site = site };
	struct gale_pattern pattern;

	if (!site || !gale_read_pattern(loader, entry, 0, &pattern))
		return false;
	gale_site_inherit(site, outer->site, entry);
	site->location = describe(loader, entry);
	if (!site->location || !add_location(loader, outer, &pattern, site) ||
	    !gale_site_parse(loader, entry, &draft))
		return false;
	return !draft.rewrite || can_start_with(&pattern, &site->rewrite->from) ||
	       gale_warn(loader, &draft.rewrite->place,
			 "this can never match: no path of the location starts with " GALE_QUOTED,
			 draft.rewrite->values->text);
}
