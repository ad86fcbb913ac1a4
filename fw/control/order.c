// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "fw/control/order.h"

/* A verb, a group's name and an endpoint fit. */
#define LONGEST_ORDER 160

ssize_t gale_order_take(struct file *file, const char __user *data, size_t size,
			int (*obey)(char *order))
{
	char order[LONGEST_ORDER] = "";

	if (!file_ns_capable(file, &init_user_ns, CAP_NET_ADMIN))
		return -EACCES;
	if (size >= sizeof(order))
		return -EINVAL;
	if (copy_from_user(order, data, size))
		return -EFAULT;
	return obey(strim(order)) ?: (ssize_t)size;
}
