/* SPDX-License-Identifier: GPL-2.0 */
/* TLS on a connection, as its owner sees it. All of this is for the connection's loop. */
#ifndef GALE_TLS_H
#define GALE_TLS_H

#include "fw/config/config.h"
#include "fw/net/conn.h"

/* What a handshake has settled. It lasts as long as the connection. */
struct gale_tls_outcome {
	enum gale_protocol protocol; /* by ALPN; HTTP/1 without */
	u64 client_ca_id; /* of the tls_client_ca that vouches for subject; or 0 */
	u32 subject_length;
	const char *subject; /* of the client's certificate, in printable ASCII */
	const char *server_name; /* by SNI, in lower case; or empty */
};

/*
 * Both put TLS under a connection that has sent nothing, or fail for want of memory. The handshake
 * moves on whenever a reader is opened. If it fails, the connection is broken.
 */
bool gale_tls_accept(struct gale_conn *conn, const struct gale_listen_config *listener);
bool gale_tls_connect(struct gale_conn *conn, u64 server_id, const struct gale_address *server);

static inline bool gale_tls_is_on(const struct gale_conn *conn)
{
	return conn->layer;
}

/* NULL unless the connection has TLS and its handshake is over. */
const struct gale_tls_outcome *gale_tls_outcome(const struct gale_conn *conn);

#endif
