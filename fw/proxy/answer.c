// SPDX-License-Identifier: GPL-2.0
#include "fw/http/status.h"
#include "fw/observe/counters.h"
#include "fw/proxy/answer.h"
#include "fw/proxy/edits.h"
#include "fw/route/route.h"

#define HEAD_ROOM 320
#define HEAD_FIELDS 8
#define NO_STORE "Cache-Control: no-store\r\n"

struct date {
	time64_t of;
	char text[GALE_DATE_TEXT];
};

static DEFINE_PER_CPU(struct date, dates);

static bool set_body(struct gale_exchange *exchange, const char *type, const void *data, u32 length,
		     bool add_newline)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_pen pen gale_uninitialized;

	exchange->answer_type = type;
	loop->effort += length / SZ_4K;
	gale_pen_open(&pen, &loop->store);
	gale_pen_write(&pen, data, length);
	if (add_newline)
		gale_pen_literal(&pen, "\n");
	return gale_pen_close(&pen, &exchange->request);
}

static bool set_page(struct gale_exchange *exchange, const struct gale_page *page)
{
	return set_body(exchange, page->type, page->data, page->length, false);
}

static bool set_text(struct gale_exchange *exchange, const struct gale_template *text,
		     const struct gale_request *request)
{
	struct gale_store *store = &gale_exchange_loop(exchange)->store;
	struct gale_lines buffer = {};
	u8 *room = gale_lines_reserve(store, &buffer, gale_template_bound(text, request));
	bool set = room && set_body(exchange, GALE_TEXT_TYPE, room,
				    gale_template_write(text, request, room), false);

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
	u8 *room;

	if (!gale_edits_replace(&exchange->site->response_rules, "Cache-Control"))
		return true;
	room = gale_lines_reserve(&gale_exchange_loop(exchange)->store, &exchange->added,
				  strlen(NO_STORE));
	if (!room)
		return false;
	memcpy(room, NO_STORE, strlen(NO_STORE));
	exchange->added.length += strlen(NO_STORE);
	return true;
}

static bool prepare_error(struct gale_exchange *exchange)
{
	const struct gale_reason_info *info = &gale_reasons[exchange->failure];
	const struct gale_page *page = gale_site_error_page(exchange->site, info->status);

	exchange->answer = info->status;
	gale_chain_clear(&gale_exchange_loop(exchange)->store, &exchange->request);
	if (!keep_uncached(exchange))
		return false;
	return page ? set_page(exchange, page) :
		      set_body(exchange, "text/plain", info->text, strlen(info->text), true);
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

static u32 write_head(const struct gale_exchange *exchange, char *text)
{
	u16 status = exchange->answer;
	u32 length = scnprintf(text, HEAD_ROOM, "HTTP/1.1 %u %s\r\nDate: %s\r\n", status,
			       gale_status_phrase(status), date_now());

	if (exchange->answer_type)
		length += scnprintf(text + length, HEAD_ROOM - length, "Content-Type: %s\r\n",
				    exchange->answer_type);
	if (status != 304)
		length += scnprintf(text + length, HEAD_ROOM - length, "Content-Length: %u\r\n",
				    exchange->request.bytes);
	return length + scnprintf(text + length, HEAD_ROOM - length, "%s\r\n",
				  exchange->failure ? NO_STORE : "");
}

void gale_answer_send(struct gale_exchange *exchange)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_parcel parcel = { .head = &loop->parser.head };
	struct gale_message message = { .events = GALE_EVENT_HEAD | GALE_EVENT_END,
					.heads = &parcel };
	char text[HEAD_ROOM] gale_uninitialized;

	if (exchange->failure && !prepare_error(exchange))
		return;
	gale_parser_init(&loop->parser, GALE_KIND_RESPONSE, loop->fields, HEAD_FIELDS, HEAD_ROOM);
	if (WARN_ON_ONCE(gale_parse(&loop->parser, text, write_head(exchange, text)) != GALE_OK)) {
		gale_count_failure(GALE_INTERNAL);
		return;
	}
	if (!exchange->wants_head)
		gale_chain_move(&loop->store, &message.data, &exchange->request);
	exchange->adds_via = false;
	gale_exchange_respond(exchange, &message);
	gale_chain_clear(&loop->store, &message.data);
}
