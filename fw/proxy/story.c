// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "fw/proxy/exchange.h"
#include "fw/proxy/forwarded.h"
#include "tls/tls.h"

struct id {
	u64 halves[GALE_REQUEST_ID_BYTES / sizeof(u64)];
};

static DEFINE_PER_CPU(struct id, last_ids);

static struct id random_id(void)
{
	return (struct id){ { get_random_u64(), get_random_u64() } };
}

/* An id that stands only in the log need not be hard to guess, and counting is far cheaper. */
static void count_id(u8 id[GALE_REQUEST_ID_BYTES])
{
	struct id *last = this_cpu_ptr(&last_ids);

	if (unlikely(!last->halves[0]))
		*last = random_id();
	last->halves[0]++;
	memcpy(id, last, sizeof(*last));
}

void gale_story_identify(struct gale_story *story, u8 id[GALE_REQUEST_ID_BYTES])
{
	struct id random = random_id();

	memcpy(id, &random, sizeof(random));
	if (story->entry)
		memcpy(story->entry->id, &random, sizeof(random));
}

/* Until the entry is closed, its size is the length of its texts. */
static void add_text(struct gale_log_entry *entry, enum gale_entry_text which, const void *text,
		     u32 length)
{
	if (length)
		memcpy(entry->texts + entry->size, text, length);
	entry->lengths[which] = length;
	entry->size += length;
}

static u32 kept_length(const struct gale_glimpse *glimpse, enum gale_entry_text which)
{
	return min_t(size_t, gale_text_length(glimpse->texts[which]), gale_longest_text(which));
}

/* It has room for any vhost's name, which is known only later. */
static struct gale_log_entry *open_entry(struct gale_story *story, struct gale_client *client,
					 const struct gale_glimpse *glimpse)
{
	struct gale_store *store = &gale_client_loop(client)->store;
	u32 size = sizeof(*story->entry) + gale_longest_text(GALE_TEXT_VHOST);
	struct gale_log_entry *entry;

	for (u32 which = 0; which < GALE_TEXT_VHOST; which++)
		size += kept_length(glimpse, which);
	story->entry_size = max_t(u32, ALIGN(size, 8), GALE_CELL_SIZE);
	story->entry = entry = size <= GALE_CELL_SIZE ?
				       gale_cell_get(store, GALE_FAULT_LINES) :
				       gale_store_alloc(store, story->entry_size, GALE_FAULT_LINES);
	if (!entry)
		return NULL;
	memset(entry, 0, sizeof(*entry));
	entry->head_time = entry->server_time = GALE_NO_TIME;
	entry->verdict = GALE_VERDICT_NONE;
	entry->version = glimpse->version;
	count_id(entry->id);
	for (u32 which = 0; which < GALE_TEXT_VHOST; which++)
		add_text(entry, which, glimpse->texts[which].at, kept_length(glimpse, which));
	return entry;
}

static struct gale_text value_of(const struct gale_head *head, const char *name)
{
	const struct gale_field *field = gale_head_find(head, name, strlen(name));

	return field ? gale_text_of(head, field->value) : (struct gale_text){};
}

void gale_story_log_head(struct gale_story *story, struct gale_client *client,
			 const struct gale_config *config, const struct gale_head *head)
{
	struct gale_glimpse glimpse = {
		{ gale_text_of(head, head->method_name), gale_text_of(head, head->target),
		  gale_text_of(head, head->host), value_of(head, "referer"),
		  value_of(head, "user-agent") },
		head->flags & GALE_HEAD_HTTP_1_0 ? GALE_VERSION_1_0 : GALE_VERSION_1_1,
	};
	struct gale_log_entry *entry;

	if (head->flags & GALE_HEAD_HTTP_2)
		glimpse.version = GALE_VERSION_2;
	entry = open_entry(story, client, &glimpse);
	if (!entry)
		return;
	gale_forwarded_client(client, config, head, &entry->client);
	entry->https = gale_forwarded_https(client, config, head);
}

void gale_story_begin_refused(struct gale_story *story, struct gale_client *client,
			      const struct gale_glimpse *glimpse)
{
	story->began = gale_client_loop(client)->now_us;
	if (!gale_log_is_on() || !open_entry(story, client, glimpse))
		return;
	story->entry->client = client->peer.address;
	story->entry->https = gale_tls_is_on(&client->conn);
}

static enum gale_version cut_version(struct gale_text *line)
{
	const u8 *start = line->end - strlen(" HTTP/1.1");

