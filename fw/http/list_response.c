// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/list_response.h"
#include "fw/http/parser_names.h"

#define OF_THE_CONNECTION (GALE_HOP_BY_HOP | BIT(GALE_FIELD_UPGRADE))
#define TEXT(constant) \
	((struct gale_text){ (const u8 *)constant, (const u8 *)&constant[sizeof(constant) - 1] })

static u8 *put_field(u8 *to, struct gale_text name, struct gale_text value)
{
	u32 length = gale_text_length(value);

	to = gale_hpack_write_length(gale_hpack_write_name(to, name), length);
	return (u8 *)memcpy(to, value.at, length) + length;
}

/* Each fold, with the white space behind it, becomes one space. to may be NULL, to measure. */
static u32 unfold(u8 *to, struct gale_text value)
{
	u32 length = 0;

	while (value.at < value.end) {
		bool folds = *value.at == '\r' || *value.at == '\n';

		if (to)
			to[length] = folds ? ' ' : *value.at;
		length++;
		value.at = folds ? gale_text_trim(value).at : value.at + 1;
	}
	return length;
}

static noinline u8 *put_sloppy(u8 *to, struct gale_text name, struct gale_text value)
{
	to = gale_hpack_write_length(gale_hpack_write_name(to, name), unfold(NULL, value));
	return to + unfold(to, value);
}

static u8 *put_fields(u8 *to, const struct gale_head *head, u32 drop)
{
	const struct gale_field *field;

	gale_for_each_field(field, head) {
		struct gale_text value = gale_text_of(head, field->value);
		struct gale_text name =
			gale_text_of(head, (struct gale_span){ field->name, field->name_length });

		if (drop & BIT(field->id) ||
		    (unlikely(head->status == 101) && gale_text_is(name, "sec-websocket-accept")))
			continue;
		to = unlikely(field->sloppy) ? put_sloppy(to, name, value) :
					       put_field(to, name, value);
	}
	return to;
}

static noinline u8 *put_length(u8 *to, u64 length)
{
	u8 digits[24];
	int count = snprintf((char *)digits, sizeof(digits), "%llu", length);

	return put_field(to, TEXT("content-length"), (struct gale_text){ digits, digits + count });
}

u8 *gale_encode_head(u8 *to, const struct gale_head *head, u32 status)
{
	bool lengthless = gale_response_is_lengthless(head);
	bool doubled = head->repeated & BIT(GALE_FIELD_CONTENT_LENGTH);

	to = put_fields(gale_hpack_write_status(to, status), head,
			OF_THE_CONNECTION |
				(lengthless || doubled ? BIT(GALE_FIELD_CONTENT_LENGTH) : 0));
	return unlikely(doubled && !lengthless) ? put_length(to, head->content_length) : to;
}

u8 *gale_encode_trailer(u8 *to, const struct gale_head *trailer)
{
	return put_fields(to, trailer, ~(u32)BIT(GALE_FIELD_OTHER));
}

u8 *gale_encode_lines(u8 *to, const u8 *lines, u32 length)
{
	struct gale_text rest = { lines, lines + length }, line, name;

	while (gale_text_next(&rest, '\n', &line)) {
		gale_text_next(&line, ':', &name);
		if (line.at &&
		    !(OF_THE_CONNECTION & BIT(gale_field_named(name.at, gale_text_length(name)))))
			to = put_field(to, name, gale_text_trim(line));
	}
	return to;
}

void gale_encoded_via_init(struct gale_encoded_via *encoded, const struct gale_via *via)
{
	for (u32 version = 0; version < ARRAY_SIZE(encoded->fields); version++) {
		u8 *field = encoded->fields[version];

		encoded->length =
			gale_encode_lines(field, (const u8 *)via->lines[version], via->length) -
			field;
	}
}
