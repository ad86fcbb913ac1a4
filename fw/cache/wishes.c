// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/wishes.h"

#define LENGTH(name) BIT(sizeof(name) - 1)
#define LENGTHS                                                                              \
	(LENGTH("range") | LENGTH("pragma") | LENGTH("if-match") | LENGTH("cache-control") | \
	 LENGTH("if-modified-since") | LENGTH("if-unmodified-since"))

static u32 wish_of(struct gale_text name)
{
	if (gale_text_is(name, "if-none-match") || gale_text_is(name, "if-modified-since"))
		return GALE_WISH_CONDITIONAL;
	if (gale_text_is(name, "if-match") || gale_text_is(name, "if-unmodified-since"))
		return GALE_WISH_SERVER;
	return gale_text_is(name, "range") ? GALE_WISH_RANGE : 0;
}

bool gale_field_narrows(struct gale_text name)
{
	return wish_of(name) || gale_text_is(name, "if-range");
}

static noinline void read_field(struct gale_wishes *wishes, const struct gale_head *request,
				const struct gale_field *field)
{
	struct gale_text name = gale_name_of(request, field);
	struct gale_text value = gale_text_of(request, field->value);

	if (gale_text_is(name, "cache-control"))
		gale_control_read(&wishes->control, value);
	else if (gale_text_is(name, "pragma") && gale_text_is(value, "no-cache"))
		wishes->control.present |= BIT(GALE_CC_NO_CACHE);
	else
		wishes->flags |= wish_of(name);
	if (gale_control_has(&wishes->control, NO_STORE))
		wishes->flags |= GALE_WISH_SERVER;
}

void gale_wishes_read(struct gale_wishes *wishes, const struct gale_head *request)
{
	const struct gale_field *field;

	*wishes = (struct gale_wishes){};
	if (request->present & BIT(GALE_FIELD_COOKIE))
		wishes->flags |= GALE_WISH_COOKIE;
	if (request->present & BIT(GALE_FIELD_AUTHORIZATION))
		wishes->flags |= GALE_WISH_AUTHORIZED;
	gale_for_each_field(field, request)
		if (LENGTHS & BIT(field->name_length % 32) && field->id == GALE_FIELD_OTHER)
			read_field(wishes, request, field);
}
