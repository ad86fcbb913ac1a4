/* SPDX-License-Identifier: GPL-2.0 */
/* The directives that add, replace and delete headers. */
#ifndef GALE_CONFIG_HEADER_RULES_H
#define GALE_CONFIG_HEADER_RULES_H

#include "fw/config/directives.h"

#define GALE_MAX_HEADER_RULES 64 /* for one message, with the inherited ones */

/* The bits of a row's variant. */
#define GALE_HEADER_SET BIT(0)
#define GALE_HEADER_RESPONSE BIT(1)

gale_parse_fn gale_parse_header_rule;

#endif
