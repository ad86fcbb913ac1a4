/* SPDX-License-Identifier: GPL-2.0 */
/* Listening sockets. They are opened and closed in process context, by one task at a time. */
#ifndef GALE_NET_LISTENER_H
#define GALE_NET_LISTENER_H

#include <linux/list.h>
#include <linux/net.h>

#include "lib/address.h"

struct gale_listener {
	struct list_head link;
	struct gale_endpoint at;
	struct socket *socket;
	struct gale_acceptor __percpu *acceptors;
	/* In a worker. It takes the socket. */
	void (*adopt)(struct socket *socket);
};

/*
 * Binds and listens, but accepts nothing yet. The port may be taken by one of the listeners in
 * leaving, which the caller is about to close. Returns an ERR_PTR on failure.
 */
struct gale_listener *gale_listener_open(const struct gale_endpoint *at, struct list_head *leaving);
void gale_listener_start(struct gale_listener *listener, void (*adopt)(struct socket *socket));
/* Closes all in the list. A started one first accepts what has already connected. */
void gale_listeners_close(struct list_head *listeners);

#endif
