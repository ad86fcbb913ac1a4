/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/gale/conns: a line for each client's connection, as of the file's opening. */
#ifndef GALE_CONTROL_CONNS_H
#define GALE_CONTROL_CONNS_H

#include <linux/proc_fs.h>

extern const struct proc_ops gale_conns_file;

#endif
