// SPDX-License-Identifier: GPL-2.0
#include "fw/http/proxy_protocol.h"
#include "fw/proxy/forwarded.h"
#include "fw/proxy/preamble.h"

int gale_preamble_read(struct gale_client *client, struct gale_reader *reader,
		       const struct gale_config *config)
{
	struct gale_proxy_header header;
	u8 start[GALE_PROXY_HEADER_ROOM];
	int result;

	if (!gale_is_trusted(config, &client->peer.address))
		return GALE_UNTRUSTED_PROXY;
	if (!gale_reader_copy(reader, start, min_t(u32, reader->available, sizeof(start))))
		return GALE_INTERNAL;
	result = gale_proxy_protocol_parse(&header, start, reader->available);
	if (result != GALE_OK)
		return result;
	gale_reader_skip(reader, header.length);
	if (header.has_addresses) {
		client->peer = header.source;
		client->destination = header.destination;
		client->peer_length = gale_address_format(client->peer_text, &client->peer.address);
	}
	return GALE_OK;
}
