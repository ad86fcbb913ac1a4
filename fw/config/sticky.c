// SPDX-License-Identifier: GPL-2.0
#include "fw/config/sticky.h"

#include "fw/config/block.h"
#include "fw/config/sites.h"
#include "fw/config/values.h"

#define DEFAULT_NAME "__gale"
#define SHORTEST_SECRET 16
#define NANOSECONDS_PER_MINUTE 60000000000ULL

static bool read_misses(struct gale_loader *loader, const struct gale_word *word,
			struct gale_sticky *sticky)
{
	struct gale_rate *misses = &sticky->misses;

	if (!gale_read_quantity(loader, word, "max_misses", GALE_NUMBER, 1, 1000000,
				&misses->burst))
		return false;
	misses->meter = GALE_METER_MISSES;
	misses->interval = NANOSECONDS_PER_MINUTE / misses->burst;
	loader->config->protection.meters = true;
	return sticky->enforce || gale_refuse(loader, &word->place, "max_misses needs enforce");
}

bool gale_parse_sticky_cookie(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_option options[] = {
		{ .key = "name=" },
		{ .key = "enforce" },
		{ .key = "max_misses=" },
	};
	const struct gale_word *name = &options[0].value, *misses = &options[2].value;
	struct gale_sticky *sticky = field;

	sticky->misses = (struct gale_rate){};
	if (entry->value_count == 1 && gale_word_equals(entry->values, "off")) {
		sticky->name = NULL;
		return true;
	}
	if (!gale_read_options(loader, entry, 0, options, ARRAY_SIZE(options)) ||
	    (name->text && !gale_check_token(loader, name, GALE_MAX_COOKIE_NAME)))
		return false;
	sticky->name = name->text ? gale_keep_word(loader, name) : sticky->name ?: DEFAULT_NAME;
	sticky->enforce = options[1].value.text;
	return sticky->name && (!misses->text || read_misses(loader, misses, sticky));
}

bool gale_parse_sticky_secret(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const struct gale_word *secret = entry->values;
	struct gale_sticky *sticky = field;

	if (secret->length < SHORTEST_SECRET)
		return gale_refuse(loader, &secret->place, "a secret has at least %u bytes",
				   SHORTEST_SECRET);
	for (u32 half = 0; half < ARRAY_SIZE(sticky->key.key); half++)
		sticky->key.key[half] =
			siphash(secret->text, secret->length, &(siphash_key_t){ { half } });
	sticky->has_secret = true;
	return true;
}

bool gale_parse_sticky_sessions(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_sticky *sticky = field;

	sticky->fails_over =
		entry->value_count && gale_word_equals(entry->values, "allow_failover");
	sticky->pins = !entry->value_count || sticky->fails_over;
	return sticky->pins || gale_word_equals(entry->values, "off") ||
	       gale_refuse_value(loader, entry, entry->values);
}

bool gale_parse_sticky(struct gale_loader *loader, struct gale_entry *block, void *field)
{
	struct gale_site *site = ((struct gale_site_draft *)field)->site;
	struct gale_sticky *sticky = gale_keep(loader, sizeof(*sticky));
	struct gale_homes homes = { { [GALE_HOME_STICKY] = sticky } };

	if (!sticky)
		return false;
	*sticky = site->sticky ? *site->sticky : (struct gale_sticky){ .name = DEFAULT_NAME };
	site->sticky = sticky;
	loader->config->protection.guards = true;
	if (!gale_block_parse(loader, block, &homes))
		return false;
	loader->config->protection.challenges |= sticky->challenge;
	return true;
}
