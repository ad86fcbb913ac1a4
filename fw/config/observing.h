/* SPDX-License-Identifier: GPL-2.0 */
/* The directives access_log and metrics. */
#ifndef GALE_CONFIG_OBSERVING_H
#define GALE_CONFIG_OBSERVING_H

#include "fw/config/directives.h"

gale_parse_fn gale_parse_access_log, gale_parse_metrics;

/* Gives a vhost its number, and lists its name under that. */
bool gale_number_vhost(struct gale_loader *loader, struct gale_site *vhost);
void gale_access_log_finish(struct gale_config *config);

#endif
