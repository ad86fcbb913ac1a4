/* SPDX-License-Identifier: GPL-2.0 */
/* The files under /proc/gale. */
#ifndef GALE_CONTROL_PROCFS_H
#define GALE_CONTROL_PROCFS_H

#include "fw/upstream/group.h"

int gale_procfs_init(void);
void gale_procfs_exit(void);

/* Under the control lock. Gives each server of the plan its file. */
bool gale_procfs_add(struct gale_plan *plan);
/* Removes the files of those of its servers that are not in force. plan may be NULL. */
void gale_procfs_prune(struct gale_plan *plan);

#endif
