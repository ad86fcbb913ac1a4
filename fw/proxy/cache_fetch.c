// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/memory.h"
#include "fw/http/parser_names.h"
#include "fw/proxy/cache_fetch.h"
#include "fw/proxy/sticky.h"

#define ADDED_FIELDS 3

/* A copy of a request's head, which can take more fields. */
struct revised {
	struct gale_head head;
	struct gale_field fields[];
};

static void add_field(struct gale_head *head, const char *name, struct gale_text value)
{
	u32 name_length = strlen(name), length = gale_text_length(value);
	u8 *line = (u8 *)head->data + head->fields_end;

	if (!value.at)
		return;
	head->fields[head->field_count++] = (struct gale_field){
		.name = head->fields_end,
		.name_length = name_length,
		.value = { head->fields_end + name_length + 2, length },
	};
	head->fields_end += sprintf(line, "%s: %.*s\r\n", name, length, value.at);
	head->length = head->fields_end;
}

static void revise(struct revised *revised, const struct gale_head *request,
		   const struct gale_object *stale)
{
	static const u8 capability[] = GALE_SURROGATE_NAME "=\"Surrogate/1.0\"";
	struct gale_head *head = &revised->head;
	struct gale_field *field;

	*head = *request;
	head->fields =
		memcpy(revised->fields, request->fields, request->field_count * sizeof(*field));
	head->data = memcpy(revised->fields + request->field_count + ADDED_FIELDS, request->data,
			    request->fields_end);
	head->present |= BIT(GALE_FIELD_HOP);
	gale_for_each_field(field, head)
		if (gale_field_narrows(gale_name_of(head, field)))
			field->id = GALE_FIELD_HOP;
	add_field(head, "Surrogate-Capability",
		  (struct gale_text){ capability, capability + sizeof(capability) - 1 });
	if (!stale)
		return;
	add_field(head, "If-None-Match", gale_stored_find(gale_object_lines(stale), "etag"));
	add_field(head, "If-Modified-Since",
		  gale_stored_find(gale_object_lines(stale), "last-modified"));
}

static bool write_request(struct gale_fetch *fetch, const struct gale_query *query)
{
	struct gale_store *store = &gale_exchange_loop(fetch->exchange)->store;
	const struct gale_head *head = fetch->request->head;
	size_t size = sizeof(struct revised) +
		      (head->field_count + ADDED_FIELDS) * sizeof(*head->fields) + head->length +
		      GALE_STORED_SLACK +
		      (fetch->stale ? gale_text_length(gale_object_lines(fetch->stale)) : 0);
	struct revised *revised = gale_store_alloc(store, size, GALE_FAULT_CACHE);
	bool written;

	if (!revised)
		return false;
	revise(revised, head, fetch->stale);
	written = gale_forward_open(fetch->exchange, &(struct gale_parcel){ &revised->head },
				    query->request, query->route);
	gale_store_free(store, revised, size);
	return written;
}

bool gale_fetch_open(struct gale_fetch *fetch, struct gale_exchange *exchange,
		     const struct gale_query *query, struct gale_object *stale)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);

	*fetch = (struct gale_fetch){ .wishes = query->wishes, .key = query->key };
	fetch->exchange = gale_exchange_open(exchange->client, exchange->generation, NULL);
	if (!fetch->exchange)
		return false;
	fetch->exchange->site = exchange->site;
	fetch->exchange->choice = exchange->choice;
	gale_sticky_pass_on(fetch->exchange, exchange);
	fetch->asked_at = loop->now;
	fetch->stale = gale_object_get(stale);
	fetch->request = gale_parcel_pack(loop, query->parcel);
	if (!fetch->request || !write_request(fetch, query)) {
		gale_fetch_close(fetch);
		return false;
	}
	fetch->key.url = gale_url_of(fetch->request->head);
	return true;
}

void gale_fetch_close(struct gale_fetch *fetch)
{
	if (fetch->request)
		gale_parcel_free(gale_exchange_loop(fetch->exchange), fetch->request);
	gale_object_put(fetch->stale);
	gale_exchange_close(fetch->exchange);
}

static bool differs_by_client(const struct gale_template *value)
{
	for (; value; value = value->next)
		if (value->variable == GALE_VARIABLE_REMOTE_ADDR ||
		    value->variable == GALE_VARIABLE_REQUEST_ID)
			return true;
	return false;
}

/* For such a field, the client's request does not show what the server saw. */
static bool is_written_by_gale(const struct gale_exchange *exchange, struct gale_text name)
{
	const struct gale_header_rules *rules = &exchange->site->request_rules;
	const char *client_header = exchange->generation->config->client_ip_header;
	u32 length = gale_text_length(name);
	enum gale_field_id id = gale_rare_field_named(name.at, length);

	for (u32 i = 0; i < rules->count; i++)
		if (rules->rules[i]->name_length == length &&
		    gale_field_names_alike(rules->rules[i]->name, name.at, length) &&
		    differs_by_client(rules->rules[i]->value))
			return true;
	return id == GALE_FIELD_X_FORWARDED_FOR || id == GALE_FIELD_FORWARDING ||
	       (client_header && strlen(client_header) == length &&
		!memcmp(client_header, name.at, length));
}

