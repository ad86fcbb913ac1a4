/* SPDX-License-Identifier: GPL-2.0 */
/* What rewrite_prefix does to a target. */
#ifndef GALE_ROUTE_REWRITE_H
#define GALE_ROUTE_REWRITE_H

#include "fw/route/route.h"
#include "fw/route/subject.h"

/* Sets the route's target if the path has the prefix. That overwrites the subject's path. */
enum gale_reason gale_rewrite_target(const struct gale_rewrite *rewrite,
				     struct gale_subject *subject, struct gale_route *route);

#endif
