// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/head_syntax.h"
#include "lib/casecmp.h"

const struct gale_field *gale_head_find(const struct gale_head *head, const char *lower_name,
					u32 name_length)
{
	const struct gale_field *field;

	gale_for_each_field(field, head)
		if (field->name_length == name_length &&
		    gale_case_equal_scalar(head->data + field->name, lower_name, name_length))
			return field;
	return NULL;
}

/* Take items off a list until one is name=value. */
static bool next_pair(struct gale_text *list, u8 separator, struct gale_text *name,
		      struct gale_text *value)
{
	while (gale_text_next(list, separator, value)) {
		gale_text_next(value, '=', name);
		if (value->at) {
			*value = gale_text_trim(*value);
			return true;
		}
	}
	return false;
}

bool gale_head_cookie(const struct gale_head *head, const char *name, struct gale_span *value)
{
	struct gale_text list, key, found;
	const struct gale_field *field;
	size_t length = strlen(name);

	gale_for_each_field(field, head) {
		if (field->id != GALE_FIELD_COOKIE)
			continue;
		list = gale_text_of(head, field->value);
		while (next_pair(&list, ';', &key, &found)) {
			if (gale_text_length(key) == length && !memcmp(key.at, name, length)) {
				*value = gale_span_of(head->data, found.at, found.end);
				return true;
			}
		}
	}
	return false;
}

u32 gale_head_keep_alive_timeout(const struct gale_head *head)
{
	struct gale_text list, key, value;
	const struct gale_field *field;
	u64 seconds;

	if (!(head->present & BIT(GALE_FIELD_KEEP_ALIVE)))
		return 0;
	gale_for_each_field(field, head) {
		if (field->id != GALE_FIELD_KEEP_ALIVE)
			continue;
		list = gale_text_of(head, field->value);
		while (next_pair(&list, ',', &key, &value))
			if (gale_text_is(key, "timeout") && gale_text_number(value, &seconds))
				return min_t(u64, seconds, U32_MAX);
	}
	return 0;
}
