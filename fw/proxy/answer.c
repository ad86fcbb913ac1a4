// SPDX-License-Identifier: GPL-2.0
#include "fw/http/status.h"
#include "fw/observe/counters.h"
#include "fw/proxy/answer.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/guard.h"
#include "fw/route/route.h"

#define HEAD_ROOM 320
#define HEAD_FIELDS 4
#define REASON_ROOM 128
#define DATE_LENGTH 29

struct date {
	time64_t of;
	char text[GALE_DATE_TEXT];
};

static DEFINE_PER_CPU(struct date, dates);

static bool set_body(struct gale_exchange *exchange, const char *type, const void *data, u32 length)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_pen pen gale_uninitialized;

	exchange->answer_type = type;
	loop->effort += length / SZ_4K;
	gale_pen_open(&pen, &loop->store);
	gale_pen_write(&pen, data, length);
	return gale_pen_close(&pen, &exchange->request);
}

static bool set_page(struct gale_exchange *exchange, const struct gale_page *page)
{
	return set_body(exchange, page->type, page->data, page->length);
}

static bool set_text(struct gale_exchange *exchange, const struct gale_template *text,
		     const struct gale_request *request)
{
	struct gale_store *store = &gale_exchange_loop(exchange)->store;
	struct gale_lines buffer = {};
	u8 *room = gale_lines_reserve(store, &buffer, gale_template_bound(text, request));
	bool set = room && set_body(exchange, GALE_TEXT_TYPE, room,
				    gale_template_write(text, request, room));

	gale_lines_free(store, &buffer);
	return set;
}

static bool add_location(struct gale_exchange *exchange, const struct gale_template *location,
			 const struct gale_request *request)
{
	static const char name[] = "Location: ";
	u8 *start, *at;

	if (gale_edits_replace(&exchange->site->response_rules, "Location"))
		return true;
	start = gale_lines_reserve(&gale_exchange_loop(exchange)->store, &exchange->added,
				   sizeof(name) + gale_template_bound(location, request) + 2);
	if (!start)
		return false;
	at = memcpy(start, name, strlen(name)) + strlen(name);
	at += gale_template_write(location, request, at);
	memcpy(at, "\r\n", 2);
	exchange->added.length += at + 2 - start;
	return true;
}

static bool has_no_body(u16 status)
{
	return status == 204 || status == 205 || status == 304;
}

bool gale_answer_prepare(struct gale_exchange *exchange, const struct gale_reply *reply,
			 const struct gale_request *request)
{
	const struct gale_page *page =
		reply->page ?: gale_site_error_page(exchange->site, reply->status);

	exchange->answer = reply->status;
	exchange->answer_type = NULL;
	exchange->done = true;
	if (reply->location)
		return add_location(exchange, reply->location, request);
	if (has_no_body(reply->status))
		return true;
	if (reply->text)
		return set_text(exchange, reply->text, request);
	return !page || set_page(exchange, page);
}

/* A rule that makes a location's files cacheable must not do so for a passing error. */
static bool keep_uncached(struct gale_exchange *exchange)
{
	return !gale_edits_replace(&exchange->site->response_rules, "Cache-Control") ||
	       gale_edits_add(exchange, GALE_NO_STORE, strlen(GALE_NO_STORE));
}

/* Without a page, the body is one line, which travels with the head. */
static bool prepare_error(struct gale_exchange *exchange, const char **line)
{
	const struct gale_reason_info *info = &gale_reasons[exchange->failure];
	const struct gale_page *page = gale_site_error_page(exchange->site, info->status);

	exchange->answer = info->status;
	gale_chain_clear(&gale_exchange_loop(exchange)->store, &exchange->request);
	if (!keep_uncached(exchange))
		return false;
	if (page)
		return set_page(exchange, page);
	exchange->answer_type = "text/plain";
	*line = info->text;
	return true;
}

static const char *date_now(void)
{
	struct date *date = this_cpu_ptr(&dates);
	time64_t now = ktime_get_real_seconds();

	if (date->of != now) {
		gale_date_format(date->text, now);
		date->of = now;
	}
	return date->text;
}

static __always_inline char *put_text(char *at, const char *text, size_t length)
{
	return memcpy(at, text, length) + length;
}

#define put_literal(at, text) put_text(at, "" text, sizeof(text) - 1)

/* Under a flood, most responses are Gale's own, and printf would cost more than all the rest. */
static char *put_number(char *at, u32 number)
{
	char *end = at + 1;

	for (u32 rest = number; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > at; number /= 10)
		*--digit = '0' + number % 10;
	return end;
}

