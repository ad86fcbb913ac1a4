// SPDX-License-Identifier: GPL-2.0
#include "fw/config/vhosts.h"

#include <linux/sched.h>
#include <linux/string.h>

#include "fw/config/chains.h"
#include "fw/config/observing.h"
#include "fw/config/pattern.h"
#include "fw/config/values.h"

#define DEFAULT_VHOST "default"

static const char *server_name_fault(const struct gale_word *word)
{
	const char *star = strrchr(word->text, '*');

	if (!word->length || gale_word_equals(word, "_"))
		return "to claim every host, write *";
	if (word->text[0] == '.')
		return "write both example.com and *.example.com";
	if (star && word->length > 1 && (star != word->text || star[1] != '.' || !star[2]))
		return "a wildcard is written *.example.com";
	return NULL;
}

static bool read_server_name(struct gale_loader *loader, const struct gale_word *word,
			     struct gale_pattern *pattern)
{
	const char *fault = server_name_fault(word);
	bool wildcard = word->text[0] == '*';
	struct gale_word rest = gale_word_behind(word, wildcard);

	if (fault)
		return gale_refuse(loader, &word->place, GALE_QUOTED " is not a server name: %s",
				   word->text, fault);
	pattern->match = wildcard ? GALE_MATCH_SUFFIX : GALE_MATCH_EQUAL;
	return gale_read_host(loader, &rest, pattern);
}

static bool collide(const struct gale_site *a, const struct gale_site *b)
{
	return a->listeners == b->listeners || a->listeners & b->listeners;
}

static bool claim(struct gale_loader *loader, const struct gale_site *vhost,
		  const struct gale_word *name)
{
	struct gale_claim *own = gale_keep(loader, sizeof(*own)), *last = NULL;
	struct gale_pattern pattern;
	void **slot;

	cond_resched();
	if (!own || !read_server_name(loader, name, &pattern))
		return false;
	*own = (struct gale_claim){ NULL, vhost, gale_keep_word(loader, name), name->place };
	slot = own->name ?
		       gale_pattern_set_insert(loader, &loader->config->server_names, &pattern) :
		       NULL;
	if (!slot)
		return false;
	for (struct gale_claim *other = *slot; other; last = other, other = other->next)
		if (collide(other->vhost, vhost))
			return gale_refuse_repeat(loader, &name->place, name->text, &other->place);
	if (last && !vhost->listeners) {
		last->next = own;
	} else {
		own->next = *slot;
		*slot = own;
	}
	return true;
}

/* Its name may have to serve as its server name, so it must be one. */
bool gale_declare_vhost(struct gale_loader *loader, struct gale_entry *entry)
{
	struct gale_pattern pattern;

	loader->vhost_count++;
	entry->object = gale_keep(loader, sizeof(struct gale_site));
	return entry->object && read_server_name(loader, entry->values, &pattern) &&
	       gale_declare_destination(loader, entry);
}

/* Claims wait for the end of the block, where the vhost's listeners are known. */
bool gale_parse_server_name(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site_draft *draft = field;

	draft->has_server_name = true;
	for (u32 i = 0; i < entry->value_count; i++) {
		const struct gale_word *value = &entry->values[i], **name;

		if (i && !value->quoted && gale_directive_find(value->text, GALE_IN_VHOST))
			return gale_refuse_value(loader, entry, value);
		name = gale_vector_push(loader, &draft->server_names, sizeof(*name));
		if (!name)
			return false;
		*name = value;
	}
	return true;
}

bool gale_parse_listeners(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site_draft *draft = field;

	for (u32 i = 0; i < entry->value_count; i++) {
		const struct gale_entry *listen = gale_resolve(loader, &loader->listener_names,
							       &entry->values[i], "listener named");

		if (!listen)
			return false;
		draft->site->listeners |= *(const u64 *)listen->object;
	}
	return true;
}

static bool claim_own_name(struct gale_loader *loader, const struct gale_entry *entry)
{
	struct gale_word name = *entry->values;

	if (gale_word_equals(&name, DEFAULT_VHOST)) {
		name.text = "*";
		name.length = 1;
	}
	return claim(loader, entry->object, &name);
}

bool gale_parse_vhost(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site_draft draft = { .site = entry->object };
	const struct gale_word **names;

	gale_site_inherit(draft.site, &loader->config->top, entry);
	draft.site->vhost = gale_keep_word(loader, entry->values);
	if (!draft.site->vhost || !gale_number_vhost(loader, draft.site) ||
	    !gale_site_parse(loader, entry, &draft))
		return false;
	entry->named = !draft.has_server_name || draft.server_names.count;
	if (!draft.has_server_name)
		return claim_own_name(loader, entry);
	names = draft.server_names.items;
	for (u32 i = 0; i < draft.server_names.count; i++)
		if (!claim(loader, draft.site, names[i]))
			return false;
	return true;
}

static bool claims_all(const struct gale_config *config)
{
	const struct gale_claim *each = config->server_names.of[GALE_MATCH_SUFFIX].value;

	while (each && each->vhost->listeners)
		each = each->next;
	return each;
}

static bool warn_if_unreachable(struct gale_loader *loader, const struct gale_entry *entry,
				bool top_reachable)
{
	u32 opens = entry->directive->opens;

	if (opens == GALE_IN_LOCATION && !top_reachable)
		return gale_warn(
			loader, &entry->place,
			"this can never match: top-level locations serve what no vhost or rule claims, and nothing is left");
	if (opens == GALE_IN_VHOST && !entry->used && (!entry->named || loader->chain_decides_all))
		return gale_warn(
			loader, &entry->place, "this can never match: no rule leads to it, and %s",
			entry->named ? "the chain decides every request" : "it has no server name");
	return true;
}

bool gale_vhosts_finish(struct gale_loader *loader, struct gale_site_draft *top)
{
	struct gale_config *config = loader->config;
	bool reachable = !loader->chain_decides_all && !claims_all(config);
	bool chooses = loader->vhost_count || config->main_chain || top->locations;
	const struct gale_entry *entry;

	if (!gale_site_settle(loader, top->site, reachable) && !chooses)
		return gale_refuse(
			loader, &loader->root.place,
			"no server takes the requests: add a top-level server line, a proxy_pass or a vhost");
	config->routed = chooses || top->site->reply || top->site->rewrite;
	gale_for_each_entry(entry, &loader->root)
		if (!warn_if_unreachable(loader, entry, reachable))
			return false;
	return true;
}
