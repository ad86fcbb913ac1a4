/* SPDX-License-Identifier: GPL-2.0 */
/* The directives about listeners and clients. */
#ifndef GALE_CONFIG_CLIENTS_H
#define GALE_CONFIG_CLIENTS_H

#include "fw/config/block.h"

#define GALE_MAX_LISTENS 1024
#define GALE_MAX_LISTENER_NAMES 64
#define GALE_MAX_FIELD_NAME 128

gale_parse_fn gale_parse_listen, gale_parse_trusted_proxies, gale_parse_client_ip_header;
gale_parse_fn gale_parse_via;

bool gale_clients_finish(struct gale_loader *loader, const struct gale_homes *homes);

#endif
