/* SPDX-License-Identifier: GPL-2.0 */
/* The sticky block. */
#ifndef GALE_CONFIG_STICKY_H
#define GALE_CONFIG_STICKY_H

#include "fw/config/directives.h"

gale_parse_fn gale_parse_sticky, gale_parse_sticky_cookie, gale_parse_sticky_secret;
gale_parse_fn gale_parse_sticky_sessions;

#endif
