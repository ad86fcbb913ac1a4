// SPDX-License-Identifier: GPL-2.0
#include "fw/config/chains.h"

#include <linux/sched.h>
#include <linux/string.h>

#include "fw/config/block.h"
#include "fw/config/conditions.h"
#include "fw/config/pattern.h"
#include "fw/config/replies.h"
#include "fw/config/values.h"

#define BLOCK "block"
#define CACHE_DISABLE "cache_disable"

/* The object of a chain's entry. That of a rule's entry is the chain it leads to, if any. */
struct gale_chain_draft {
	struct gale_rule_chain *chain;
	const struct gale_entry *entry;
	struct gale_rule_step *last_step;
	struct gale_chain_draft *uncached;
	u32 rule_count;
	bool decides_all; /* no request leaves it, or the chains behind it, unmatched */
	/* The search for cycles keeps its stack here. */
	enum {
		UNSEEN,
		ENTERED,
		LEFT
	} state;
	struct gale_chain_draft *caller;
	const struct gale_entry *next_rule;
};

bool gale_declare_destination(struct gale_loader *loader, struct gale_entry *entry)
{
	const struct gale_word *name = entry->values;

	if (gale_word_equals(name, BLOCK) || gale_word_equals(name, CACHE_DISABLE))
		return gale_refuse(loader, &name->place,
				   "\"%s\" is an action, and cannot be a name", name->text);
	return gale_register(loader, &loader->destinations, name->text, name->length, entry,
			     name->text);
}

bool gale_declare_chain(struct gale_loader *loader, struct gale_entry *entry)
{
	struct gale_chain_draft *draft = gale_scratch(loader, sizeof(*draft));

	if (!draft)
		return false;
	entry->object = draft;
	draft->entry = entry;
	draft->chain = gale_keep(loader, sizeof(*draft->chain));
	if (!draft->chain)
		return false;
	if (entry->value_count)
		return gale_check_name(loader, entry->values) &&
		       gale_declare_destination(loader, entry);
	if (loader->main_chain)
		return gale_refuse_repeat(loader, &entry->place, "http_chain",
					  &loader->main_chain->place);
	loader->main_chain = entry;
	loader->config->main_chain = draft->chain;
	return true;
}

bool gale_parse_chain(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_homes homes = { { [GALE_HOME_CHAIN] = entry->object } };

	return gale_block_parse(loader, entry, &homes);
}

static bool read_action(struct gale_loader *loader, struct gale_entry *entry,
			struct gale_rule *rule)
{
	const struct gale_word *word = &entry->values[entry->value_count - 1];
	const struct gale_entry *destination;

	rule->disables_cache = gale_word_equals(word, CACHE_DISABLE);
	if (rule->disables_cache || gale_word_equals(word, BLOCK))
		return true;
	if (strchr(word->text, '=')) {
		rule->redirect = gale_read_redirect(loader, word);
		return rule->redirect;
	}
	destination = gale_resolve(loader, &loader->destinations, word, "vhost or http_chain");
	if (!destination)
		return false;
	if (destination->directive->opens == GALE_IN_VHOST) {
		rule->vhost = destination->object;
	} else {
		entry->object = destination->object;
		rule->chain = ((struct gale_chain_draft *)destination->object)->chain;
	}
	return true;
}

static bool add_step(struct gale_loader *loader, struct gale_chain_draft *draft,
		     const struct gale_condition *condition, const struct gale_rule *rule)
{
	struct gale_rule_step *step;

	if (++loader->step_count > GALE_MAX_STEPS)
		return gale_refuse(
			loader, &rule->place,
			"the chains have more than %u rules; neighbouring == rules on one field count as one",
			GALE_MAX_STEPS);
	step = gale_keep(loader, sizeof(*step));
	if (!step)
		return false;
	step->field = condition->field;
	step->name = condition->name;
	step->name_length = strlen(condition->name);
	step->pattern = condition->pattern;
	if (condition->negated || condition->field == GALE_RULE_ALWAYS)
		step->otherwise = rule;
	if (draft->last_step)
		draft->last_step->next = step;
	else
		draft->chain->steps = step;
	draft->last_step = step;
	return true;
}