static bool select_for(struct gale_fetch *fetch, const struct gale_head *response,
		       struct gale_text *selector)
{
	u8 *room = gale_cache_scratch()->selector;
	int length = gale_selector_write(room, response, fetch->request->head);
	struct gale_text rest = { room, room + max(length, 0) }, name;

	*selector = rest;
	while (gale_selector_next_name(&rest, &name))
		if (is_written_by_gale(fetch->exchange, name))
			return false;
	return length >= 0;
}

/* whole is the response with all of its fields, of which a 304 brings only some. */
static bool judge(struct gale_fetch *fetch, const struct gale_head *whole,
		  const struct gale_head *arrived, struct gale_object_parts *parts)
{
	struct gale_arrival arrival = {
		.asked_at = fetch->asked_at,
		.now = gale_exchange_loop(fetch->exchange)->now,
		.date = ktime_get_real_seconds(),
		.ttl = DIV_ROUND_UP(fetch->exchange->site->cache.ttl, MSEC_PER_SEC),
		.wishes = &fetch->wishes,
		.head = arrived,
	};

	return gale_policy_admits(whole, &arrival, &parts->terms) &&
	       select_for(fetch, whole, &parts->selector);
}

struct gale_object *gale_fetch_admit(struct gale_fetch *fetch, const struct gale_head *response,
				     u64 longest)
{
	struct gale_object_parts parts = { .key = &fetch->key, .status = response->status };
	u8 *room = gale_cache_scratch()->head;
	struct gale_object *object;
	int length;

	if (response->framing == GALE_BODY_LENGTH)
		parts.length = response->content_length;
	if (parts.length > longest || !judge(fetch, response, response, &parts))
		return NULL;
	if (response->framing >= GALE_BODY_CHUNKED)
		parts.length = GALE_LENGTH_UNKNOWN;
	length = gale_stored_write(room, response, ktime_get_real_seconds());
	parts.body = length < 0 ? NULL : gale_body_new();
	if (!parts.body)
		return NULL;
	parts.lines = (struct gale_text){ room, room + length };
	object = gale_object_new(&parts);
	gale_body_put(parts.body);
	return object;
}

/* The loop's own parser and fields still hold the 304. */
static bool judge_renewed(struct gale_fetch *fetch, u8 *lines, u32 length,
			  const struct gale_head *response, struct gale_object_parts *parts)
{
	struct gale_store *store = &gale_exchange_loop(fetch->exchange)->store;
	struct gale_field *fields;
	struct gale_parser parser;
	bool is_storable;
	u32 count = 0;

	for (u32 at = 0; at < length; at++)
		count += lines[at] == '\n';
	fields = gale_store_alloc(store, count * sizeof(*fields), GALE_FAULT_CACHE);
	if (!fields)
		return false;
	length += gale_stored_end(lines + length, parts->status, 0);
	gale_parser_init(&parser, GALE_KIND_RESPONSE, fields, count, length);
	is_storable = gale_parse(&parser, lines, length) == GALE_OK &&
		      judge(fetch, &parser.head, response, parts);
	gale_store_free(store, fields, count * sizeof(*fields));
	return is_storable;
}

struct gale_object *gale_fetch_renew(struct gale_fetch *fetch, const struct gale_head *response,
				     bool *is_storable)
{
	struct gale_object_parts parts = gale_object_parts_of(fetch->stale, &fetch->key);
	u8 *room = gale_cache_scratch()->head;
	int length = gale_stored_update(room, parts.lines, response, ktime_get_real_seconds());

	*is_storable = length >= 0 && judge_renewed(fetch, room, length, response, &parts);
	if (length < 0)
		return NULL;
	parts.lines = (struct gale_text){ room, room + length };
	return gale_object_new(&parts);
}

bool gale_stale_covers(const struct gale_exchange *exchange, const struct gale_object *stale,
		       const struct gale_wishes *wishes, u16 status, enum gale_reason failure)
{
	const struct gale_cache_rules *rules = &exchange->site->cache;
	u16 shown = status ?: gale_reasons[failure].status;
	bool listed = false;

	if (!stale || !shown)
		return false;
	for (u32 i = 0; i < rules->stale_code_count; i++)
		listed |=
			shown >= rules->stale_codes[i].first && shown <= rules->stale_codes[i].last;
	return gale_policy_covers_error(&stale->terms, &wishes->control,
					gale_exchange_loop(exchange)->now, status, listed);
}
