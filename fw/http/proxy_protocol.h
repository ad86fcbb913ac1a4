/* SPDX-License-Identifier: GPL-2.0 */
/* The header of the PROXY protocol, versions 1 and 2, with which a proxy names its client. */
#ifndef GALE_HTTP_PROXY_PROTOCOL_H
#define GALE_HTTP_PROXY_PROTOCOL_H

#include "fw/http/parser.h"
#include "lib/address.h"

/* A longer header is refused. */
#define GALE_PROXY_HEADER_MAX 4096
/* Room for any header that Gale writes. */
#define GALE_PROXY_HEADER_ROOM 108

struct gale_proxy_header {
	u32 length;
	/* False for a proxy's own connection, such as a health check: the peer is the client. */
	bool has_addresses;
	struct gale_endpoint source, destination;
};

/*
 * data holds a connection's first bytes. Returns GALE_OK, GALE_PARSE_MORE or
 * GALE_BAD_PROXY_HEADER, as early as that is known. A call reads at most 107 bytes.
 */
int gale_proxy_protocol_parse(struct gale_proxy_header *header, const u8 *data, u32 length);
/* version is 1 or 2. Ignores header->length, and returns that of what it wrote. */
u32 gale_proxy_protocol_write(u8 out[GALE_PROXY_HEADER_ROOM], u32 version,
			      const struct gale_proxy_header *header);

#endif
