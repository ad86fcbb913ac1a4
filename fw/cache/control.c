// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/cache/control.h"

static const char *const names[GALE_CC_COUNT] = {
	[GALE_CC_MAX_AGE] = "max-age",
	[GALE_CC_S_MAXAGE] = "s-maxage",
	[GALE_CC_MAX_STALE] = "max-stale",
	[GALE_CC_MIN_FRESH] = "min-fresh",
	[GALE_CC_WHILE_REVALIDATE] = "stale-while-revalidate",
	[GALE_CC_IF_ERROR] = "stale-if-error",
	[GALE_CC_NO_STORE] = "no-store",
	[GALE_CC_NO_CACHE] = "no-cache",
	[GALE_CC_PRIVATE] = "private",
	[GALE_CC_PUBLIC] = "public",
	[GALE_CC_MUST_REVALIDATE] = "must-revalidate",
	[GALE_CC_PROXY_REVALIDATE] = "proxy-revalidate",
	[GALE_CC_MUST_UNDERSTAND] = "must-understand",
	[GALE_CC_ONLY_IF_CACHED] = "only-if-cached",
};

bool gale_list_next(struct gale_text *list, struct gale_text *item)
{
	const u8 *at = list->at;
	bool quoted = false;

	if (!at)
		return false;
	for (; at < list->end && (quoted || *at != ','); at++) {
		if (*at == '"')
			quoted = !quoted;
		else if (quoted && *at == '\\' && at + 1 < list->end)
			at++;
	}
	*item = gale_text_trim((struct gale_text){ list->at, at });
	list->at = at < list->end ? at + 1 : NULL;
	return true;
}

bool gale_seconds_parse(struct gale_text text, u32 *seconds)
{
	u64 sum = 0;

	for (const u8 *at = text.at; at < text.end; at++) {
		if (!gale_is_digit(*at))
			return false;
		sum = min_t(u64, 10 * sum + *at - '0', GALE_LONGEST_SECONDS);
	}
	*seconds = sum;
	return text.at < text.end;
}

/* rest is what follows the name. */
static u32 seconds_in(enum gale_control_name name, struct gale_text rest)
{
	u32 seconds;

	if (rest.at == rest.end)
		return name == GALE_CC_MAX_STALE ? GALE_LONGEST_SECONDS : 0;
	if (*rest.at++ != '=')
		return 0;
	if (gale_text_length(rest) >= 2 && rest.at[0] == '"' && rest.end[-1] == '"')
		rest = (struct gale_text){ rest.at + 1, rest.end - 1 };
	return gale_seconds_parse(rest, &seconds) ? seconds : 0;
}

static void add(struct gale_control *control, enum gale_control_name name, struct gale_text rest)
{
	if (name < GALE_CC_TIMES) {
		u32 seconds = seconds_in(name, rest);

		if (!(control->present & BIT(name)) || seconds < control->seconds[name])
			control->seconds[name] = seconds;
	}
	control->present |= BIT(name);
}

void gale_control_read(struct gale_control *control, struct gale_text list)
{
	struct gale_text item;

	while (gale_list_next(&list, &item)) {
		struct gale_text rest = item;
		size_t length;

		while (rest.at < rest.end && gale_is(GALE_TOKEN_BYTES, *rest.at))
			rest.at++;
		length = rest.at - item.at;
		for (u32 name = 0; length && name < GALE_CC_COUNT; name++)
			if (!strncasecmp(names[name], item.at, length) && !names[name][length])
				add(control, name, rest);
	}
}
