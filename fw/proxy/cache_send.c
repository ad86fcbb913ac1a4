// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/memory.h"
#include "fw/net/budget.h"
#include "fw/proxy/cache_fill.h"
#include "fw/proxy/cache_send.h"
#include "fw/proxy/edits.h"

#define LINE(text) "Cache-Status: gale; " text "\r\n"
#define LABEL(constant, word, text) { LINE(text), sizeof(LINE(text)) - 1 },
#define WORD(constant, word, text) word,
#define LONGEST_AGE sizeof("Age: 2147483648\r\n")

static const struct label {
	char text[63];
	u8 length;
} labels[] = { GALE_CACHE_VERDICTS(LABEL) };
static const char *const words[] = { GALE_CACHE_VERDICTS(WORD) };

static u8 *write_age(u8 *at, u32 seconds)
{
	u8 *digit = at + strlen("Age: "), *end;

	memcpy(at, "Age: ", strlen("Age: "));
	for (u32 rest = seconds; rest >= 10; rest /= 10)
		digit++;
	end = digit + 1;
	do {
		*digit-- = '0' + seconds % 10;
		seconds /= 10;
	} while (seconds);
	memcpy(end, "\r\n", 2);
	return end + 2;
}

bool gale_cache_label(struct gale_exchange *exchange, enum gale_cache_verdict verdict, s64 age)
{
	const struct gale_header_rules *rules = &exchange->site->response_rules;
	u8 *at = gale_lines_reserve(&gale_exchange_loop(exchange)->store, &exchange->added,
				    LONGEST_AGE + sizeof(*labels));

	trace_gale_cache(exchange, words[verdict]);
	if (exchange->story.entry)
		exchange->story.entry->verdict = verdict;
	if (unlikely(!at))
		return false;
	if (age >= 0 && !(rules->replaced_lengths && gale_edits_replace(rules, "Age")))
		at = write_age(at, min_t(s64, age, GALE_LONGEST_SECONDS));
	if (!(rules->replaced_lengths && gale_edits_replace(rules, "Cache-Status"))) {
		memcpy(at, &labels[verdict], sizeof(*labels));
		at += labels[verdict].length;
	}
	exchange->added.length = at - exchange->added.text;
	return true;
}

/* Age says that the server did not answer this very request, so one that it did gets no 0. */
static s64 age_for(const struct gale_exchange *exchange, const struct gale_object *object)
{
	s64 age = max_t(s64, gale_exchange_loop(exchange)->now - object->terms.born, 0) / 1000;
	u8 verdict = exchange->cache.verdict;

	return !age && verdict >= GALE_VERDICT_STORED && verdict <= GALE_VERDICT_REVALIDATED ? -1 :
											       age;
}

static noinline bool parse_head(struct gale_exchange *exchange, const struct gale_object *object)
{
	struct gale_text text = gale_object_text(object, object->selector_end, object->head_end);
	struct gale_loop *loop = gale_exchange_loop(exchange);
	const struct gale_cut *cut = &exchange->cache.cut;

	if (cut->status) {
		u8 *room = gale_cache_scratch()->head;

		text.at = room;
		text.end = room +
			   gale_stored_cut(room, gale_object_lines(object), cut, object->length);
	}
	gale_parser_init(&loop->parser,
			 exchange->wants_head ? GALE_KIND_RESPONSE_TO_HEAD : GALE_KIND_RESPONSE,
			 loop->fields, GALE_MAX_FIELDS, U16_MAX);
	return !WARN_ON_ONCE(gale_parse(&loop->parser, text.at, gale_text_length(text)) != GALE_OK);
}

/* HTTP/1 quotes a stored head whole, so its fields are found only for a rule or another front. */
static bool load_head(struct gale_exchange *exchange, const struct gale_object *object)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_head *head = &loop->parser.head;

	if (exchange->cache.cut.status || exchange->front ||
	    exchange->site->response_rules.replaced_lengths ||
	    object->length == GALE_LENGTH_UNKNOWN)
		return parse_head(exchange, object);
	gale_parser_init(&loop->parser, GALE_KIND_RESPONSE, loop->fields, 0, 0);
	head->data = object->bytes + object->selector_end;
	head->length = object->head_end - object->selector_end;
	head->fields_end = head->length - 2;
	head->status = object->status;
	head->framing = exchange->wants_head ? GALE_BODY_NONE : GALE_BODY_LENGTH;
	head->content_length = object->length;
	return true;
}