static bool add_rule(struct gale_loader *loader, struct gale_chain_draft *draft,
		     const struct gale_condition *condition, struct gale_rule *rule)
{
	const struct gale_rule_step *last = draft->last_step;
	bool joins =
		last && !last->otherwise && !condition->negated && gale_step_tests(last, condition);
	void **slot;

	if (!joins && !add_step(loader, draft, condition, rule))
		return false;
	slot = gale_pattern_set_insert(loader, &draft->last_step->rules, &condition->pattern);
	if (slot)
		*slot = rule;
	return slot;
}

/* These rules decide no route, so they form a chain apart, where they shadow no other. */
static struct gale_chain_draft *uncached_of(struct gale_loader *loader,
					    struct gale_chain_draft *draft)
{
	if (draft->uncached)
		return draft->uncached;
	draft->uncached = gale_scratch(loader, sizeof(*draft));
	if (!draft->uncached)
		return NULL;
	draft->uncached->chain = gale_keep(loader, sizeof(*draft->chain));
	draft->chain->uncached = draft->uncached->chain;
	return draft->uncached->chain ? draft->uncached : NULL;
}

bool gale_parse_rule(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_rule *rule = gale_keep(loader, sizeof(*rule));
	struct gale_chain_draft *draft = field;
	struct gale_condition condition;

	if (!rule || !gale_read_condition(loader, entry, &condition) ||
	    !read_action(loader, entry, rule))
		return false;
	draft = rule->disables_cache ? uncached_of(loader, draft) : draft;
	if (!draft)
		return false;
	rule->order = draft->rule_count++;
	rule->place = entry->place;
	for (const struct gale_rule_step *step = draft->chain->steps; step; step = step->next) {
		const struct gale_rule *earlier = gale_step_covers(step, &condition);

		if (earlier)
			return gale_warn(
				loader, &entry->place,
				"this can never match: the rule at %.160s:%u takes its requests first",
				earlier->place.file, earlier->place.line);
	}
	return add_rule(loader, draft, &condition, rule);
}

static struct gale_chain_draft *enter(struct gale_chain_draft *draft,
				      struct gale_chain_draft *caller)
{
	draft->state = ENTERED;
	draft->caller = caller;
	draft->next_rule = draft->entry->children;
	draft->decides_all = draft->last_step && draft->last_step->field == GALE_RULE_ALWAYS;
	return draft;
}

/* Depth first, without recursion. A rule is looked at again once its chain has been left. */
static bool search_cycles(struct gale_loader *loader, struct gale_chain_draft *start)
{
	struct gale_chain_draft *draft = enter(start, NULL);

	while (draft) {
		const struct gale_entry *rule = draft->next_rule;
		struct gale_chain_draft *next = rule ? rule->object : NULL;

		cond_resched();
		if (!rule) {
			draft->state = LEFT;
			draft = draft->caller;
		} else if (!next || next->state == LEFT) {
			draft->decides_all &= !next || next->decides_all;
			draft->next_rule = rule->next;
		} else if (next->state == UNSEEN) {
			draft = enter(next, draft);
		} else {
			return gale_refuse(loader, &rule->place,
					   "a cycle of chains: this leads back to \"%s\"",
					   next->entry->values->text);
		}
	}
	return true;
}

bool gale_chains_finish(struct gale_loader *loader)
{
	const struct gale_entry *entry;

	gale_for_each_entry(entry, &loader->root) {
		struct gale_chain_draft *draft = entry->object;

		if (entry->directive->opens != GALE_IN_CHAIN)
			continue;
		if (draft->state == UNSEEN && !search_cycles(loader, draft))
			return false;
		if (entry == loader->main_chain)
			loader->chain_decides_all = draft->decides_all;
		else if (
			!entry->used &&
			!gale_warn(
				loader, &entry->place,
				"this can never match: no rule leads to it, and requests enter the http_chain with no name"))
			return false;
	}
	return true;
}
