/* SPDX-License-Identifier: GPL-2.0 */
/* The directives about responses that Gale makes itself. */
#ifndef GALE_CONFIG_REPLIES_H
#define GALE_CONFIG_REPLIES_H

#include "fw/config/directives.h"

#define GALE_MAX_PAGE_MIB 1
#define GALE_MAX_ERROR_PAGES 64 /* for one site, with the inherited ones */

gale_parse_fn gale_parse_return, gale_parse_response_body;

/* Reads 301=URL and the like. */
const struct gale_reply *gale_read_redirect(struct gale_loader *loader,
					    const struct gale_word *word);

#endif
