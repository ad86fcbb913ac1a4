// SPDX-License-Identifier: GPL-2.0
#include "fw/http/writer.h"

static bool is_white(u8 byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Each fold, with the white space behind it, becomes one space. */
static void write_tidied(struct gale_pen *pen, const struct gale_head *head,
			 const struct gale_field *field)
{
	const u8 *at = head->data + field->value.offset, *end = at + field->value.length;

	gale_pen_write(pen, head->data + field->name, field->name_length);
	gale_pen_literal(pen, ":");
	while (at < end) {
		const u8 *start = at;

		while (at < end && *at != '\r' && *at != '\n')
			at++;
		gale_pen_literal(pen, " ");
		gale_pen_write(pen, start, at - start);
		while (at < end && is_white(*at))
			at++;
	}
	gale_pen_literal(pen, "\r\n");
}

static __always_inline void write_fields_but(struct gale_pen *pen, const struct gale_head *head,
					     struct page *page, u32 from, u32 drop, bool tidies)
{
	const struct gale_field *field, *end = head->fields + head->field_count;

	for (field = head->fields; field < end; field++) {
		bool dropped = drop >> field->id & 1;

		if (likely(!dropped && !(tidies && field->sloppy)))
			continue;
		gale_pen_quote(pen, page, head->data + from, field->name - from);
		if (!dropped)
			write_tidied(pen, head, field);
		from = field + 1 < end ? field[1].name : head->fields_end;
	}
	gale_pen_quote(pen, page, head->data + from, head->fields_end - from);
}

static noinline void write_sloppy_fields(struct gale_pen *pen, const struct gale_head *head,
					 struct page *page, u32 from, u32 drop)
{
	write_fields_but(pen, head, page, from, drop, true);
}

static noinline void write_tidy_fields(struct gale_pen *pen, const struct gale_head *head,
				       struct page *page, u32 from, u32 drop)
{
	write_fields_but(pen, head, page, from, drop, false);
}

/* Quotes the head from an offset to its last field, in as few pieces as the edits allow. */
static __always_inline void write_fields(struct gale_pen *pen, const struct gale_head *head,
					 struct page *page, u32 from, u32 drop)
{
	if (unlikely(head->flags & GALE_HEAD_SLOPPY))
		write_sloppy_fields(pen, head, page, from, drop);
	else if (head->present & drop)
		write_tidy_fields(pen, head, page, from, drop);
	else
		gale_pen_quote(pen, page, head->data + from, head->fields_end - from);
}

static void write_target(struct gale_pen *pen, const struct gale_head *head, struct page *page)
{
	const u8 *target = head->data + head->target.offset;

	if (!head->target.length && head->method == GALE_METHOD_OPTIONS)
		gale_pen_literal(pen, "*");
	else if (head->flags & GALE_HEAD_ABSOLUTE && (!head->target.length || *target != '/'))
		gale_pen_literal(pen, "/");
	gale_pen_quote(pen, page, target, head->target.length);
}

static noinline void write_request_line(struct gale_pen *pen, const struct gale_head *head,
					struct page *page, const struct gale_request_edits *edits)
{
	gale_write_span(pen, head, head->method_name);
	gale_pen_literal(pen, " ");
	if (edits->target)
		gale_pen_write(pen, edits->target, edits->target_length);
	else
		write_target(pen, head, page);
	gale_pen_literal(pen, " HTTP/1.1\r\n");
	if (head->flags & GALE_HEAD_ABSOLUTE && !(edits->drop & BIT(GALE_FIELD_HOST))) {
		gale_pen_literal(pen, "Host: ");
		gale_write_span(pen, head, head->host);
		gale_pen_literal(pen, "\r\n");
	}
}

void gale_write_request(struct gale_pen *pen, const struct gale_head *head, struct page *page,
			const struct gale_request_edits *edits)
{
	u32 from = head->method_name.offset, drop = edits->drop | GALE_HOP_BY_HOP;

	if (!(head->flags & GALE_HEAD_UPGRADE))
		drop |= BIT(GALE_FIELD_UPGRADE);
	if (unlikely(head->flags & (GALE_HEAD_ABSOLUTE | GALE_HEAD_HTTP_1_0 | GALE_HEAD_SLOPPY) ||
		     edits->target)) {
		if (head->flags & GALE_HEAD_ABSOLUTE)
			drop |= BIT(GALE_FIELD_HOST);
		if (head->flags & GALE_HEAD_HTTP_1_0)
			drop |= BIT(GALE_FIELD_EXPECT);
		write_request_line(pen, head, page, edits);
		from = head->fields_start;
	}
	write_fields(pen, head, page, from, drop);
	if (head->framing == GALE_BODY_CHUNKED)
		gale_pen_literal(pen, "Transfer-Encoding: chunked\r\n");
	if (head->flags & GALE_HEAD_UPGRADE)
		gale_pen_literal(pen, "Connection: upgrade\r\n");
	else if (head->flags & GALE_HEAD_TE_TRAILERS && !(head->flags & GALE_HEAD_HTTP_1_0))
		gale_pen_literal(pen, "TE: trailers\r\nConnection: TE\r\n");
}

void gale_write_response(struct gale_pen *pen, const struct gale_head *head, struct page *page,
			 bool chunked)
{
	bool lengthless = gale_response_is_lengthless(head);
	bool doubled = head->repeated & BIT(GALE_FIELD_CONTENT_LENGTH);
	u32 drop = GALE_HOP_BY_HOP, from = 0;

	if (head->status != 101 && head->status != 426)
		drop |= BIT(GALE_FIELD_UPGRADE);
	if (lengthless || doubled)
		drop |= BIT(GALE_FIELD_CONTENT_LENGTH);
	if (unlikely(head->flags & (GALE_HEAD_HTTP_1_0 | GALE_HEAD_SLOPPY))) {
		gale_pen_print(pen, "HTTP/1.1 %03u ", head->status);
		gale_write_span(pen, head, head->phrase);
		gale_pen_literal(pen, "\r\n");
		from = head->fields_start;
	}
	write_fields(pen, head, page, from, drop);
	if (unlikely(doubled && !lengthless))
		gale_pen_print(pen, "Content-Length: %llu\r\n", head->content_length);
	if (chunked)
		gale_pen_literal(pen, "Transfer-Encoding: chunked\r\n");
	if (unlikely(head->present & ~drop & BIT(GALE_FIELD_UPGRADE)))
		gale_pen_literal(pen, "Connection: upgrade\r\n");
}

void gale_via_init(struct gale_via *via, const char *name)
{
	static const char *const versions[] = { "1.1", "1.0", "2.0" };
	int index;

	for (index = 0; index < ARRAY_SIZE(versions); index++)
		via->length = snprintf(via->lines[index], sizeof(via->lines[index]),
				       "Via: %s %.64s\r\n", versions[index], name);
}

noinline void gale_write_chunk(struct gale_pen *pen, struct gale_chain *data)
{
	u8 line[16] = "00000000\r\n", *start = line + 8;

	for (u32 size = data->bytes; size; size /= 16)
		*--start = "0123456789abcdef"[size % 16];
	gale_pen_write(pen, start, line + 10 - start);
	gale_pen_move(pen, data);
	gale_pen_literal(pen, "\r\n");
}

/* Some recipients merge a trailer into the head, so it loses every field that Gale acts on. */
noinline void gale_write_last_chunk(struct gale_pen *pen, const struct gale_head *trailer)
{
	gale_pen_literal(pen, "0\r\n");
	if (trailer)
		write_fields(pen, trailer, NULL, trailer->fields_start,
			     ~(u32)BIT(GALE_FIELD_OTHER));
	gale_pen_literal(pen, "\r\n");
}