	if (start < line->at || memcmp(start, " HTTP/1.", strlen(" HTTP/1.")) ||
	    (line->end[-1] != '0' && line->end[-1] != '1'))
		return GALE_VERSION_UNKNOWN;
	line->end = start;
	return start[strlen(" HTTP/1.")] == '0' ? GALE_VERSION_1_0 : GALE_VERSION_1_1;
}

struct gale_glimpse gale_glimpse_of(struct gale_text bytes)
{
	struct gale_glimpse glimpse = {};
	struct gale_text line = bytes;
	const u8 *space;

	if (!gale_log_is_on() || !gale_text_length(bytes))
		return glimpse;
	bytes.end = bytes.at + min_t(size_t, gale_text_length(bytes), GALE_LARGEST_ENTRY);
	while (line.at < bytes.end && (*line.at == '\r' || *line.at == '\n'))
		line.at++;
	line.end = memchr(line.at, '\n', bytes.end - line.at) ?: bytes.end;
	line.end -= line.end > line.at && line.end[-1] == '\r';
	glimpse.version = cut_version(&line);
	space = memchr(
		line.at, ' ',
		min_t(size_t, gale_text_length(line), gale_longest_text(GALE_TEXT_METHOD) + 1));
	if (space)
		glimpse.texts[GALE_TEXT_METHOD] = (struct gale_text){ line.at, space };
	glimpse.texts[GALE_TEXT_TARGET] =
		(struct gale_text){ space ? space + 1 : line.at, line.end };
	return glimpse;
}

void gale_story_log_attempt(struct gale_log_entry *entry, const struct gale_exchange *asker,
			    const struct gale_message *message)
{
	const struct gale_attempt *attempt = asker->consumer.attempt;

	if (!attempt || !gale_attempt_destination(attempt, &entry->server))
		return;
	entry->retries = asker->retries;
	/* The server's loop may have begun its round later than this one. */
	if (message && message->heads)
		entry->server_time =
			max_t(s64, gale_exchange_loop(asker)->now_us - attempt->queued_us, 0);
}

static void close_entry(struct gale_story *story, struct gale_loop *loop, const char *vhost,
			enum gale_reason reason)
{
	struct gale_log_entry *entry = story->entry;

	if (!entry) {
		gale_log_put(loop, NULL);
		return;
	}
	add_text(entry, GALE_TEXT_VHOST, vhost,
		 vhost ? strnlen(vhost, gale_longest_text(GALE_TEXT_VHOST)) : 0);
	while ((offsetof(struct gale_log_entry, texts) + entry->size) % 8)
		entry->texts[entry->size++] = 0;
	entry->size += offsetof(struct gale_log_entry, texts);
	entry->ended_at = ktime_to_us(ktime_mono_to_real(loop->now_us * NSEC_PER_USEC));
	entry->duration = loop->now_us - story->began;
	/* Each loop has its own clock, which stands still during a round. */
	if (entry->server_time != GALE_NO_TIME)
		entry->server_time = min3(entry->server_time, entry->head_time, entry->duration);
	entry->sent = story->sent;
	entry->status = story->status;
	entry->reason = reason;
	gale_log_put(loop, entry);
	if (story->entry_size == GALE_CELL_SIZE)
		gale_cell_put(&loop->store, entry);
	else
		gale_store_free(&loop->store, entry, story->entry_size);
}

static void tell(struct gale_story *story, const void *exchange, struct gale_loop *loop,
		 const char *vhost, enum gale_reason reason)
{
	trace_gale_end(exchange, story->status, story->sent, loop->now_us - story->began,
		       gale_reasons[reason].name);
	if (story->entry_size)
		close_entry(story, loop, vhost, reason);
}

void gale_story_tell(struct gale_exchange *exchange)
{
	tell(&exchange->story, exchange, gale_exchange_loop(exchange), exchange->site->vhost,
	     exchange->failure		    ?:
		     exchange->story.reason ?:
					      exchange->client->failure);
}

void gale_story_of_refusal(struct gale_client *client, const struct gale_glimpse *glimpse,
			   enum gale_reason reason, u16 status)
{
	struct gale_loop *loop = gale_client_loop(client);
	struct gale_story story = { .status = status };

	gale_story_begin_refused(&story, client, glimpse);
	gale_story_count(&story, gale_generation_now()->tallies[0], loop);
	tell(&story, NULL, loop, NULL, reason);
}