static noinline bool copy_body(struct gale_store *store, struct gale_chain *to, const u8 *data,
			       u32 length)
{
	struct gale_pen pen gale_uninitialized;

	gale_pen_open(&pen, store);
	gale_pen_write(&pen, data, length);
	return gale_pen_close(&pen, to);
}

/* All of the response, but for a body that lies in pages. */
static bool respond(struct gale_exchange *exchange, const struct gale_object *object, u64 length)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_parcel parcel = { .head = &loop->parser.head };
	struct gale_message message = { .events = GALE_EVENT_HEAD | GALE_EVENT_END,
					.heads = &parcel };
	const struct gale_cut *cut = &exchange->cache.cut;
	bool sent;

	if (object->body && length)
		message.events = GALE_EVENT_HEAD;
	else if (likely(!cut->status && length < GALE_COPY_BELOW))
		parcel.body_length = length;
	else if (!copy_body(&loop->store, &message.data,
			    object->bytes + object->head_end + cut->first, length))
		return false;
	sent = gale_exchange_respond(exchange, &message);
	gale_chain_clear(&loop->store, &message.data);
	return sent;
}

void gale_cache_send_head(struct gale_exchange *exchange)
{
	struct gale_cache_use *use = &exchange->cache;
	const struct gale_object *object = use->object;
	u64 length = exchange->wants_head ? 0 : use->cut.end - use->cut.first;
	u32 added = exchange->added.length;
	bool sent = gale_cache_label(exchange, use->verdict, age_for(exchange, object)) &&
		    load_head(exchange, object) && respond(exchange, object, length);

	use->state = GALE_CACHE_UNUSED;
	if (sent && !exchange->response_ended) {
		use->state = GALE_CACHE_SENDING;
		use->body = gale_body_get(object->body);
	} else {
		exchange->done = true;
		if (unlikely(use->ticket))
			gale_ticket_free(exchange);
	}
	gale_cache_unpin(use->pin);
	if (unlikely(!sent)) {
		exchange->added.length = added;
		gale_exchange_give_up(exchange, GALE_NO_MEMORY);
	}
}

static bool send_part(struct gale_exchange *exchange, u32 length)
{
	struct gale_store *store = &gale_exchange_loop(exchange)->store;
	struct gale_message message = { .events = GALE_EVENT_DATA };
	struct gale_cut *cut = &exchange->cache.cut;
	bool sent = gale_body_share(exchange->cache.body, store, &message.data, cut->first, length);

	cut->first += length;
	if (cut->first == cut->end)
		message.events |= GALE_EVENT_END;
	sent = sent && gale_exchange_respond(exchange, &message);
	gale_chain_clear(store, &message.data);
	gale_count_add(GALE_COUNT_BYTES_SHARED, length);
	exchange->done = exchange->response_ended;
	return sent;
}

noinline void gale_cache_send_body(struct gale_exchange *exchange)
{
	struct gale_ticket *ticket = exchange->cache.ticket;
	struct gale_cut *cut = &exchange->cache.cut;
	struct gale_news news = { .length = cut->end };
	u32 window = gale_window();
	u64 ready;

	if (exchange->owed >= window)
		return;
	if (ticket && ticket->follower.fill) {
		gale_fill_read_news(&ticket->follower, cut->first, &news);
		if (news.is_over && !news.failure)
			cut->end = min(cut->end, news.length);
	}
	ready = clamp(news.length, cut->first, cut->end) - cut->first;
	if (ready || cut->first == cut->end) {
		if (!send_part(exchange, min_t(u64, ready, window - exchange->owed)))
			gale_exchange_give_up(exchange, GALE_NO_MEMORY);
	} else if (news.failure) {
		gale_exchange_fail(exchange, news.failure);
	}
}
