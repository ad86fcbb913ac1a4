/* SPDX-License-Identifier: GPL-2.0 */
/* Servers that a file gives by a DNS name. */
#ifndef GALE_CONFIG_DNS_NAMES_H
#define GALE_CONFIG_DNS_NAMES_H

#include "fw/config/loader.h"

#define GALE_MAX_DNS_NAMES 1024

/* Whether the word is meant as NAME:PORT, and not as ADDR:PORT. */
bool gale_is_named_endpoint(const struct gale_word *word);
/* Sets the server's host, dns_name and port. */
bool gale_read_named_endpoint(struct gale_loader *loader, const struct gale_word *word,
			      struct gale_server_config *server);

#endif
