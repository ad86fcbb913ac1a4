/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file of blocks in procfs. It lists "CLIENT SECONDS", and takes one order in a write:
 * "block ADDR MILLISECONDS" or "unblock ADDR".
 */
#ifndef GALE_CONTROL_BLOCKS_H
#define GALE_CONTROL_BLOCKS_H

#include <linux/proc_fs.h>

extern const struct proc_ops gale_blocks_file;

#endif
