// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "scripts/bench/native/bench.h"
#include "scripts/bench/native/heads.h"

/* It stands in percent of the heads. Behind its start come least to most digits. */
struct line {
	int percent;
	const char *start;
	int least, most;
};

/* clang-format off */
static const struct line chrome[] = {
	{ 100, "Host: www.example.com", 0, 12 },
	{ 100, "Connection: keep-alive", 0, 0 },
	{ 10, "Cache-Control: max-age=0", 0, 0 },
	{ 90, "sec-ch-ua-platform: ", 7, 9 },
	{ 15, "Authorization: Bearer ", 40, 600 },
	{ 100, "User-Agent: Mozilla/5.0 ", 88, 125 },
	{ 90, "sec-ch-ua: ", 60, 70 },
	{ 90, "sec-ch-ua-mobile: ?0", 0, 0 },
	{ 20, "Upgrade-Insecure-Requests: 1", 0, 0 },
	{ 100, "Accept: */*", 0, 130 },
	{ 25, "Origin: https://", 12, 30 },
	{ 100, "Sec-Fetch-Site: ", 4, 11 },
	{ 100, "Sec-Fetch-Mode: ", 4, 8 },
	{ 100, "Sec-Fetch-Dest: ", 4, 8 },
	{ 85, "Referer: https://", 15, 160 },
	{ 100, "Accept-Encoding: gzip, deflate, br, zstd", 0, 0 },
	{ 100, "Accept-Language: ", 14, 50 },
	{ 85, "Cookie: ", 40, 1600 },
	{ 20, "If-None-Match: W/", 12, 40 },
	{ 20, "If-Modified-Since: Mon, 05 Jan 2026 09:00:00 GMT", 0, 0 },
	{},
};

static const struct line firefox[] = {
	{ 100, "Host: www.example.com", 0, 12 },
	{ 100, "User-Agent: Mozilla/5.0 ", 58, 75 },
	{ 100, "Accept: */*", 0, 80 },
	{ 100, "Accept-Language: ", 14, 40 },
	{ 100, "Accept-Encoding: gzip, deflate, br, zstd", 0, 0 },
	{ 85, "Referer: https://", 15, 160 },
	{ 15, "X-Requested-With: XMLHttpRequest", 0, 0 },
	{ 25, "Origin: https://", 12, 30 },
	{ 20, "DNT: 1", 0, 0 },
	{ 100, "Connection: keep-alive", 0, 0 },
	{ 85, "Cookie: ", 40, 1600 },
	{ 100, "Sec-Fetch-Dest: ", 4, 8 },
	{ 100, "Sec-Fetch-Mode: ", 4, 8 },
	{ 100, "Sec-Fetch-Site: ", 4, 11 },
	{ 20, "If-None-Match: W/", 12, 40 },
	{ 70, "Priority: u=", 1, 4 },
	{},
};

static const struct line program[] = {
	{ 100, "Host: api.example.com", 0, 12 },
	{ 90, "User-Agent: ", 10, 60 },
	{ 70, "Accept: */*", 0, 20 },
	{ 60, "Accept-Encoding: gzip", 0, 14 },
	{ 40, "Connection: keep-alive", 0, 0 },
	{ 50, "Authorization: Bearer ", 32, 600 },
	{ 30, "Content-Type: application/json", 0, 0 },
	{ 30, "Content-Length: ", 2, 5 },
	{ 30, "X-Request-Id: ", 36, 36 },
	{ 20, "traceparent: ", 55, 55 },
	{ 30, "X-Forwarded-For: ", 9, 30 },
	{},
};

static const struct line response[] = {
	{ 80, "Server: ", 5, 24 },
	{ 100, "Date: Mon, 05 Jan 2026 10:00:00 GMT", 0, 0 },
	{ 95, "Content-Type: ", 8, 32 },
	{ 100, "Content-Length: ", 1, 7 },
	{ 60, "Connection: keep-alive", 0, 0 },
	{ 40, "Last-Modified: Mon, 05 Jan 2026 09:00:00 GMT", 0, 0 },
	{ 50, "ETag: ", 12, 40 },
	{ 70, "Cache-Control: ", 7, 45 },
	{ 40, "Vary: Accept-Encoding", 0, 16 },
	{ 15, "Set-Cookie: ", 50, 300 },
	{ 30, "Strict-Transport-Security: max-age=", 8, 36 },
	{ 15, "Content-Security-Policy: ", 40, 900 },
	{ 30, "X-Content-Type-Options: nosniff", 0, 0 },
	{ 30, "X-Request-Id: ", 36, 36 },
	{},
};
/* clang-format on */

static int between(int least, int most)
{
	return least + lrand48() % (most - least + 1);
}

static void write_lines(char *at, const struct line *line)
{
	for (; line->start; line++) {
		int digits = between(line->least, line->most);

		if (between(1, 100) <= line->percent)
			at += sprintf(at, "%s%.*d\r\n", line->start, digits, !!digits);
	}
	sprintf(at, "\r\n");
}

static char *write_request_line(char *at, int gets)
{
	static const char *const others[] = { "POST", "POST", "POST", "HEAD", "PUT", "OPTIONS" };
	const char *other = others[lrand48() % ARRAY_SIZE(others)];

	return at + sprintf(at, "%s /%.*d HTTP/1.1\r\n", between(1, 100) <= gets ? "GET" : other,
			    between(1, 120), 1);
}

void write_browser_request(char *at)
{
	write_lines(write_request_line(at, 90), between(0, 2) ? chrome : firefox);
}

void write_program_request(char *at)
{
	write_lines(write_request_line(at, 60), program);
}

void write_response(char *at)
{
	static const char *const others[] = { "304 Not Modified", "302 Found", "404 Not Found" };
	const char *other = others[lrand48() % ARRAY_SIZE(others)];

	at += sprintf(at, "HTTP/1.1 %s\r\n", between(0, 4) ? "200 OK" : other);
	write_lines(at, response);
}
