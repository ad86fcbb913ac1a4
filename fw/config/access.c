// SPDX-License-Identifier: GPL-2.0
#include "fw/config/access.h"

#include <linux/sched.h>

#include "fw/config/addresses.h"
#include "fw/config/sites.h"

static struct gale_access *own_lists(struct gale_loader *loader, struct gale_site_draft *draft)
{
	if (draft->access)
		return draft->access;
	draft->access = gale_keep(loader, sizeof(*draft->access));
	if (!draft->access)
		return NULL;
	draft->access->outer = draft->site->access;
	draft->site->access = draft->access;
	loader->config->protection.guards = true;
	return draft->access;
}

static bool add_network(struct gale_loader *loader, struct gale_trie *list,
			const struct gale_word *word, struct gale_access_line *line)
{
	const struct gale_access_line *first;
	u8 spelling[GALE_SPELLING_SIZE], *key;
	struct gale_cidr network;
	void **slot;
	u32 length;

	cond_resched();
	if (!gale_read_network(loader, word, &network))
		return false;
	length = gale_address_spell(spelling, &network.base, network.bits);
	key = gale_keep_copy(loader, spelling, length);
	slot = key ? gale_trie_insert(list, &loader->config->arena, key, length) : NULL;
	if (!gale_check_memory(loader, slot))
		return false;
	first = *slot;
	*slot = line;
	return !first || first->verdict == line->verdict ||
	       gale_refuse(loader, &word->place,
			   GALE_QUOTED " is both allowed and denied; the other is on line %u",
			   word->text, first->place.line);
}

bool gale_parse_access(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_access *access = own_lists(loader, field);
	struct gale_access_line *line = access ? gale_keep(loader, sizeof(*line)) : NULL;
	bool of_peers = entry->directive->variant == GALE_ACCESS_ALLOW_PEER;

	if (!line)
		return false;
	*line = (struct gale_access_line){ entry->directive->variant, entry->place };
	access->has_allow |= line->verdict == GALE_ACCESS_ALLOW;
	access->has_peers |= of_peers;
	for (u32 i = 0; i < entry->value_count; i++)
		if (!add_network(loader, of_peers ? &access->peers : &access->clients,
				 &entry->values[i], line))
			return false;
	return true;
}
