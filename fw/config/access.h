/* SPDX-License-Identifier: GPL-2.0 */
/* allow, deny and allow_peer. A row's variant is its verdict. */
#ifndef GALE_CONFIG_ACCESS_H
#define GALE_CONFIG_ACCESS_H

#include "fw/config/directives.h"

gale_parse_fn gale_parse_access;

#endif
