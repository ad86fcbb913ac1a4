/* SPDX-License-Identifier: GPL-2.0 */
/* Making and ending TCP sockets. What takes no locked struct sock sleeps. */
#ifndef GALE_NET_SOCKET_H
#define GALE_NET_SOCKET_H

#include <linux/net.h>

#include "lib/address.h"

/* The network namespace in which Gale serves. */
extern struct net *gale_net;

int gale_socket_create(const struct gale_endpoint *at, struct socket **socket);
int gale_socket_bind(struct socket *socket, const struct gale_endpoint *at);
/* Only begins the handshake. */
int gale_socket_connect(struct socket *socket, const struct gale_endpoint *at);
void gale_socket_ends(const struct socket *socket, struct gale_endpoint *local,
		      struct gale_endpoint *peer);
/* Gives the socket its own callbacks back. Those of a listener may be running still. */
void gale_socket_detach(struct socket *socket);

/* Returns false, with nothing changed, if there is no memory for it. */
bool gale_sock_send_fin(struct sock *sk);
/* Ends both ways, with a reset where a FIN will not do. TCP answers later data with a reset. */
void gale_sock_seal(struct sock *sk, bool reset);

#endif
