/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_UPSTREAM_PREAMBLE_H
#define GALE_UPSTREAM_PREAMBLE_H

#include "fw/upstream/attempt.h"
#include "lib/address.h"

/*
 * Puts a PROXY header before a new attempt's request, and so binds its connection. The endpoints
 * are NULL for a request of Gale's own. Without memory, the attempt is discarded.
 */
bool gale_attempt_introduce(struct gale_attempt *attempt, u32 version,
			    const struct gale_endpoint *source,
			    const struct gale_endpoint *destination);

#endif
