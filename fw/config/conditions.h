/* SPDX-License-Identifier: GPL-2.0 */
/* The conditions of an http_chain's rules. Each becomes a pattern for the bytes of a field. */
#ifndef GALE_CONFIG_CONDITIONS_H
#define GALE_CONFIG_CONDITIONS_H

#include "fw/config/directives.h"

struct gale_condition {
	enum gale_rule_field field;
	const char *name; /* of a header or cookie; else empty */
	bool negated;
	struct gale_pattern pattern;
};

/* Reads all of a rule up to its action. */
bool gale_read_condition(struct gale_loader *loader, const struct gale_entry *entry,
			 struct gale_condition *condition);
bool gale_step_tests(const struct gale_rule_step *step, const struct gale_condition *condition);
/* A rule of the step that takes every request that meets the condition, if one is known. */
const struct gale_rule *gale_step_covers(const struct gale_rule_step *step,
					 const struct gale_condition *condition);

#endif
