/* SPDX-License-Identifier: GPL-2.0 */
/* The HTTP/2 front end, as the rest of Gale sees it. */
#ifndef GALE_PROXY_HTTP2_H
#define GALE_PROXY_HTTP2_H

#include "fw/proxy/client.h"

/* Returns 1 if the client's first bytes are HTTP/2's, 0 if not, or GALE_PARSE_MORE. */
int gale_http2_sniff(const struct gale_reader *reader);
/*
 * Takes over the client's task and writes until the connection begins to close. Fails for want of
 * memory, and the client must then be dropped.
 */
bool gale_http2_start(struct gale_client *client);
/* Cancels all streams, and frees the client's session. */
void gale_http2_release(struct gale_client *client);
/* The memory that the session and its streams hold. */
size_t gale_http2_holding(const struct gale_client *client);
/* Resets the streams that have waited so many milliseconds without getting as far as a server. */
void gale_http2_shed_waiting(struct gale_client *client, u32 longest_wait);

#endif
