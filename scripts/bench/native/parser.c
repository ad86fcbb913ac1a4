// SPDX-License-Identifier: GPL-2.0
/* Gale also identifies fields, checks Host and decides the framing. The peer only cuts lines. */
#include <linux/string.h>
#include <picohttpparser.h>
#include <stdlib.h>

#include "fw/http/parser.h"
#include "fw/http/request_alphabets.h"
#include "scripts/bench/native/bench.h"

#define MAX_FIELDS 64
#define VARIED_HEADS RACE_BATCH
#define ROOM 4096

#define HOST "Host: 192.0.2.2:8080\r\n"
#define FOUR(text) text text text text
#define COOKIE(n) "c" #n "=" FOUR("0123456789abcdef")

struct heads {
	enum gale_head_kind kind;
	const struct gale_request_alphabets *alphabets;
	u32 count; /* a power of two */
	struct {
		char *text;
		u32 length;
	} each[VARIED_HEADS];
};

/* clang-format off */
static const char small[] = "GET /3 HTTP/1.1\r\n" HOST "\r\n";

static const char browser[] =
	"GET /4096?" FOUR("page=2&sort=price&page=2&sort=price&page=2&sort=price&") " HTTP/1.1\r\n"
	HOST
	"User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)"
	" Chrome/140.0.0.0 Safari/537.36\r\n"
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,*/*;q=0.8\r\n"
	"Accept-Encoding: gzip, deflate, br, zstd\r\n"
	"Accept-Language: en-GB,en;q=0.9,de;q=0.7\r\n"
	"Referer: https://shop.example.test/search?q=" FOUR("red+wool+scarf+red+wool+scarf+") "\r\n"
	"Sec-Fetch-Dest: document\r\n"
	"Sec-Fetch-Mode: navigate\r\n"
	"Sec-Fetch-Site: same-origin\r\n"
	"Cookie: " COOKIE(0) "; " COOKIE(1) "; " COOKIE(2) "; " COOKIE(3) "; " COOKIE(4) "; "
	COOKIE(5) "; " COOKIE(6) "; " COOKIE(7) "; " COOKIE(8) "; " COOKIE(9) "; " COOKIE(10) "; "
	COOKIE(11) "\r\n\r\n";

static const char response[] =
	"HTTP/1.1 200 OK\r\n"
	"Server: nginx/1.22.1\r\n"
	"Date: Mon, 05 Jan 2026 10:00:00 GMT\r\n"
	"Content-Type: text/plain\r\n"
	"Content-Length: 3\r\n"
	"Last-Modified: Mon, 05 Jan 2026 09:00:00 GMT\r\n"
	"Connection: keep-alive\r\n"
	"ETag: \"695b7d90-3\"\r\n"
	"Cache-Control: max-age=600\r\n"
	"Accept-Ranges: bytes\r\n\r\n";
/* clang-format on */

static __always_inline bool run_gale(const struct heads *heads, u32 count,
				     int (*parse)(struct gale_parser *, const u8 *, u32))
{
	struct gale_field fields[MAX_FIELDS];
	struct gale_parser parser;

	while (count--) {
		u32 i = count & (heads->count - 1), length = heads->each[i].length;

		gale_parser_init(&parser, heads->kind, fields, MAX_FIELDS, ROOM);
		parser.alphabets = heads->alphabets;
		if (parse(&parser, heads->each[i].text, length) || parser.head.length != length)
			return false;
	}
	return true;
}

static bool run_avx2(const void *job, u32 count)
{
	return run_gale(job, count, gale_parse_avx2);
}

static bool run_scalar(const void *job, u32 count)
{
	return run_gale(job, count, gale_parse_scalar);
}

static bool run_peer(const void *job, u32 count)
{
	struct phr_header fields[MAX_FIELDS];
	const struct heads *heads = job;

	while (count--) {
		u32 i = count & (heads->count - 1), length = heads->each[i].length;
		size_t field_count = MAX_FIELDS, word_length, target_length;
		const char *text = heads->each[i].text, *word, *target;
		int version, status, used;

		if (heads->kind == GALE_KIND_REQUEST)
			used = phr_parse_request(text, length, &word, &word_length, &target,
						 &target_length, &version, fields, &field_count, 0);
		else
			used = phr_parse_response(text, length, &version, &status, &word,
						  &word_length, fields, &field_count, 0);
		if (used != length)
			return false;
	}
	return true;
}

/* Requests that differ in their methods, fields and lengths, so that branches are mispredicted. */
static void write_varied(char *at)
{
	static const char *const methods[] = { "GET", "GET", "GET", "GET", "POST", "HEAD", "PUT" };
	static const struct {
		const char *start;
		int longest;
	} fields[] = {
		{ "User-Agent: ", 130 },     { "Accept: ", 90 },
		{ "accept-encoding: ", 25 }, { "Accept-Language: ", 30 },
		{ "Referer: ", 150 },	     { "Cookie: ", 900 },
		{ "Cache-Control: ", 12 },   { "Authorization: Bearer ", 300 },
		{ "If-None-Match: ", 40 },   { "X-Request-Id: ", 36 },
		{ "Content-Length: ", 5 },   { "X-Forwarded-For: ", 15 },
	};

	at += sprintf(at, "%s /%0*d HTTP/1.1\r\n" HOST, methods[lrand48() % ARRAY_SIZE(methods)],
		      (int)(lrand48() % 120), 1);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (lrand48() % 3)
			at += sprintf(at, "%s%0*d\r\n", fields[i].start,
				      (int)(lrand48() % fields[i].longest), 1);
	strcpy(at, lrand48() % 2 ? "Connection: keep-alive\r\n\r\n" : "\r\n");
}

/* With no text, the heads are varied. */
static void run_heads(const char *name, enum gale_head_kind kind,
		      const struct gale_request_alphabets *alphabets, const char *text)
{
	struct heads heads = { .kind = kind,
			       .alphabets = alphabets,
			       .count = text ? 1 : VARIED_HEADS };
	char varied[ROOM], title[40];
	u32 bytes = 0;

	for (u32 i = 0; i < heads.count; i++) {
		write_varied(varied);
		heads.each[i].text = strdup(text ?: varied);
		heads.each[i].length = strlen(heads.each[i].text);
		bytes += heads.each[i].length;
	}
	snprintf(title, sizeof(title), "%s, %u bytes", name, bytes / heads.count);
	race_run(&(struct race){ run_avx2, run_scalar, run_peer }, title, &heads);
	for (u32 i = 0; i < heads.count; i++)
		free(heads.each[i].text);
}

void bench_parser(void)
{
	static struct gale_request_alphabets own;

	race_title("head", "picohttpparser");
	run_heads("small", GALE_KIND_REQUEST, NULL, small);
	run_heads("browser", GALE_KIND_REQUEST, NULL, browser);
	run_heads("response", GALE_KIND_RESPONSE, NULL, response);
	run_heads("varied", GALE_KIND_REQUEST, NULL, NULL);
	gale_request_alphabets_init(&own);
	race_title("custom alphabets", "picohttpparser");
	run_heads("small", GALE_KIND_REQUEST, &own, small);
	run_heads("browser", GALE_KIND_REQUEST, &own, browser);
	run_heads("varied", GALE_KIND_REQUEST, &own, NULL);
}
