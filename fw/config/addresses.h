/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses and networks as a file writes them. */
#ifndef GALE_CONFIG_ADDRESSES_H
#define GALE_CONFIG_ADDRESSES_H

#include "fw/config/loader.h"

bool gale_read_port(struct gale_loader *loader, const struct gale_word *word, u16 *port);
/* 192.0.2.1:80 or [2001:db8::1]:80 */
bool gale_read_endpoint(struct gale_loader *loader, const struct gale_word *word,
			struct gale_endpoint *endpoint);
/* 192.0.2.0/24, or a single address. */
bool gale_read_network(struct gale_loader *loader, const struct gale_word *word,
		       struct gale_cidr *network);
/* Adds all of an entry's values to a vector of struct gale_cidr. */
bool gale_read_networks(struct gale_loader *loader, const struct gale_entry *entry,
			struct gale_vector *networks);
bool gale_keep_networks(struct gale_loader *loader, struct gale_vector *networks,
			struct gale_cidr_set *set);

#endif
