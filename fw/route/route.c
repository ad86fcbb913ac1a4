// SPDX-License-Identifier: GPL-2.0
#include "fw/route/route.h"

#include <linux/string.h>

#include "fw/route/rewrite.h"
#include "fw/route/subject.h"

static bool serves(const struct gale_site *vhost, const struct gale_request *request)
{
	return !vhost->listeners || vhost->listeners & request->listener->name_bit;
}

static const struct gale_claim *first_serving(const struct gale_claim *claim,
					      const struct gale_request *request)
{
	while (claim && !serves(claim->vhost, request))
		claim = claim->next;
	return claim;
}

/* The exact name, then ever shorter wildcards. */
static const struct gale_claim *find_claim(const struct gale_pattern_set *names,
					   const struct gale_subject *subject)
{
	const u8 *end = subject->host + subject->host_length;
	u32 length = subject->host_length;
	const struct gale_claim *claim =
		first_serving(gale_pattern_set_find(names, GALE_MATCH_EQUAL, subject->host, length),
			      subject->request);

	while (!claim) {
		claim = first_serving(
			gale_pattern_set_longest(names, GALE_MATCH_SUFFIX, end - length, &length),
			subject->request);
		if (!length--)
			break;
	}
	return claim;
}

const struct gale_site *gale_route_name(const struct gale_config *config, u64 listener,
					const char *host)
{
	struct gale_listen_config listen = { .name_bit = listener };
	struct gale_request request = { .listener = &listen };
	struct gale_subject subject = { &request, .host_length = strnlen(host, GALE_MAX_HOST) };
	const struct gale_claim *claim;

	memcpy(subject.host, host, subject.host_length);
	claim = find_claim(&config->server_names, &subject);
	return claim ? claim->vhost : &config->top;
}

/* The rule that decides, or NULL. A jump to another chain does not come back. */
static const struct gale_rule *follow_chains(const struct gale_rule_chain *chain,
					     struct gale_subject *subject, struct gale_route *route,
					     const struct gale_route_observer *observer)
{
	const struct gale_rule *rule = NULL;

	while (chain) {
		rule = chain->uncached ? gale_subject_match(subject, chain->uncached) : NULL;
		route->is_uncached |= !!rule;
		if (rule && observer)
			observer->rule(rule);
		rule = gale_subject_match(subject, chain);
		if (rule && observer)
			observer->rule(rule);
		chain = rule ? rule->chain : NULL;
	}
	return rule;
}

static const struct gale_site *find_location(const struct gale_site *site,
					     struct gale_subject *subject)
{
	static const enum gale_match order[] = { GALE_MATCH_EQUAL, GALE_MATCH_SUFFIX,
						 GALE_MATCH_PREFIX };
	const struct gale_site *location = NULL;

	if (!site->locations)
		return site;
	gale_subject_find_path(subject);
	for (size_t i = 0; !location && i < ARRAY_SIZE(order); i++)
		location = gale_pattern_set_find(site->locations, order[i], subject->path,
						 subject->path_length);
	return location ?: site;
}

static enum gale_reason enter(const struct gale_site *vhost, struct gale_subject *subject,
			      struct gale_route *route)
{
	const struct gale_site *site = find_location(vhost, subject);

	route->site = site;
	route->reply = site->reply;
	if (site->reply)
		return GALE_OK;
	if (site->group == GALE_NO_GROUP)
		return GALE_NO_ROUTE;
	return site->rewrite ? gale_rewrite_target(site->rewrite, subject, route) : GALE_OK;
}

enum gale_reason gale_route_observed(const struct gale_config *config,
				     const struct gale_request *request, u8 *scratch,
				     struct gale_route *route,
				     const struct gale_route_observer *observer)
{
	const struct gale_claim *claim;
	const struct gale_rule *rule;
	struct gale_subject subject;

	*route = (struct gale_route){ .site = &config->top };
	if (!gale_subject_init(&subject, request, scratch))
		return GALE_BAD_HOST;
	rule = follow_chains(config->main_chain, &subject, route, observer);
	if (rule && rule->vhost)
		return serves(rule->vhost, request) ? enter(rule->vhost, &subject, route) :
						      GALE_NO_ROUTE;
	if (rule) {
		route->reply = rule->redirect;
		return rule->redirect ? GALE_OK : GALE_BLOCKED;
	}
	claim = find_claim(&config->server_names, &subject);
	if (observer)
		observer->claim(claim);
	return enter(claim ? claim->vhost : &config->top, &subject, route);
}

static u32 width(const struct gale_error_page *line)
{
	return line->codes.last - line->codes.first;
}

/* The innermost level that has one wins, and there the narrowest range. */
const struct gale_page *gale_site_error_page(const struct gale_site *site, u32 status)
{
	const struct gale_error_page *best = NULL;

	for (const struct gale_error_page *line = site->error_pages; line; line = line->next)
		if (status >= line->codes.first && status <= line->codes.last &&
		    (!best || (line->site == best->site && width(line) <= width(best))))
			best = line;
	return best ? best->page : NULL;
}
