/* SPDX-License-Identifier: GPL-2.0 */
/* A request in the normal form that rules and locations match. */
#ifndef GALE_ROUTE_SUBJECT_H
#define GALE_ROUTE_SUBJECT_H

#include "fw/route/request.h"

struct gale_subject {
	const struct gale_request *request;
	u8 *scratch;
	const u8 *path; /* NULL until gale_subject_find_path() */
	u32 path_length;
	u32 host_length;
	u8 host[GALE_MAX_HOST];
};

/* False if the host is longer than any can be. */
bool gale_subject_init(struct gale_subject *subject, const struct gale_request *request,
		       u8 *scratch);
void gale_subject_find_path(struct gale_subject *subject);
/* The first rule of the chain that matches, or NULL. */
const struct gale_rule *gale_subject_match(struct gale_subject *subject,
					   const struct gale_rule_chain *chain);

#endif
