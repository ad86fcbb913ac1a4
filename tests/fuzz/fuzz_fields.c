// SPDX-License-Identifier: GPL-2.0
/*
 * A request's header block becomes one HTTP/1.1 head with just its fields, or is refused. And a
 * response's head, once encoded, decodes to fields that HTTP/2 allows.
 */
#include <assert.h>
#include <string.h>

#include "fw/http/list_request.h"
#include "fw/http/list_response.h"
#include "tests/unit/decoding.h"

#define FIELDS 8192

static struct gale_field fields[FIELDS];
static struct gale_parser parser;

static int parse(enum gale_head_kind kind, const u8 *text, u32 length)
{
	gale_parser_init(&parser, kind, fields, FIELDS, U32_MAX);
	return gale_parse_scalar(&parser, text, length);
}

static int decode(const u8 *block, u32 length, struct gale_list *list)
{
	static u8 ring[GALE_HPACK_TABLE];
	struct gale_hpack table;

	gale_hpack_init(&table, ring);
	return decode_block(&table, block, length, list);
}

static bool is_same(struct gale_text one, struct gale_text other)
{
	return gale_text_length(one) == gale_text_length(other) &&
	       !memcmp(one.at, other.at, gale_text_length(one));
}

/* Gale's own lines begin with a capital, and the client's cannot. */
static void check_fields(const struct gale_head *head, const struct gale_list *list)
{
	const struct gale_field *field = head->fields, *end = field + head->field_count;
	const struct gale_record *record;

	field += field < end && head->data[field->name] == 'H';
	gale_for_each_record(record, list) {
		struct gale_text name = gale_record_name(record);

		if (field < end &&
		    is_same(name, gale_text_of(head, (struct gale_span){ field->name,
									 field->name_length })))
			assert(is_same(gale_record_value(record),
				       gale_text_of(head, field++->value)));
		else
			assert(gale_text_is(name, "cookie") || gale_text_is(name, "host") ||
			       gale_text_is(name, "content-length") ||
			       gale_text_is(name, "sec-websocket-key"));
	}
	for (; field < end; field++)
		assert(head->data[field->name] >= 'A' && head->data[field->name] <= 'Z');
}

static void check_request(const struct gale_list *list, bool ended)
{
	u8 *text = malloc(list->length + GALE_LIST_GROWTH), nonce[16] = {};
	struct gale_list_request request;
	u32 length;
	int result;

	if (gale_list_read_request(&request, list) == GALE_OK) {
		length = gale_list_write_request(text, &request, ended, nonce);
		result = parse(GALE_KIND_REQUEST, text, length);
		assert(result != GALE_PARSE_MORE);
		if (result == GALE_OK) {
			assert(parser.head.length == length);
			assert(is_same(request.path,
				       gale_text_of(&parser.head, parser.head.target)));
			check_fields(&parser.head, &request.fields);
		}
	} else if (gale_list_check_trailer(list) == GALE_OK) {
		length = gale_list_write_trailer(text, list);
		if (parse(GALE_KIND_REQUEST_TRAILER, text, length) == GALE_OK) {
			assert(parser.head.length == length);
			check_fields(&parser.head, list);
		}
	}
	free(text);
}

/* But for a length that is written anew, the names are those of the head, in their order. */
static void check_names(const struct gale_head *head, const struct gale_list *list)
{
	const struct gale_field *field = head->fields;
	const struct gale_record *record;

	gale_for_each_record(record, list) {
		if (gale_text_is(gale_record_name(record), "content-length"))
			continue;
		for (; field->name_length != record->name_length ||
		       strncasecmp(head->data + field->name, record->bytes, record->name_length);
		     field++)
			assert(field + 1 < head->fields + head->field_count);
	}
}

static void check_response(const struct gale_head *head)
{
	u8 *block = malloc(gale_encoded_room(head));
	struct gale_list list, regular;

	assert(decode(block, gale_encode_head(block, head, head->status) - block, &list) ==
	       GALE_OK);
	regular.records = (u8 *)gale_record_value((void *)list.records).end;
	regular.length = list.length - (regular.records - list.records);
	assert(gale_list_check_trailer(&regular) == GALE_OK);
	check_names(head, &regular);
	free(list.records);
	free(block);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
	gale_hpack_setup();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct gale_list list;

	if (decode(data, size, &list) == GALE_OK)
		check_request(&list, size % 2);
	free(list.records);
	if (parse(GALE_KIND_RESPONSE, data, size) == GALE_OK)
		check_response(&parser.head);
	return 0;
}
