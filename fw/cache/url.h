/* SPDX-License-Identifier: GPL-2.0 */
/* What a response is stored under, and what a purge names. */
#ifndef GALE_CACHE_URL_H
#define GALE_CACHE_URL_H

#include <linux/string.h>

#include "fw/http/head_syntax.h"

#define GALE_LONGEST_URL 8192

/* The host has its port, if one was sent. */
struct gale_url {
	struct gale_text host, target;
};

/* An empty host stands for all hosts. */
struct gale_url_pattern {
	struct gale_url url;
	bool is_prefix;
};

/* Takes a "*" off the end of the target. */
struct gale_url_pattern gale_url_pattern_of(struct gale_url url);
/* From "http://host/target" or "https://host/target"; the target may be empty. */
bool gale_url_parse(struct gale_url *url, struct gale_text text);
/* Hosts match in any case. */
bool gale_url_matches(const struct gale_url_pattern *pattern, const struct gale_url *url);
/*
 * Resolves the value of a Location field. False if it leads to another host or is too long.
 * The result points into base, the reference or room.
 */
bool gale_url_resolve(struct gale_url *url, const struct gale_url *base, struct gale_text reference,
		      u8 room[GALE_LONGEST_URL]);

static inline struct gale_url gale_url_of(const struct gale_head *request)
{
	return (struct gale_url){ gale_text_of(request, request->host),
				  gale_text_of(request, request->target) };
}

static inline size_t gale_url_length(const struct gale_url *url)
{
	return gale_text_length(url->host) + gale_text_length(url->target);
}

/* Returns the copy, which has the host first. */
static inline struct gale_url gale_url_copy(u8 *room, const struct gale_url *url)
{
	u8 *target = room + gale_text_length(url->host);

	memcpy(room, url->host.at, gale_text_length(url->host));
	memcpy(target, url->target.at, gale_text_length(url->target));
	return (struct gale_url){ { room, target }, { target, room + gale_url_length(url) } };
}

#endif
