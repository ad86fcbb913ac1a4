// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/relaying.h"
#include "tests/unit/unit.h"

#define GET "GET / HTTP/1.1\r\nHost: a\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n"
#define VIA "Via: 1.1 gale\r\n\r\n"
#define OLD_VIA "Via: 1.0 gale\r\n\r\n"

static struct relay relay;
static u32 drop;

static void check(enum gale_head_kind kind, const char *input, const char *wanted)
{
	unit_context("%s", input);
	CHECK(relay_message(&relay, kind, input, strlen(input), drop));
	CHECK_STR(relay.output, wanted);
}

static void request(const char *input, const char *wanted)
{
	check(GALE_KIND_REQUEST, input, wanted);
}

static void response(const char *input, const char *wanted)
{
	check(GALE_KIND_RESPONSE, input, wanted);
}

TEST(a_request_keeps_its_bytes)
{
	request("\r\nREPORT /%2F/..//|?\xe9 HTTP/1.1\r\nhost:a\r\nB: \t c \r\n\r\n",
		"REPORT /%2F/..//|?\xe9 HTTP/1.1\r\nhost:a\r\nB: \t c \r\n" VIA);
	request(GET "Content-Length: 2\r\n\r\nokGET", GET "Content-Length: 2\r\n" VIA "ok");
}

TEST(a_length_loses_the_blanks_behind_it)
{
	request(GET "Content-Length:2\t\r\n\r\nok", GET "Content-Length: 2\r\n" VIA "ok");
	response(OK "Content-Length: 2 \r\n\r\nok", OK "Content-Length: 2\r\n" VIA "ok");
}

TEST(hop_fields_end_here)
{
	request(GET "Connection: b, close\r\nA: 1\r\nB: 2\r\nKeep-Alive: 3\r\nTE: gzip\r\nC: 4\r\n"
		    "Upgrade: x\r\nProxy-Connection: close\r\n\r\n",
		GET "A: 1\r\nC: 4\r\n" VIA);
	request(GET "TE: gzip, trailers\r\n\r\n", GET "TE: trailers\r\nConnection: TE\r\n" VIA);
	response("HTTP/1.1 204 A\r\nConnection: b\r\nB: 1\r\nUpgrade: h2\r\n\r\n",
		 "HTTP/1.1 204 A\r\n" VIA);
	drop = BIT(GALE_FIELD_X_FORWARDED_FOR);
	request(GET "X-Forwarded-For: b\r\nx-forwarded-for: c\r\n\r\n", GET VIA);
}

TEST(upgrades)
{
	request(GET "Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\r\n",
		GET "Upgrade: websocket\r\nConnection: upgrade\r\n" VIA);
	request(GET
		"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: a\r\n\r\n",
		GET VIA);
	response("HTTP/1.1 101 A\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
		 "HTTP/1.1 101 A\r\nUpgrade: websocket\r\nConnection: upgrade\r\n" VIA);
}

TEST(absolute_targets)
{
	request("GET http://b?s=1 HTTP/1.1\r\nHost: a\r\n\r\n",
		"GET /?s=1 HTTP/1.1\r\nHost: b\r\n" VIA);
	request("GET http://b/c HTTP/1.0\r\n\r\n", "GET /c HTTP/1.1\r\nHost: b\r\n" OLD_VIA);
	request("GET http://a HTTP/1.1\r\nHost: b\r\n\r\n", GET VIA);
	request("OPTIONS http://a HTTP/1.1\r\nHost: a\r\n\r\n",
		"OPTIONS * HTTP/1.1\r\nHost: a\r\n" VIA);
}

TEST(the_next_hop_gets_http_1_1)
{
	request("GET / HTTP/1.0\r\nHost: a\r\nExpect: 100-continue\r\n\r\n", GET OLD_VIA);
	request("GET / HTTP/1.2\r\nHost: a\r\n\r\n", GET VIA);
	response("HTTP/1.0 200 OK\r\n\r\nbody", OK CHUNKED OLD_VIA "4\r\nbody\r\n0\r\n\r\n");
	response("HTTP/1.2 204 A\r\n\r\n", "HTTP/1.1 204 A\r\n" VIA);
}

TEST(sloppy_responses_are_tidied)
{
	response("HTTP/1.1 204\nA: a;\r\n \t b\n\tc\r\nB : on\r\nC:  kept\r\nD:\n\n",
		 "HTTP/1.1 204 \r\nA: a; b c\r\nB: on\r\nC:  kept\r\nD:\r\n" VIA);
}

TEST(a_response_has_one_framing)
{
	response(OK "Content-Length: 2, 2\r\nContent-Length: 2\r\n\r\nok\n",
		 OK "Content-Length: 2\r\n" VIA "ok");
	response(OK "Content-Length: 9\r\n" CHUNKED "\r\n0\r\n\r\n", OK CHUNKED VIA "0\r\n\r\n");
	response("HTTP/1.1 204 A\r\nContent-Length: 9\r\n" CHUNKED "\r\n",
		 "HTTP/1.1 204 A\r\n" VIA);
	response("HTTP/1.1 304 A\r\nContent-Length: 9\r\n\r\n",
		 "HTTP/1.1 304 A\r\nContent-Length: 9\r\n" VIA);
	check(GALE_KIND_RESPONSE_TO_HEAD, OK "Content-Length: 9\r\n\r\n",
	      OK "Content-Length: 9\r\n" VIA);
}

TEST(chunks_and_trailers_are_written_anew)
{
	request(GET "transfer-encoding:CHUNKED\r\n\r\n00A;x=y\r\n0123456789\r\n0\r\n"
		    "Host: b\r\nSum: 9\r\nContent-Length: 1\r\nX-Real-IP: c\r\n\r\n",
		GET CHUNKED VIA "a\r\n0123456789\r\n0\r\nSum: 9\r\n\r\n");
	response(OK CHUNKED "\r\n2 \nok\n0\nSum :\n 9\n\n",
		 OK CHUNKED VIA "2\r\nok\r\n0\r\nSum: 9\r\n\r\n");
}

TEST(large_pieces_are_shared_and_not_copied)
{
	struct page *page = alloc_page(GFP_ATOMIC);
	u32 length =
		sprintf(page->bytes, GET "A: %0*d\r\nTE: x\r\nB: c\r\n\r\n", GALE_COPY_BELOW, 0);
	struct gale_head *head = &relay.head.parser.head, in_page;
	static struct gale_chain chain;
	static struct gale_store store;
	struct gale_pen pen;

	relay_parse(&relay.head, GALE_KIND_REQUEST, page->bytes, length);
	in_page = *head;
	in_page.data = page->bytes;
	gale_pen_open(&pen, &store);
	gale_write_request(&pen, &in_page, page, &(struct gale_request_edits){});
	CHECK(gale_pen_close(&pen, &chain));
	CHECK_EQ(chain.first->end, 2);
	CHECK(chain.first->slices[0].bv_page == page);
	CHECK_EQ(chain.first->slices[0].bv_len, head->fields[2].name);
	CHECK_EQ(chain.first->slices[1].bv_len, strlen("B: c\r\n"));
}
