// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/url.h"
#include "lib/path.h"

struct gale_url_pattern gale_url_pattern_of(struct gale_url url)
{
	bool is_prefix = gale_text_length(url.target) && url.target.end[-1] == '*';

	url.target.end -= is_prefix;
	return (struct gale_url_pattern){ url, is_prefix };
}

bool gale_url_parse(struct gale_url *url, struct gale_text text)
{
	const u8 *slash;

	if (gale_text_starts(text, "http://"))
		text.at += strlen("http://");
	else if (gale_text_starts(text, "https://"))
		text.at += strlen("https://");
	else
		return false;
	slash = memchr(text.at, '/', gale_text_length(text)) ?: text.end;
	*url = (struct gale_url){ { text.at, slash }, { slash, text.end } };
	return slash > text.at;
}

static bool same_host(struct gale_text a, struct gale_text b)
{
	return gale_text_length(a) == gale_text_length(b) &&
	       !strncasecmp(a.at, b.at, gale_text_length(a));
}

bool gale_url_matches(const struct gale_url_pattern *pattern, const struct gale_url *url)
{
	size_t length = gale_text_length(pattern->url.target), has = gale_text_length(url->target);

	return (pattern->is_prefix ? has >= length : has == length) &&
	       !memcmp(url->target.at, pattern->url.target.at, length) &&
	       (!gale_text_length(pattern->url.host) || same_host(pattern->url.host, url->host));
}

/* What a relative reference keeps of its base: the path, or the path up to its last slash. */
static size_t kept_of(struct gale_text base, struct gale_text reference)
{
	size_t length = gale_path_length(base.at, gale_text_length(base));

	while (*reference.at != '?' && length && base.at[length - 1] != '/')
		length--;
	return length;
}

bool gale_url_resolve(struct gale_url *url, const struct gale_url *base, struct gale_text reference,
		      u8 room[GALE_LONGEST_URL])
{
	size_t kept;

	reference.end = memchr(reference.at, '#', gale_text_length(reference)) ?: reference.end;
	if (gale_url_parse(url, reference))
		return same_host(url->host, base->host);
	*url = (struct gale_url){ base->host, reference };
	if (reference.at == reference.end || *reference.at == '/')
		return !gale_text_starts(reference, "//");
	kept = kept_of(base->target, reference);
	if (kept + gale_text_length(reference) > GALE_LONGEST_URL)
		return false;
	memcpy(room, base->target.at, kept);
	memcpy(room + kept, reference.at, gale_text_length(reference));
	url->target = (struct gale_text){ room, room + kept + gale_text_length(reference) };
	return true;
}
