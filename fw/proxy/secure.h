/* SPDX-License-Identifier: GPL-2.0 */
/* What a client's TLS means for its requests, whichever front end they came through. */
#ifndef GALE_PROXY_SECURE_H
#define GALE_PROXY_SECURE_H

#include "fw/proxy/client.h"
#include "fw/route/route.h"
#include "tls/tls.h"

/* The rest is only for a configuration that verifies_clients. */

/* Returns GALE_OK, or why the connection may not carry a request on this route. */
enum gale_reason gale_secure_admit(const struct gale_client *client,
				   const struct gale_route *route);
/* Marks the fields that could pass for Gale's word on the client's subject. */
void gale_secure_mark(struct gale_head *head);
/* Writes that word, for a site that demands a certificate. */
void gale_secure_write(struct gale_pen *pen, const struct gale_client *client,
		       const struct gale_site *site);

#endif
