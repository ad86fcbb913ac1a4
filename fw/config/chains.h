/* SPDX-License-Identifier: GPL-2.0 */
/* The directives that make up an http_chain. */
#ifndef GALE_CONFIG_CHAINS_H
#define GALE_CONFIG_CHAINS_H

#include "fw/config/directives.h"

/* Of all chains together. Since there is no cycle, this bounds the work for one request. */
#define GALE_MAX_STEPS 1024

bool gale_declare_chain(struct gale_loader *loader, struct gale_entry *entry);
/* Makes a vhost's or chain's name an action. */
bool gale_declare_destination(struct gale_loader *loader, struct gale_entry *entry);
gale_parse_fn gale_parse_chain, gale_parse_rule;

bool gale_chains_finish(struct gale_loader *loader);

#endif
