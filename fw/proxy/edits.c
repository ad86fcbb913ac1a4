// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/edits.h"

/* Only many variables, each filled with a huge target, come near it. */
#define MOST_LINES SZ_2M

void gale_lines_free(struct gale_store *store, struct gale_lines *lines)
{
	if (lines->size == GALE_CELL_SIZE)
		gale_cell_put(store, lines->text);
	else if (lines->size)
		gale_store_free(store, lines->text, lines->size);
	*lines = (struct gale_lines){};
}

u8 *gale_lines_reserve(struct gale_store *store, struct gale_lines *lines, size_t bound)
{
	struct gale_lines larger = { .length = lines->length };

	if (lines->text && lines->length + bound <= lines->size)
		return lines->text + lines->length;
	if (lines->length + bound > MOST_LINES)
		return NULL;
	larger.size = roundup_pow_of_two(max_t(size_t, lines->length + bound, GALE_CELL_SIZE));
	larger.text = larger.size == GALE_CELL_SIZE ?
			      gale_cell_get(store, GALE_FAULT_LINES) :
			      gale_store_alloc(store, larger.size, GALE_FAULT_LINES);
	if (!larger.text)
		return NULL;
	if (lines->text) {
		memcpy(larger.text, lines->text, lines->length);
		gale_lines_free(store, lines);
	}
	*lines = larger;
	return lines->text + lines->length;
}

bool gale_edits_add(struct gale_exchange *exchange, const void *text, u32 length)
{
	u8 *room =
		gale_lines_reserve(&gale_exchange_loop(exchange)->store, &exchange->added, length);

	if (!room)
		return false;
	memcpy(room, text, length);
	exchange->added.length += length;
	return true;
}

noinline void gale_edits_mark_replaced(const struct gale_header_rules *rules,
				       struct gale_head *head)
{
	struct gale_field *field;

	gale_for_each_field(field, head) {
		if (gale_header_rules_drop(rules, head->data + field->name, field->name_length)) {
			field->id = GALE_FIELD_HOP;
			head->present |= BIT(GALE_FIELD_HOP);
		}
	}
}

static bool add_lines(struct gale_store *store, struct gale_lines *lines,
		      const struct gale_header_rules *rules, const struct gale_request *request)
{
	u8 *room = gale_lines_reserve(store, lines, gale_header_rules_bound(rules, request));

	if (room)
		lines->length += gale_header_rules_write(rules, request, room);
	return room;
}

noinline void gale_edits_write(struct gale_pen *pen, const struct gale_header_rules *rules,
			       const struct gale_request *request)
{
	struct gale_lines lines = {};

	if (add_lines(pen->store, &lines, rules, request))
		gale_pen_write(pen, lines.text, lines.length);
	else
		pen->failed = true;
	gale_lines_free(pen->store, &lines);
}

noinline bool gale_edits_prepare_response(struct gale_exchange *exchange,
					  const struct gale_request *request)
{
	const struct gale_header_rules *rules = &exchange->site->response_rules;

	exchange->adds_via = !gale_edits_replace(rules, "Via");
	return add_lines(&gale_exchange_loop(exchange)->store, &exchange->added, rules, request);
}
