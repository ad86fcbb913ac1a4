/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_PROXY_PREAMBLE_H
#define GALE_PROXY_PREAMBLE_H

#include "fw/proxy/client.h"

/*
 * Takes the PROXY header with which a client's connection begins, once all of it has come.
 * Returns GALE_OK, GALE_PARSE_MORE or why the connection is refused.
 */
int gale_preamble_read(struct gale_client *client, struct gale_reader *reader,
		       const struct gale_config *config);

#endif
