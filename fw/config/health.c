// SPDX-License-Identifier: GPL-2.0
#include "fw/config/health.h"

#include "fw/config/block.h"
#include "fw/config/values.h"

bool gale_declare_health_check(struct gale_loader *loader, struct gale_entry *entry)
{
	const struct gale_word *name = entry->values;
	struct gale_health_config *check;

	if (!gale_check_name(loader, name))
		return false;
	if (gale_word_equals(name, "off"))
		return gale_refuse(loader, &name->place,
				   "\"off\" cannot name a check, since \"health off\" means none");
	check = gale_keep(loader, sizeof(*check));
	if (!check)
		return false;
	entry->object = check;
	check->name = gale_keep_word(loader, name);
	return check->name && gale_register(loader, &loader->health_names, name->text, name->length,
					    entry, name->text);
}

bool gale_parse_health_check(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_homes homes = { { [GALE_HOME_HEALTH] = entry->object } };

	return gale_block_preset(loader, &homes) && gale_block_parse(loader, entry, &homes);
}

bool gale_parse_health(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const struct gale_health_config **check = field;
	const struct gale_entry *definition;

	*check = NULL;
	if (gale_word_equals(entry->values, "off"))
		return true;
	definition = gale_resolve(loader, &loader->health_names, entry->values, "health_check");
	if (definition)
		*check = definition->object;
	return definition;
}

bool gale_parse_request_url(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const char **target = field;

	if (!gale_check_target(loader, entry->values))
		return false;
	*target = gale_keep_word(loader, entry->values);
	return *target;
}

bool gale_parse_health_host(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const struct gale_word *word = entry->values;
	const char **host = field;

	if (!gale_word_is_made_of(word, GALE_ALPHANUMERIC "_-.:[]") || word->length > GALE_MAX_HOST)
		return gale_refuse(loader, &word->place,
				   GALE_QUOTED
				   " is not a host: a name or address, and perhaps a port",
				   word->text);
	*host = gale_keep_word(loader, word);
	return *host;
}

bool gale_parse_resp_code(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_status_range *codes = gale_keep(loader, entry->value_count * sizeof(*codes));
	struct gale_health_config *check = field;

	if (!codes)
		return false;
	for (u32 i = 0; i < entry->value_count; i++)
		if (!gale_read_statuses(loader, &entry->values[i], &codes[i]))
			return false;
	check->codes = codes;
	check->code_count = entry->value_count;
	return true;
}

bool gale_health_checks_finish(struct gale_loader *loader)
{
	const struct gale_entry *entry;

	gale_for_each_entry(entry, &loader->root)
		if (entry->directive->opens == GALE_IN_HEALTH && !entry->used &&
		    !gale_warn(loader, &entry->place,
			       "no group has \"health %s\", so it never runs", entry->values->text))
			return false;
	return true;
}
