/* SPDX-License-Identifier: GPL-2.0 */
/* What rules and variables can know about a request. */
#ifndef GALE_ROUTE_REQUEST_H
#define GALE_ROUTE_REQUEST_H

#include "fw/config/config.h"

#define GALE_REQUEST_ID_BYTES 16

struct gale_request {
	const struct gale_head *head;
	const struct gale_listen_config *listener; /* of the configuration that routes it */
	struct gale_address client; /* behind any trusted proxies */
	u32 mark;
	bool https;
	u8 id[GALE_REQUEST_ID_BYTES]; /* random; read only if the configuration uses_request_id */
};

/* The host's name as it was sent, without a port or a last dot. */
struct gale_span gale_request_host(const struct gale_request *request);

static inline const char *gale_request_scheme(const struct gale_request *request)
{
	return request->https ? "https" : "http";
}

#endif
