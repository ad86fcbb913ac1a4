// SPDX-License-Identifier: GPL-2.0
/* This runs for every request, where printf or a JSON library would cost more than the proxy. */
#include "galed/line.h"

#include <linux/kernel.h>
#include <string.h>
#include <time.h>

#define MILLION 1000000

#define WORD(constant, word, text) word,
static const char *const verdicts[GALE_VERDICT_NONE + 1] = { GALE_CACHE_VERDICTS(WORD) };
static const char *const versions[] = { NULL, "HTTP/1.0", "HTTP/1.1", "HTTP/2.0" };

/* The text of one second. */
struct stamp {
	time_t of;
	size_t length;
	char text[40];
};

#define put_literal(to, text) ((char *)memcpy(to, "" text, sizeof(text) - 1) + sizeof(text) - 1)

const u8 *galed_entry_text(const struct gale_log_entry *entry, enum gale_entry_text which)
{
	const u8 *text = entry->texts;

	while (which--)
		text += entry->lengths[which];
	return text;
}

u32 galed_entry_status(const struct gale_log_entry *entry)
{
	bool has_left = entry->reason == GALE_CLIENT_RESET || entry->reason == GALE_HTTP2_CANCELLED;

	return entry->status ?: has_left ? 499 : 444;
}

static char *put_digits(char *to, u64 number, int count)
{
	for (int i = count; i--; number /= 10)
		to[i] = '0' + number % 10;
	return to + count;
}

static char *put_number(char *to, u64 number)
{
	int count = 1;

	for (u64 rest = number; rest >= 10; rest /= 10)
		count++;
	return put_digits(to, number, count);
}

static char *put_hex(char *to, u8 byte)
{
	*to++ = "0123456789abcdef"[byte >> 4];
	*to++ = "0123456789abcdef"[byte & 15];
	return to;
}

static char *put_id(char *to, const struct gale_log_entry *entry)
{
#pragma GCC unroll 16
	for (int i = 0; i < GALE_REQUEST_ID_BYTES; i++)
		to = put_hex(to, entry->id[i]);
	return to;
}

static char *put_seconds(char *to, u64 microseconds, const char *none)
{
	if (microseconds == GALE_NO_TIME)
		return stpcpy(to, none);
	to = put_number(to, microseconds / MILLION);
	*to++ = '.';
	return put_digits(to, microseconds % MILLION, 6);
}

static char *put_server(char *to, const struct gale_endpoint *server)
{
	bool is_v4 = gale_address_is_v4(&server->address);

	if (!is_v4)
		*to++ = '[';
	to += gale_address_format(to, &server->address);
	if (!is_v4)
		*to++ = ']';
	*to++ = ':';
	return put_number(to, server->port);
}

static char *put_stamp(char *to, struct stamp *stamp, time_t second, bool is_local)
{
	struct tm parts;

	if (stamp->of != second || !stamp->length) {
		stamp->of = second;
		stamp->length = is_local ?
					strftime(stamp->text, sizeof(stamp->text), "%d/%b/%Y:%T %z",
						 localtime_r(&second, &parts)) :
					strftime(stamp->text, sizeof(stamp->text), "%FT%T",
						 gmtime_r(&second, &parts));
	}
	memcpy(to, stamp->text, sizeof(stamp->text));
	return to + stamp->length;
}

static bool is_plain(u8 byte)
{
	static const bool plain[256] = { [' ' ... '!'] = true,
					 ['#' ... '['] = true,
					 [']' ... '~'] = true };

	return plain[byte];
}

static char *put_escaped(char *to, const struct gale_log_entry *entry, enum gale_entry_text which)
{
	const u8 *at = galed_entry_text(entry, which), *end = at + entry->lengths[which];
	const char *limit = to + gale_longest_text(which);

	if (at == end)
		*to++ = '-';
	for (; at < end && to < limit; at++) {
		if (is_plain(*at))
			*to++ = *at;
		else if (limit - to >= 4)
			to = put_hex(put_literal(to, "\\x"), *at);
		else
			break;
	}
	return to;
}

static char *put_request_line(char *to, const struct gale_log_entry *entry)
{
	if (entry->lengths[GALE_TEXT_METHOD])
		to = put_literal(put_escaped(to, entry, GALE_TEXT_METHOD), " ");
	to = put_escaped(to, entry, GALE_TEXT_TARGET);
	if (entry->version && entry->lengths[GALE_TEXT_METHOD])
		to = stpcpy(put_literal(to, " "), versions[entry->version]);
	return to;
}

