/* SPDX-License-Identifier: GPL-2.0 */
/* The table of directives. */
#ifndef GALE_CONFIG_DIRECTIVES_H
#define GALE_CONFIG_DIRECTIVES_H

#include "fw/config/loader.h"

#define GALE_IN_TOP BIT(0)
#define GALE_IN_GROUP BIT(1)
#define GALE_IN_HEALTH BIT(2)
#define GALE_IN_VHOST BIT(3)
#define GALE_IN_LOCATION BIT(4)
#define GALE_IN_CHAIN BIT(5)
#define GALE_IN_LIMITS BIT(6)
#define GALE_IN_STICKY BIT(7)
#define GALE_ANYWHERE U32_MAX

/* The structures that a block's settings go into. */
enum gale_home {
	GALE_HOME_CONFIG, /* struct gale_config */
	GALE_HOME_GROUP, /* struct gale_group_draft */
	GALE_HOME_HEALTH, /* struct gale_health_config */
	GALE_HOME_SITE, /* struct gale_site_draft */
	GALE_HOME_CACHE, /* struct gale_cache_rules */
	GALE_HOME_CHAIN, /* struct gale_chain_draft */
	GALE_HOME_LIMITS, /* struct gale_limits */
	GALE_HOME_STICKY, /* struct gale_sticky */
	GALE_HOME_COUNT
};

/* field is the member that the directive's row names, or else the whole of its home. */
typedef bool gale_parse_fn(struct gale_loader *loader, struct gale_entry *entry, void *field);

struct gale_directive {
	const char *name;
	const char *usage;
	const char *help;
	const char *preset; /* the default, as one value for parse */
	u32 scopes; /* where it may stand */
	u32 opens; /* the scope of its block, if it has one */
	u32 min_values, max_values;
	bool repeats;
	bool is_setting; /* its block is inherited, so it is parsed before the other blocks */
	/* Enters its name before any entry is parsed, so that a use may come first. */
	bool (*declare)(struct gale_loader *loader, struct gale_entry *entry);
	gale_parse_fn *parse;
	enum gale_home home;
	size_t offset;
	u32 variant; /* tells apart the rows that share a parser */
	u64 min, max; /* of a number, time or size */
};

extern const struct gale_directive gale_directives[];
extern const u32 gale_directive_count;

#define GALE_SCOPES_TEXT 80

/* The scope inside a block, or at the root. */
u32 gale_scope_of(const struct gale_entry *block);
const struct gale_directive *gale_directive_find(const char *name, u32 scopes);
const struct gale_directive *gale_directive_nearest(const char *name, u32 scopes);
const char *gale_scopes_format(char text[GALE_SCOPES_TEXT], u32 scopes);
/* The last entry so far of a directive of the top level, at any depth; or NULL. */
const struct gale_entry *gale_latest_entry(const struct gale_loader *loader, const char *name);

#endif
