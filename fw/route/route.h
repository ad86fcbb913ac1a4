/* SPDX-License-Identifier: GPL-2.0 */
/* From a request to what is done with it. Nothing in fw/route/ allocates, sleeps or recurses. */
#ifndef GALE_ROUTE_H
#define GALE_ROUTE_H

#include <linux/compiler.h>

#include "fw/route/request.h"
#include "lib/reason.h"

/* The scratch bytes for a target of that length. */
#define GALE_ROUTE_SCRATCH(target_length) ((target_length) + GALE_MAX_TARGET + 2)

/* Its pointers, but for target, live as long as the configuration. */
struct gale_route {
	/* Has the groups, header rules and error pages. It is set even if the request is refused. */
	const struct gale_site *site;
	const struct gale_reply *reply; /* NULL: forward to site->group */
	const u8 *target; /* the rewritten path and query, in scratch; NULL: as it came */
	u32 target_length;
	bool is_uncached; /* a cache_disable rule matches */
};

/* Is told of each choice on the way. */
struct gale_route_observer {
	void (*rule)(const struct gale_rule *rule);
	void (*claim)(const struct gale_claim *claim); /* NULL: no vhost claims the host */
};

enum gale_reason gale_route_observed(const struct gale_config *config,
				     const struct gale_request *request, u8 *scratch,
				     struct gale_route *route,
				     const struct gale_route_observer *observer);

/* Returns GALE_OK, or why the request is refused. Unless config->routed, it reads no request. */
static inline enum gale_reason gale_route(const struct gale_config *config,
					  const struct gale_request *request, u8 *scratch,
					  struct gale_route *route)
{
	*route = (struct gale_route){ .site = &config->top };
	return config->routed ? gale_route_observed(config, request, scratch, route, NULL) :
				GALE_OK;
}

/* The vhost that claims a host in lower case on a listener with this name_bit, or the top level. */
const struct gale_site *gale_route_name(const struct gale_config *config, u64 listener,
					const char *host);

/* The response_body for a status, or NULL. */
const struct gale_page *gale_site_error_page(const struct gale_site *site, u32 status);

#endif
