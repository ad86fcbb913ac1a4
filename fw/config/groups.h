/* SPDX-License-Identifier: GPL-2.0 */
/* The directives about groups and their servers. */
#ifndef GALE_CONFIG_GROUPS_H
#define GALE_CONFIG_GROUPS_H

#include "fw/config/directives.h"

#define GALE_MAX_GROUPS 16384

/* A group while it is being read. */
struct gale_group_draft {
	struct gale_group_config config;
	struct gale_entry *entry; /* its srv_group, or the first server of the top level */
	u32 index;
	struct gale_vector servers;
	struct gale_trie addresses, names;
	/* Where each of its failovers stands, or NULL for an inherited one. */
	const struct gale_place *failover_places[GALE_MAX_FAILOVERS];
};

bool gale_declare_group(struct gale_loader *loader, struct gale_entry *entry);
bool gale_declare_server(struct gale_loader *loader, struct gale_entry *entry);
gale_parse_fn gale_parse_group, gale_parse_server, gale_parse_sched, gale_parse_failover;
gale_parse_fn gale_parse_server_proxy_protocol;

/* The index of the group "default", or GALE_NO_GROUP. used: requests can reach it. */
u32 gale_default_group(struct gale_loader *loader, bool used);
bool gale_resolve_group(struct gale_loader *loader, const struct gale_word *name, u32 *index);
bool gale_groups_finish(struct gale_loader *loader);

#endif
