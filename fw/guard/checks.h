/* SPDX-License-Identifier: GPL-2.0 */
/* The checks that need no memory of earlier requests. Each returns GALE_OK or why it refuses. */
#ifndef GALE_GUARD_CHECKS_H
#define GALE_GUARD_CHECKS_H

#include "fw/config/protection.h"
#include "fw/http/parser.h"

/* Goes through the lists of every level. access may be NULL. */
enum gale_reason gale_check_access(const struct gale_access *access,
				   const struct gale_address *client,
				   const struct gale_address *peer);
enum gale_reason gale_check_head(const struct gale_limits *limits, const struct gale_head *head);
/* For a head that is still coming, and so has no site yet. It reads none of its bytes. */
enum gale_reason gale_check_unfinished(const struct gale_protection *protection,
				       const struct gale_parser *parser);
bool gale_is_error_status(const struct gale_limits *limits, u16 status);

#endif
