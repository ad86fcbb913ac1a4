// SPDX-License-Identifier: GPL-2.0
#include "fw/config/header_rules.h"

#include <linux/string.h>

#include "fw/config/clients.h"
#include "fw/config/sites.h"
#include "fw/config/template.h"
#include "fw/config/values.h"

/* These frame a message or steer its connection. */
static const char *const reserved_names[] = {
	"Content-Length", "Transfer-Encoding",
	"Connection",	  "Proxy-Connection",
	"Keep-Alive",	  "TE",
	"Upgrade",	  "Expect",
};

static bool has_name(const struct gale_header_rule *rule, const char *name)
{
	return strlen(name) == rule->name_length &&
	       gale_field_names_alike(rule->name, name, rule->name_length);
}

static bool check_rule_name(struct gale_loader *loader, const struct gale_word *name,
			    const struct gale_header_rule *rule)
{
	for (size_t i = 0; i < ARRAY_SIZE(reserved_names); i++)
		if (has_name(rule, reserved_names[i]))
			return gale_refuse(
				loader, &name->place,
				"a rule cannot touch %s: Gale itself frames messages and keeps connections, WebSockets included",
				reserved_names[i]);
	return true;
}

static bool read_rule(struct gale_loader *loader, const struct gale_entry *entry,
		      struct gale_header_rule *rule)
{
	const struct gale_word *name = entry->values;
	u32 variant = entry->directive->variant;
	bool is_host;

	if (!gale_check_token(loader, name, GALE_MAX_FIELD_NAME))
		return false;
	rule->name = gale_keep_word(loader, name);
	rule->name_length = name->length;
	rule->replaces = variant & GALE_HEADER_SET;
	rule->place = entry->place;
	if (!rule->name || !check_rule_name(loader, name, rule))
		return false;
	is_host = !(variant & GALE_HEADER_RESPONSE) && has_name(rule, "Host");
	if (is_host && (!rule->replaces || entry->value_count == 1))
		return gale_refuse(loader, &name->place,
				   "a request has exactly one Host; write: req_hdr_set Host VALUE");
	if (entry->value_count == 1)
		return true;
	rule->value = gale_read_template(loader, &entry->values[1],
					 is_host ? GALE_TEMPLATE_HOST : GALE_TEMPLATE_FIELD);
	return rule->value;
}

/* The old array stays as it is, since the outer site may share it. */
static bool append_rule(struct gale_loader *loader, struct gale_header_rules *rules,
			const struct gale_header_rule *rule)
{
	const struct gale_header_rule **kept =
		gale_keep(loader, (rules->count + 1) * sizeof(*kept));
	u32 count = 0;

	if (!kept)
		return false;
	for (u32 i = 0; i < rules->count; i++) {
		const struct gale_header_rule *earlier = rules->rules[i];

		if (!rule->replaces || !has_name(earlier, rule->name))
			kept[count++] = earlier;
		else if (earlier->site == rule->site)
			return gale_refuse(
				loader, &rule->place,
				"this undoes the rule for %s on line %u; to send several values, set the first and add the others",
				earlier->name, earlier->place.line);
	}
	if (count == GALE_MAX_HEADER_RULES)
		return gale_refuse(loader, &rule->place,
				   "more than %u header rules apply to one message",
				   GALE_MAX_HEADER_RULES);
	kept[count++] = rule;
	rules->rules = kept;
	rules->count = count;
	rules->replaced_lengths |= (u64)rule->replaces << rule->name_length % 64;
	return true;
}

bool gale_parse_header_rule(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site *site = ((struct gale_site_draft *)field)->site;
	struct gale_header_rule *rule = gale_keep(loader, sizeof(*rule));
	bool response = entry->directive->variant & GALE_HEADER_RESPONSE;

	if (!rule || !read_rule(loader, entry, rule))
		return false;
	rule->site = site;
	return append_rule(loader, response ? &site->response_rules : &site->request_rules, rule);
}
