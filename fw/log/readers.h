/* SPDX-License-Identifier: GPL-2.0 */
/* Who reads the log: the writer of the configuration's file, and followers. All of it may sleep. */
#ifndef GALE_LOG_READERS_H
#define GALE_LOG_READERS_H

#include <linux/proc_fs.h>

#include "fw/config/config.h"

/* In procfs and not a device, so that a follower does not keep the module from being unloaded. */
extern const struct proc_ops gale_log_ops;

/* The file's tap belongs to the configuration, so that entries wait in it while galed is away. */
bool gale_log_prepare(const struct gale_config *config);
void gale_log_abort(void);
/* Without a prepare before it, this ends the file's log. */
void gale_log_commit(void);

#endif