void gale_answer_retry_after(struct gale_exchange *exchange, u64 nanoseconds)
{
	char line[32] gale_uninitialized, *at = put_literal(line, "Retry-After: ");

	at = put_number(at, DIV_ROUND_UP(nanoseconds, NSEC_PER_SEC));
	gale_edits_add(exchange, line, put_literal(at, "\r\n") - line);
}

/* Ends the field that runs from name to at. Returns the start of the next. */
static __always_inline char *end_field(struct gale_head *head, enum gale_field_id id,
				       const char *name, u16 name_length, char *at)
{
	u32 start = name - (const char *)head->data, value = start + name_length + 2;

	head->fields[head->field_count++] = (struct gale_field){
		.name = start,
		.value = { value, at - name - name_length - 2 },
		.name_length = name_length,
		.id = id,
	};
	head->present |= BIT(id);
	return put_literal(at, "\r\n");
}

static __always_inline char *put_field(struct gale_head *head, char *at, const char *name,
				       const char *value, size_t length)
{
	char *end = put_text(at, name, strlen(name));

	end = put_text(put_literal(end, ": "), value, length);
	return end_field(head, GALE_FIELD_OTHER, at, strlen(name), end);
}

/* Fills in the head as the parser would. Returns its end. */
static char *write_head(const struct gale_exchange *exchange, struct gale_head *head, char *text,
			u32 body_length)
{
	const char *phrase = gale_status_phrase(head->status), *type = exchange->answer_type;
	char *at = put_literal(put_number(put_literal(text, "HTTP/1.1 "), head->status), " ");

	head->phrase = (struct gale_span){ at - text, strlen(phrase) };
	at = put_literal(put_text(at, phrase, head->phrase.length), "\r\n");
	head->fields_start = at - text;
	at = put_field(head, at, "Date", date_now(), DATE_LENGTH);
	if (type)
		at = put_field(head, at, "Content-Type", type, strlen(type));
	if (head->status != 304)
		at = end_field(head, GALE_FIELD_CONTENT_LENGTH, at, strlen("Content-Length"),
			       put_number(put_literal(at, "Content-Length: "), body_length));
	if (exchange->failure)
		at = put_field(head, at, "Cache-Control", "no-store", strlen("no-store"));
	head->fields_end = at - text;
	head->length = head->fields_end + 2;
	head->content_length = body_length;
	head->framing = body_length && !exchange->wants_head ? GALE_BODY_LENGTH : GALE_BODY_NONE;
	return put_literal(at, "\r\n");
}

bool gale_answer_begin(struct gale_exchange *exchange, const char *type, u32 length)
{
	struct gale_field fields[HEAD_FIELDS];
	char text[HEAD_ROOM];
	struct gale_head head = { .data = (const u8 *)text, .fields = fields, .status = 200 };
	struct gale_message message = { .events = GALE_EVENT_HEAD,
					.heads = &(struct gale_parcel){ .head = &head } };

	exchange->answer_type = type;
	exchange->adds_via = false;
	write_head(exchange, &head, text, length);
	if (!head.framing)
		message.events |= GALE_EVENT_END;
	return gale_exchange_respond(exchange, &message);
}

void gale_answer_send(struct gale_exchange *exchange)
{
	struct gale_store *store = &gale_exchange_loop(exchange)->store;
	struct gale_field fields[HEAD_FIELDS] gale_uninitialized;
	char text[HEAD_ROOM + REASON_ROOM] gale_uninitialized, *end;
	struct gale_head head = { .data = (const u8 *)text, .fields = fields };
	struct gale_parcel parcel = { .head = &head };
	struct gale_message message = { .events = GALE_EVENT_HEAD | GALE_EVENT_END,
					.heads = &parcel };
	const char *line = NULL;
	u32 length;

	if (exchange->failure && (gale_guard_silences(exchange) || !prepare_error(exchange, &line)))
		return;
	length = line ? strnlen(line, REASON_ROOM - 1) + 1 : exchange->request.bytes;
	head.status = exchange->answer;
	end = write_head(exchange, &head, text, length);
	if (head.framing && line) {
		put_literal(put_text(end, line, length - 1), "\n");
		parcel.body_length = length;
	} else if (head.framing) {
		gale_chain_move(store, &message.data, &exchange->request);
	}
	exchange->adds_via = false;
	gale_exchange_respond(exchange, &message);
	gale_chain_clear(store, &message.data);
}
