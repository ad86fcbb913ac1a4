/* SPDX-License-Identifier: GPL-2.0 */
/* Rules that mark requests with a safe method as unsafe to repeat. */
#ifndef GALE_CONFIG_NONIDEMPOTENT_H
#define GALE_CONFIG_NONIDEMPOTENT_H

#include "fw/config/directives.h"

#define GALE_MAX_NONIDEMPOTENT 256 /* for one group, with the inherited ones */

gale_parse_fn gale_parse_nonidempotent;

#endif
