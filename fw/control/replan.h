/* SPDX-License-Identifier: GPL-2.0 */
/* New plans for groups of the running configuration, between reloads. Under the control lock. */
#ifndef GALE_CONTROL_REPLAN_H
#define GALE_CONTROL_REPLAN_H

#include <linux/proc_fs.h>

#include "fw/config/config.h"

/* Fails for want of memory, and then changes nothing. */
bool gale_replan(const struct gale_group_config *config);
/* Waits until no loop uses the plans that were replaced, and frees them. */
void gale_replan_finish(void);

/* /proc/gale/drain, which takes "drain GROUP ADDR:PORT" and "enable GROUP ADDR:PORT". */
extern const struct proc_ops gale_drain_file;

#endif
