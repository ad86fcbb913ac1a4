// SPDX-License-Identifier: GPL-2.0
/* Gale also identifies fields, checks Host and decides the framing. The peer only cuts lines. */
#include <linux/string.h>
#include <picohttpparser.h>
#include <stdlib.h>

#include "fw/http/parser.h"
#include "fw/http/request_alphabets.h"
#include "scripts/bench/native/bench.h"
#include "scripts/bench/native/heads.h"

#define MAX_FIELDS 64
/* More than a branch predictor can learn. */
#define VARIED_HEADS 8192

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

/* Each run goes on where the last one ended. */
static u32 turn;

static __always_inline bool run_gale(const struct heads *heads, u32 count,
				     int (*parse)(struct gale_parser *, const u8 *, u32))
{
	struct gale_field fields[MAX_FIELDS];
	struct gale_parser parser;
	u32 first = turn += count;

	while (count--) {
		u32 i = (first - count) & (heads->count - 1), length = heads->each[i].length;

		gale_parser_init(&parser, heads->kind, fields, MAX_FIELDS, HEAD_ROOM);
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
	u32 first = turn += count;

	while (count--) {
		u32 i = (first - count) & (heads->count - 1), length = heads->each[i].length;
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

/* Either one head over and over, or those that write makes. */
static void run_heads(const char *name, enum gale_head_kind kind,
		      const struct gale_request_alphabets *alphabets, const char *text,
		      void (*write)(char *at))
{
	static char texts[VARIED_HEADS * HEAD_ROOM];
	static struct heads heads;
	char *at = texts, title[40];

	heads = (struct heads){ kind, alphabets, .count = text ? 1 : VARIED_HEADS };
	for (u32 i = 0; i < heads.count; i++) {
		if (text)
			strcpy(at, text);
		else
			write(at);
		heads.each[i].text = at;
		heads.each[i].length = strlen(at);
		at += heads.each[i].length;
	}
	snprintf(title, sizeof(title), "%s, %td bytes", name, (at - texts) / heads.count);
	race_run(&(struct race){ run_avx2, run_scalar, run_peer }, title, &heads);
}

static void run_requests(const char *title, const struct gale_request_alphabets *alphabets)
{
	race_title(title, "picohttpparser");
	run_heads("small", GALE_KIND_REQUEST, alphabets, small, NULL);
	run_heads("browser", GALE_KIND_REQUEST, alphabets, browser, NULL);
	run_heads("varied browsers", GALE_KIND_REQUEST, alphabets, NULL, write_browser_request);
	run_heads("varied programs", GALE_KIND_REQUEST, alphabets, NULL, write_program_request);
}

void bench_parser(void)
{
	static struct gale_request_alphabets own;

	run_requests("request", NULL);
	gale_request_alphabets_init(&own);
	run_requests("with custom alphabets", &own);
	race_title("response", "picohttpparser");
	run_heads("nginx's", GALE_KIND_RESPONSE, NULL, response, NULL);
	run_heads("varied", GALE_KIND_RESPONSE, NULL, NULL, write_response);
}
