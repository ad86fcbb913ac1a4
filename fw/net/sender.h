/* SPDX-License-Identifier: GPL-2.0 */
/* Hands a connection's output to TCP, through its layer if it has one. */
#ifndef GALE_NET_SENDER_H
#define GALE_NET_SENDER_H

#include "fw/net/conn.h"

/* The socket is locked. Unless it takes all, the connection is left blocked or broken. */
void gale_conn_send(struct gale_conn *conn);

#endif
