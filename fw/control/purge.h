/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/gale/purge: a write names what to remove, and a read then says how many that were. */
#ifndef GALE_CONTROL_PURGE_H
#define GALE_CONTROL_PURGE_H

#include <linux/proc_fs.h>

extern const struct proc_ops gale_purge_ops;

#endif
