/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /proc/gale/names has a line for each DNS name, and takes answers in the same form. Whoever opens
 * it to read and write is a resolver. Its poll gives POLLPRI while there are names, and POLLIN once
 * the names are no longer those that it has read.
 */
#ifndef GALE_CONTROL_NAMES_H
#define GALE_CONTROL_NAMES_H

#include <linux/proc_fs.h>

extern const struct proc_ops gale_names_file;

/* Once the file is gone. */
void gale_names_exit(void);

#endif
