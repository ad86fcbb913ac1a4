// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include <linux/time.h>

#include "fw/cache/date.h"

enum part {
	YEAR,
	DAY,
	HOUR,
	MINUTE,
	SECOND,
	MONTH,
	PARTS
};

/* Behind the day's name. A letter of DIGITS takes a digit of that part, and "bbb" a month. */
#define DIGITS "ydhis"
static const char *const forms[] = {
	", dd bbb yyyy hh:ii:ss GMT",
	", dd-bbb-yy hh:ii:ss GMT",
	" bbb dd hh:ii:ss yyyy",
	" bbb  d hh:ii:ss yyyy",
};

static u32 month_at(const u8 *at)
{
	static const char names[] = "janfebmaraprmayjunjulaugsepoctnovdec";

	for (u32 month = 0; month < 12; month++)
		if (gale_case_equal(at, names + 3 * month, 3))
			return month + 1;
	return 0;
}

static bool read_form(struct gale_text text, const char *form, u32 parts[PARTS])
{
	if (gale_text_length(text) != strlen(form))
		return false;
	memset(parts, 0, PARTS * sizeof(*parts));
	parts[MONTH] = month_at(text.at + (strchr(form, 'b') - form));
	for (const u8 *at = text.at; *form; form++, at++) {
		const char *digit = strchr(DIGITS, *form);

		if (digit && gale_is_digit(*at))
			parts[digit - DIGITS] = 10 * parts[digit - DIGITS] + *at - '0';
		else if (digit || (*form != 'b' && (*at | 0x20) != (*form | 0x20)))
			return false;
	}
	return parts[MONTH] && parts[DAY] && parts[DAY] <= 31 && parts[HOUR] < 24 &&
	       parts[MINUTE] < 60 && parts[SECOND] <= 60;
}

bool gale_date_parse(struct gale_text text, s64 *time)
{
	u32 parts[PARTS];

	while (text.at < text.end && *text.at >= 'A')
		text.at++;
	for (u32 i = 0; i < ARRAY_SIZE(forms); i++) {
		if (!read_form(text, forms[i], parts))
			continue;
		if (!strstr(forms[i], "yyyy"))
			parts[YEAR] += parts[YEAR] < 70 ? 2000 : 1900;
		*time = mktime64(parts[YEAR], parts[MONTH], parts[DAY], parts[HOUR], parts[MINUTE],
				 parts[SECOND]);
		return parts[YEAR];
	}
	return false;
}
