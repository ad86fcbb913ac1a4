/* SPDX-License-Identifier: GPL-2.0 */
/* The http_*_brange directives. A row's variant is its enum gale_request_part. */
#ifndef GALE_CONFIG_BRANGE_H
#define GALE_CONFIG_BRANGE_H

#include "fw/config/directives.h"

gale_parse_fn gale_parse_brange;

#endif