char *galed_line_combined(char *to, const struct gale_log_entry *entry)
{
	static struct stamp stamp;

	to += gale_address_format(to, &entry->client);
	to = put_stamp(put_literal(to, " - - ["), &stamp, entry->ended_at / MILLION, true);
	to = put_request_line(put_literal(to, "] \""), entry);
	to = put_number(put_literal(to, "\" "), galed_entry_status(entry));
	to = put_number(put_literal(to, " "), entry->sent);
	to = put_escaped(put_literal(to, " \""), entry, GALE_TEXT_REFERER);
	to = put_escaped(put_literal(to, "\" \""), entry, GALE_TEXT_AGENT);
	to = put_escaped(put_literal(to, "\" host=\""), entry, GALE_TEXT_HOST);
	to = put_escaped(put_literal(to, "\" vhost="), entry, GALE_TEXT_VHOST);
	to = put_literal(to, " server=");
	to = entry->server.port ? put_server(to, &entry->server) : put_literal(to, "-");
	to = put_number(put_literal(to, " retries="), entry->retries);
	to = put_seconds(put_literal(to, " duration="), entry->duration, "-");
	to = put_seconds(put_literal(to, " head_time="), entry->head_time, "-");
	to = put_seconds(put_literal(to, " server_time="), entry->server_time, "-");
	to = stpcpy(put_literal(to, " cache="), verdicts[entry->verdict] ?: "-");
	to = put_id(put_literal(to, " request_id="), entry);
	to = stpcpy(put_literal(to, " failure="), gale_reasons[entry->reason].name ?: "-");
	return put_literal(to, "\n");
}

/* Takes one character of UTF-8 or, where there is none, one byte as Latin-1. */
static u32 take_character(const u8 **text, const u8 *end)
{
	static const u32 least[] = { 0, 0x80, 0x800, 0x10000 };
	const u8 *at = (*text)++;
	int more = (*at >= 0xc0) + (*at >= 0xe0) + (*at >= 0xf0);
	u32 code = *at & 0x7f >> more;

	if (!more || end - at <= more)
		return *at;
	for (int i = 1; i <= more; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return *at;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return *at;
	*text += more;
	return code;
}

static char *put_unit(char *to, u16 unit)
{
	return put_hex(put_hex(put_literal(to, "\\u"), unit >> 8), unit);
}

static char *put_character(char *to, u32 code)
{
	if (code <= U16_MAX)
		return put_unit(to, code);
	code -= 0x10000;
	return put_unit(put_unit(to, 0xd800 | code >> 10), 0xdc00 | (code & 0x3ff));
}

static char *put_string(char *to, const struct gale_log_entry *entry, enum gale_entry_text which)
{
	const u8 *at = galed_entry_text(entry, which), *end = at + entry->lengths[which];

	if (at == end)
		return put_literal(to, "null");
	*to++ = '"';
	while (at < end) {
		if (is_plain(*at))
			*to++ = *at++;
		else
			to = put_character(to, take_character(&at, end));
	}
	return put_literal(to, "\"");
}

static char *put_word(char *to, const char *word)
{
	return word ? put_literal(stpcpy(put_literal(to, "\""), word), "\"") :
		      put_literal(to, "null");
}

char *galed_line_json(char *to, const struct gale_log_entry *entry)
{
	static struct stamp stamp;

	to = put_stamp(put_literal(to, "{\"time\":\""), &stamp, entry->ended_at / MILLION, false);
	to = put_digits(put_literal(to, "."), entry->ended_at % MILLION, 6);
	to = put_literal(to, "Z\",\"client\":\"");
	to += gale_address_format(to, &entry->client);
	to = put_word(put_literal(to, "\",\"scheme\":"), entry->https ? "https" : "http");
	to = put_string(put_literal(to, ",\"host\":"), entry, GALE_TEXT_HOST);
	to = put_string(put_literal(to, ",\"method\":"), entry, GALE_TEXT_METHOD);
	to = put_string(put_literal(to, ",\"target\":"), entry, GALE_TEXT_TARGET);
	to = put_word(put_literal(to, ",\"protocol\":"), versions[entry->version]);
	to = put_number(put_literal(to, ",\"status\":"), galed_entry_status(entry));
	to = put_number(put_literal(to, ",\"bytes_sent\":"), entry->sent);
	to = put_number(put_literal(to, ",\"bytes_received\":"), entry->received);
	to = put_string(put_literal(to, ",\"referer\":"), entry, GALE_TEXT_REFERER);
	to = put_string(put_literal(to, ",\"user_agent\":"), entry, GALE_TEXT_AGENT);
	to = put_string(put_literal(to, ",\"vhost\":"), entry, GALE_TEXT_VHOST);
	to = put_literal(to, ",\"server\":");
	if (entry->server.port)
		to = put_literal(put_server(put_literal(to, "\""), &entry->server), "\"");
	else
		to = put_literal(to, "null");
	to = put_number(put_literal(to, ",\"retries\":"), entry->retries);
	to = put_seconds(put_literal(to, ",\"duration\":"), entry->duration, "null");
	to = put_seconds(put_literal(to, ",\"head_time\":"), entry->head_time, "null");
	to = put_seconds(put_literal(to, ",\"server_time\":"), entry->server_time, "null");
	to = put_word(put_literal(to, ",\"cache\":"), verdicts[entry->verdict]);
	to = put_id(put_literal(to, ",\"request_id\":\""), entry);
	to = put_word(put_literal(to, "\",\"failure\":"), gale_reasons[entry->reason].name);
	return put_literal(to, "}\n");
}
