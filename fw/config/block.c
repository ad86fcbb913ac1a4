// SPDX-License-Identifier: GPL-2.0
#include "fw/config/block.h"

#include <linux/sched.h>
#include <linux/string.h>

static bool parse_entry(struct gale_loader *loader, struct gale_entry *entry,
			const struct gale_homes *homes)
{
	const struct gale_directive *directive = entry->directive;

	cond_resched();
	return directive->parse(loader, entry,
				(u8 *)homes->of[directive->home] + directive->offset);
}

bool gale_block_preset_one(struct gale_loader *loader, const struct gale_directive *directive,
			   const struct gale_homes *homes)
{
	struct gale_word value = { .place = loader->root.place,
				   .text = directive->preset,
				   .length = strlen(directive->preset) };
	struct gale_entry entry = { .directive = directive,
				    .place = value.place,
				    .parent = &loader->root,
				    .values = &value,
				    .value_count = 1 };

	return parse_entry(loader, &entry, homes);
}

bool gale_block_preset(struct gale_loader *loader, const struct gale_homes *homes)
{
	for (u32 i = 0; i < gale_directive_count; i++) {
		const struct gale_directive *directive = &gale_directives[i];

		if (directive->preset && !directive->repeats && homes->of[directive->home] &&
		    !gale_block_preset_one(loader, directive, homes))
			return false;
	}
	return true;
}

static bool declare_entry(struct gale_loader *loader, struct gale_entry *entry)
{
	const struct gale_directive *directive = entry->directive;
	const struct gale_entry **latest = &loader->latest[directive - gale_directives];

	cond_resched();
	if (!directive->repeats && *latest && (*latest)->parent == entry->parent)
		return gale_refuse_repeat(loader, &entry->place, directive->name,
					  &(*latest)->place);
	*latest = entry;
	return !directive->declare || directive->declare(loader, entry);
}

static bool is_setting(const struct gale_entry *entry)
{
	return !entry->directive->opens || entry->directive->is_setting;
}

/* It recurses through the parsers of blocks; no scope can hold itself, so the depth is fixed. */
bool gale_block_parse(struct gale_loader *loader, const struct gale_entry *block,
		      const struct gale_homes *homes)
{
	struct gale_entry *entry;

	gale_for_each_entry(entry, block)
		if (!declare_entry(loader, entry))
			return false;
	gale_for_each_entry(entry, block)
		if (is_setting(entry) && !parse_entry(loader, entry, homes))
			return false;
	gale_for_each_entry(entry, block)
		if (!is_setting(entry) && !parse_entry(loader, entry, homes))
			return false;
	return true;
}
