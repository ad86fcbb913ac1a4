/* SPDX-License-Identifier: GPL-2.0 */
/* Patterns for paths, hosts and other text. */
#ifndef GALE_CONFIG_PATTERN_H
#define GALE_CONFIG_PATTERN_H

#include "fw/config/loader.h"

#define GALE_MAX_PATTERN 255
#define GALE_PATTERN_PATH_ROOM (2 * GALE_MAX_PATTERN)

/* Reads "eq|prefix|suffix PATH", "*" or "* *": the entry's values from first on. */
bool gale_read_pattern(struct gale_loader *loader, const struct gale_entry *entry, u32 first,
		       struct gale_pattern *pattern);
/* Reads a pattern for the normal form of a path, whose match is set already. */
bool gale_read_path(struct gale_loader *loader, const struct gale_word *word,
		    struct gale_pattern *pattern);
/* Takes the "*" off "x*" or "*x", and sets the pattern's match by it. */
bool gale_read_wildcard(struct gale_loader *loader, const struct gale_word *word,
			struct gale_word *rest, struct gale_pattern *pattern);
/* Reads a pattern for a host in its normal form, whose match is set already. */
bool gale_read_host(struct gale_loader *loader, const struct gale_word *word,
		    struct gale_pattern *pattern);
/* As gale_trie_insert(). The pattern's bytes must live as long as the configuration. */
void **gale_pattern_set_insert(struct gale_loader *loader, struct gale_pattern_set *set,
			       const struct gale_pattern *pattern);
bool gale_pattern_matches(const struct gale_pattern *pattern, const u8 *text, u32 length);
/* A text that each pattern matches just if it matches the normal form of the request's path. */
const u8 *gale_pattern_path(const struct gale_head *request, u8 room[GALE_PATTERN_PATH_ROOM],
			    u32 *length);

#endif
