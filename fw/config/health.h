/* SPDX-License-Identifier: GPL-2.0 */
/* The directives about active health checks. */
#ifndef GALE_CONFIG_HEALTH_H
#define GALE_CONFIG_HEALTH_H

#include "fw/config/directives.h"

bool gale_declare_health_check(struct gale_loader *loader, struct gale_entry *entry);
gale_parse_fn gale_parse_health_check, gale_parse_health;
gale_parse_fn gale_parse_request_url, gale_parse_health_host, gale_parse_resp_code;

bool gale_health_checks_finish(struct gale_loader *loader);

#endif
