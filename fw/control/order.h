/* SPDX-License-Identifier: GPL-2.0 */
/* A short line that root writes to a file in procfs. */
#ifndef GALE_CONTROL_ORDER_H
#define GALE_CONTROL_ORDER_H

#include <linux/fs.h>

/* Returns what the write should. obey gets the line without its end, and returns 0 or an error. */
ssize_t gale_order_take(struct file *file, const char __user *data, size_t size,
			int (*obey)(char *order));

#endif
