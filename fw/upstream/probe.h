/* SPDX-License-Identifier: GPL-2.0 */
/* The active health check of one server. Its requests go through the server's own pool. */
#ifndef GALE_UPSTREAM_PROBE_H
#define GALE_UPSTREAM_PROBE_H

#include "fw/upstream/server.h"

/* name is the server's DNS name, or NULL. */
struct gale_probe *gale_probe_new(struct gale_server *server,
				  const struct gale_group_config *config, const char *name);
/* Only for one that never ran. */
void gale_probe_free(struct gale_probe *probe);
/* Starts probe, which may be NULL; the one before it ends itself. Needs the group's lock. */
void gale_probe_replace(struct gale_server *server, struct gale_probe *probe);

#endif
