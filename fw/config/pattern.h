/* SPDX-License-Identifier: GPL-2.0 */
/* Patterns for the normal form of a path. */
#ifndef GALE_CONFIG_PATTERN_H
#define GALE_CONFIG_PATTERN_H

#include "fw/config/loader.h"

#define GALE_MAX_PATTERN 255

enum gale_match {
	GALE_MATCH_EQUAL,
	GALE_MATCH_PREFIX,
	GALE_MATCH_SUFFIX,
};

/* The empty prefix matches everything. */
struct gale_pattern {
	const u8 *bytes;
	u32 length;
	enum gale_match match;
};

/* Reads "eq|prefix|suffix PATH", "*" or "* *": the entry's values from first on. */
bool gale_read_pattern(struct gale_loader *loader, const struct gale_entry *entry, u32 first,
		       struct gale_pattern *pattern);
bool gale_pattern_matches(const struct gale_pattern *pattern, const u8 *text, u32 length);

#endif
