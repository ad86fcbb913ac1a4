/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The DNS names of the configuration, each with its last answer. They outlive reloads and the
 * resolver. All of this sleeps, under a lock of its own, so that answers arrive during a reload.
 */
#ifndef GALE_UPSTREAM_NAMES_H
#define GALE_UPSTREAM_NAMES_H

#include <linux/wait.h>

#include "fw/config/config.h"
#include "lib/resolution.h"

struct seq_file;

/* Woken when a name is added, removed or answered. */
extern wait_queue_head_t gale_names_changes;

/* Adds a configuration's names and, if a resolver is there, waits a while for their answers. */
bool gale_names_prepare(const struct gale_config *config);
/* Forgets the names that it does not have. config may be NULL. */
void gale_names_keep(const struct gale_config *config);

/* Returns 1 if the name's addresses have changed, 0 if not, or -ENOENT. */
int gale_names_answer(const struct gale_resolution *answer);
void gale_names_count_resolvers(int change);
int gale_names_show(struct seq_file *file);
u32 gale_names_count(void);
/* It grows whenever a name is added or removed. */
u64 gale_names_edition(void);

/* It grows with each change of addresses. */
u64 gale_names_version(void);
bool gale_names_changed_since(const struct gale_group_config *group, u64 version);
/*
 * A copy of the group in which each name's line has become one for each of its addresses. It is
 * freed with gale_free(). Returns NULL without memory.
 */
struct gale_lineup *gale_names_expand(const struct gale_group_config *group);

struct gale_lineup {
	struct gale_group_config config; /* it may have no server */
	struct gale_server_config lines[];
};

#endif
