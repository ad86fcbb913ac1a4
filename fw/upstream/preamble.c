// SPDX-License-Identifier: GPL-2.0
#include "fw/http/proxy_protocol.h"
#include "fw/upstream/preamble.h"

bool gale_attempt_introduce(struct gale_attempt *attempt, u32 version,
			    const struct gale_endpoint *source,
			    const struct gale_endpoint *destination)
{
	struct gale_proxy_header header = { .has_addresses = source };
	u8 text[GALE_PROXY_HEADER_ROOM];
	struct gale_pen pen;

	if (source) {
		header.source = *source;
		header.destination = *destination;
	}
	attempt->flags |= GALE_ATTEMPT_BOUND | GALE_ATTEMPT_ALONE;
	gale_pen_open(&pen, &attempt->home->store);
	gale_pen_write(&pen, text, gale_proxy_protocol_write(text, version, &header));
	gale_pen_move(&pen, &attempt->request);
	if (gale_pen_close(&pen, &attempt->request))
		return true;
	gale_attempt_discard(attempt);
	return false;
}
