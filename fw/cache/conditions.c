// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/cache/conditions.h"
#include "fw/cache/control.h"
#include "fw/cache/date.h"

static struct gale_text value_of(const struct gale_head *request, const char *name)
{
	const struct gale_field *field = gale_head_find(request, name, strlen(name));

	return field ? gale_text_of(request, field->value) : (struct gale_text){};
}

static bool same(struct gale_text a, struct gale_text b)
{
	return a.at && b.at && gale_text_length(a) == gale_text_length(b) &&
	       !memcmp(a.at, b.at, gale_text_length(a));
}

static bool is_weak(struct gale_text tag)
{
	return gale_text_length(tag) >= 2 && !memcmp(tag.at, "W/", 2);
}

static struct gale_text opaque(struct gale_text tag)
{
	return is_weak(tag) ? (struct gale_text){ tag.at + 2, tag.end } : tag;
}

static bool lists_tag(const struct gale_head *request, struct gale_text etag)
{
	const struct gale_field *field;

	gale_for_each_field(field, request) {
		struct gale_text list = gale_text_of(request, field->value), tag;

		if (!gale_text_is(gale_name_of(request, field), "if-none-match"))
			continue;
		while (gale_list_next(&list, &tag))
			if (gale_text_is(tag, "*") || same(opaque(tag), opaque(etag)))
				return true;
	}
	return false;
}

static bool is_unmodified(const struct gale_head *request, struct gale_text stored)
{
	struct gale_text modified;
	s64 since, time;

	if (value_of(request, "if-none-match").at)
		return lists_tag(request, gale_stored_find(stored, "etag"));
	if (!gale_date_parse(value_of(request, "if-modified-since"), &since))
		return false;
	modified = gale_stored_find(stored, "last-modified");
	return gale_date_parse(modified.at ? modified : gale_stored_find(stored, "date"), &time) &&
	       time <= since;
}

/* Only a strong validator will do, and a date is one if the response is a second younger. */
static bool range_holds(const struct gale_head *request, struct gale_text stored)
{
	struct gale_text validator = value_of(request, "if-range");
	s64 asked, modified, date;

	if (!validator.at)
		return true;
	if (!gale_date_parse(validator, &asked))
		return !is_weak(validator) && same(validator, gale_stored_find(stored, "etag"));
	return gale_date_parse(gale_stored_find(stored, "last-modified"), &modified) &&
	       gale_date_parse(gale_stored_find(stored, "date"), &date) && asked == modified &&
	       modified < date;
}

/* Several ranges, or a malformed one, leave the cut as it is. */
static void cut_range(struct gale_cut *cut, struct gale_text range)
{
	u64 length = cut->end, first, last = GALE_MAX_NUMBER;
	struct gale_text from;

	if (!gale_text_starts(range, "bytes="))
		return;
	range.at += strlen("bytes=");
	gale_text_next(&range, '-', &from);
	if (!range.at)
		return;
	if (from.at == from.end) {
		if (!gale_text_number(range, &first))
			return;
		first = length - min(first, length);
	} else if (!gale_text_number(from, &first) ||
		   (range.at != range.end && !gale_text_number(range, &last)) || last < first) {
		return;
	}
	*cut = first < length ? (struct gale_cut){ 206, first, min(last + 1, length) } :
				(struct gale_cut){ .status = 416 };
}

struct gale_cut gale_conditions_apply(const struct gale_head *request, struct gale_text stored,
				      u16 status, u64 length)
{
	struct gale_text range = value_of(request, "range");
	struct gale_cut cut = { .end = length };

	if (status / 100 == 2 && is_unmodified(request, stored))
		return (struct gale_cut){ .status = 304 };
	if (range.at && status == 200 && request->method == GALE_METHOD_GET && length &&
	    length != GALE_LENGTH_UNKNOWN && range_holds(request, stored))
		cut_range(&cut, range);
	return cut;
}
