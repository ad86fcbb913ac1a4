/* SPDX-License-Identifier: GPL-2.0 */
/* The directives that define vhosts and their claims to hosts. */
#ifndef GALE_CONFIG_VHOSTS_H
#define GALE_CONFIG_VHOSTS_H

#include "fw/config/sites.h"

bool gale_declare_vhost(struct gale_loader *loader, struct gale_entry *entry);
gale_parse_fn gale_parse_vhost, gale_parse_server_name, gale_parse_listeners;

bool gale_vhosts_finish(struct gale_loader *loader, struct gale_site_draft *top);

#endif
