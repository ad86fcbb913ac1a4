// SPDX-License-Identifier: GPL-2.0
#include "fw/control/control.h"
#include "fw/control/sysctl.h"
#include "fw/net/compat.h"
#include "fw/net/socket.h"

static struct ctl_table_header *header;

static int on_state(GALE_SYSCTL_CONST struct ctl_table *entry, int write, void *buffer,
		    size_t *length, loff_t *position)
{
	char state[16] = "";
	struct ctl_table text = { .data = state, .maxlen = sizeof(state) };
	int error;

	if (!write)
		strscpy(state, gale_is_running() ? "start" : "stop", sizeof(state));
	error = proc_dostring(&text, write, buffer, length, position);
	if (error || !write)
		return error;
	/* The root of a container's user namespace must not make the kernel read files. */
	if (!capable(CAP_NET_ADMIN))
		return -EPERM;
	if (!strcmp(state, "start"))
		return gale_start();
	if (strcmp(state, "stop"))
		return -EINVAL;
	gale_stop();
	return 0;
}

static struct ctl_table table[] = {
	{ .procname = "state", .mode = 0644, .proc_handler = on_state },
	{},
};

int gale_sysctl_init(void)
{
	header = gale_sysctl_register(gale_net, "net/gale", table, ARRAY_SIZE(table) - 1);
	return header ? 0 : -ENOMEM;
}

void gale_sysctl_exit(void)
{
	if (header)
		unregister_net_sysctl_table(header);
}
