// SPDX-License-Identifier: GPL-2.0
#include "fw/config/conditions.h"

#include <linux/string.h>

#include "fw/config/addresses.h"
#include "fw/config/clients.h"
#include "fw/config/pattern.h"
#include "fw/config/values.h"

static bool keep_pattern(struct gale_loader *loader, const void *bytes, u32 length,
			 struct gale_pattern *pattern)
{
	pattern->bytes = gale_keep_copy(loader, bytes, length);
	pattern->length = length;
	return pattern->bytes;
}

static bool read_uri(struct gale_loader *loader, const struct gale_word *word,
		     struct gale_pattern *pattern)
{
	struct gale_word rest;

	if (!gale_read_wildcard(loader, word, &rest, pattern))
		return false;
	if (gale_word_equals(word, "*"))
		return keep_pattern(loader, "/", 1, pattern);
	return gale_read_path(loader, &rest, pattern);
}

static bool read_method(struct gale_loader *loader, const struct gale_word *word,
			struct gale_pattern *pattern)
{
	if (!gale_word_is_made_of(word, GALE_ALPHANUMERIC "_-") || word->length > GALE_MAX_NAME)
		return gale_refuse(loader, &word->place, GALE_QUOTED " is not one method's name",
				   word->text);
	pattern->bytes = (const u8 *)gale_keep_lower_case(loader, word);
	pattern->length = word->length;
	return pattern->bytes;
}

static bool listens_on(const struct gale_loader *loader, u32 port)
{
	const struct gale_listen_config *listens = loader->listens.items;

	for (u32 i = 0; i < loader->listens.count; i++)
		if (listens[i].at.port == port)
			return true;
	return !loader->listens.count && port == 80;
}

static bool read_port(struct gale_loader *loader, const struct gale_word *word,
		      struct gale_condition *condition)
{
	u32 number;
	u16 port;

	if (!gale_read_port(loader, word, &port))
		return false;
	number = port;
	return keep_pattern(loader, &number, sizeof(number), &condition->pattern) &&
	       (listens_on(loader, port) ||
		gale_warn(loader, &word->place, "this %s: no listener has port %u",
			  condition->negated ? "always matches" : "can never match", port));
}

static bool read_network(struct gale_loader *loader, const struct gale_word *word,
			 struct gale_pattern *pattern)
{
	u8 spelling[GALE_SPELLING_SIZE];
	struct gale_cidr network;

	pattern->match = GALE_MATCH_PREFIX;
	return gale_read_network(loader, word, &network) &&
	       keep_pattern(loader, spelling,
			    gale_address_spell(spelling, &network.base, network.bits), pattern);
}

static bool read_operand(struct gale_loader *loader, const struct gale_entry *entry,
			 const struct gale_word *word, struct gale_condition *condition)
{
	struct gale_pattern *pattern = &condition->pattern;
	struct gale_word rest;
	u32 mark;

	switch (condition->field) {
	case GALE_RULE_URI:
		return read_uri(loader, word, pattern);
	case GALE_RULE_HOST:
		return gale_read_wildcard(loader, word, &rest, pattern) &&
		       gale_read_host(loader, &rest, pattern);
	case GALE_RULE_METHOD:
		return read_method(loader, word, pattern);
	case GALE_RULE_SCHEME:
		if (!gale_word_equals(word, "http") && !gale_word_equals(word, "https"))
			return gale_refuse_value(loader, entry, word);
		return keep_pattern(loader, word->text, word->length, pattern);
	case GALE_RULE_PORT:
		return read_port(loader, word, condition);
	case GALE_RULE_IP:
		return read_network(loader, word, pattern);
	case GALE_RULE_MARK:
		return gale_read_code(loader, word, "mark", &mark) &&
		       keep_pattern(loader, &mark, sizeof(mark), pattern);
	default:
		return gale_read_wildcard(loader, word, &rest, pattern);
	}
}

static bool read_name(struct gale_loader *loader, const struct gale_word *word,
		      struct gale_condition *condition)
{
	bool header = condition->field == GALE_RULE_HEADER;

	if (!gale_check_token(loader, word, GALE_MAX_FIELD_NAME))
		return false;
	if (header && !strcasecmp(word->text, "host"))
		return gale_refuse(
			loader, &word->place,
			"a request can name its host in its target too; write: host == PATTERN");
	condition->name =
		header ? gale_keep_lower_case(loader, word) : gale_keep_word(loader, word);
	return condition->name;
}

bool gale_read_condition(struct gale_loader *loader, const struct gale_entry *entry,
			 struct gale_condition *condition)
{
	const struct gale_word *next = entry->values;

	*condition = (struct gale_condition){ .field = entry->directive->variant, .name = "" };
	if (condition->field == GALE_RULE_ALWAYS)
		return true;
	if ((condition->field == GALE_RULE_HEADER || condition->field == GALE_RULE_COOKIE) &&
	    !read_name(loader, next++, condition))
		return false;
	condition->negated = gale_word_equals(&next[0], "!=");
	if (!condition->negated && !gale_word_equals(&next[0], "=="))
		return gale_refuse_value(loader, entry, &next[0]);
	if (!gale_word_equals(&next[2], "->"))
		return gale_refuse_value(loader, entry, &next[2]);
	return read_operand(loader, entry, &next[1], condition);
}

bool gale_step_tests(const struct gale_rule_step *step, const struct gale_condition *condition)
{
	return step->field == condition->field && !strcmp(step->name, condition->name);
}

/* A rule whose pattern matches all that the given pattern matches. */
static const struct gale_rule *find_wider(const struct gale_rule_step *step,
					  const struct gale_pattern *pattern)
{
	const struct gale_pattern_set *rules = &step->rules;
	const struct gale_rule *rule = NULL;

	for (enum gale_match match = 0; !rule && match < GALE_MATCH_COUNT; match++)
		if (pattern->match == GALE_MATCH_EQUAL || pattern->match == match)
			rule = gale_pattern_set_find(rules, match, pattern->bytes, pattern->length);
	/* All text starts with "", and every path with "/". */
	return rule  ?:
		       gale_pattern_set_find(rules, GALE_MATCH_PREFIX, (const u8 *)"/",
					     step->field == GALE_RULE_URI);
}

const struct gale_rule *gale_step_covers(const struct gale_rule_step *step,
					 const struct gale_condition *condition)
{
	const struct gale_pattern *pattern = &condition->pattern;

	if (step->field == GALE_RULE_ALWAYS)
		return step->otherwise;
	if (!gale_step_tests(step, condition))
		return NULL;
	if (!step->otherwise)
		return condition->negated ? NULL : find_wider(step, pattern);
	/* Only what its pattern matches gets past a != rule. A header may have several values. */
	if (condition->negated) {
		const struct gale_pattern *passed = &step->pattern;
		bool comparable =
			passed->match == GALE_MATCH_EQUAL || passed->match == pattern->match;

		return comparable && gale_pattern_matches(pattern, passed->bytes, passed->length) ?
			       step->otherwise :
			       NULL;
	}
	if (pattern->match == GALE_MATCH_EQUAL && step->field != GALE_RULE_HEADER &&
	    !find_wider(step, pattern))
		return step->otherwise;
	return NULL;
}
