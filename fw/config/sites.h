/* SPDX-License-Identifier: GPL-2.0 */
/* The directives that say where the top level, a vhost or a location sends its requests. */
#ifndef GALE_CONFIG_SITES_H
#define GALE_CONFIG_SITES_H

#include "fw/config/directives.h"

/* A site while its block is being read. */
struct gale_site_draft {
	struct gale_site *site;
	struct gale_pattern_set *locations;
	const struct gale_entry *action; /* its own proxy_pass or return */
	const struct gale_entry *rewrite; /* its own */
	struct gale_access *access; /* its own */
	bool has_server_name;
	struct gale_vector server_names;
};

gale_parse_fn gale_parse_location, gale_parse_proxy_pass, gale_parse_rewrite_prefix;

/* Starts a site as a copy of the outer one, without that one's locations. */
void gale_site_inherit(struct gale_site *site, const struct gale_site *outer,
		       const struct gale_entry *entry);
/* Parses the block of a vhost or location. */
bool gale_site_parse(struct gale_loader *loader, const struct gale_entry *entry,
		     struct gale_site_draft *draft);
/* Drops the inherited proxy_pass or return, for the entry's own. */
bool gale_site_begin_action(struct gale_loader *loader, const struct gale_entry *entry,
			    struct gale_site_draft *draft);
/* A site that names no action uses the default group. Returns whether it has one now. */
bool gale_site_settle(struct gale_loader *loader, struct gale_site *site, bool reachable);

#endif
