// SPDX-License-Identifier: GPL-2.0
#include "fw/http/proxy_protocol.h"
#include "tests/unit/unit.h"

#define V2 "\r\n\r\n\0\r\nQUIT\n"
#define V2_BODY4 "\xc0\0\2\1\x0a\0\0\2\xff\xff\0\x50"
#define ZEROS "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
#define BYTES(text) text, sizeof(text) - 1

struct sample {
	const char *bytes;
	u32 length;
	const char *meaning;
};

static const struct sample written[] = {
	{ BYTES("PROXY TCP4 192.0.2.1 10.0.0.2 65535 80\r\n"), "192.0.2.1:65535 10.0.0.2:80" },
	{ BYTES("PROXY TCP6 2001:db8::1 ::ffff:10.0.0.2 0 1\r\n"), "[2001:db8::1]:0 10.0.0.2:1" },
	{ BYTES("PROXY UNKNOWN\r\n"), "" },
	{ BYTES(V2 "\x21\x11\0\x0c" V2_BODY4), "192.0.2.1:65535 10.0.0.2:80" },
	{ BYTES(V2 "\x21\x21\0\x24" ZEROS "\1" ZEROS "\2\1\0\0\1"), "[::1]:256 [::2]:1" },
	{ BYTES(V2 "\x20\0\0\0"), "" },
};

static struct gale_proxy_header header;

static int parse(const char *bytes, u32 length)
{
	u8 *exact = memcpy(malloc(length), bytes, length);
	int result = gale_proxy_protocol_parse(&header, exact, length);

	free(exact);
	return result;
}

static void check_sample(const struct sample *sample)
{
	char source[GALE_ENDPOINT_TEXT], destination[GALE_ENDPOINT_TEXT], text[256] = "";

	unit_context("%s", sample->meaning);
	for (u32 cut = 0; cut < sample->length; cut++)
		CHECK_EQ(parse(sample->bytes, cut), GALE_PARSE_MORE);
	CHECK_EQ(parse(sample->bytes, sample->length + 1), GALE_OK);
	CHECK_EQ(parse(sample->bytes, sample->length), GALE_OK);
	CHECK_EQ(header.length, sample->length);
	gale_endpoint_format(source, &header.source);
	gale_endpoint_format(destination, &header.destination);
	if (header.has_addresses)
		snprintf(text, sizeof(text), "%s %s", source, destination);
	CHECK_STR(text, sample->meaning);
}

TEST(headers_are_written_as_they_are_read)
{
	u8 out[GALE_PROXY_HEADER_ROOM];

	for (size_t i = 0; i < ARRAY_SIZE(written); i++) {
		check_sample(&written[i]);
		CHECK_EQ(
			gale_proxy_protocol_write(out, written[i].bytes[0] == 'P' ? 1 : 2, &header),
			written[i].length);
		CHECK(!memcmp(out, written[i].bytes, written[i].length));
	}
	memset(&header.source, 0xff, sizeof(header.source));
	header.destination = header.source;
	header.has_addresses = true;
	CHECK_EQ(gale_proxy_protocol_write(out, 1, &header), 104);
}

TEST(what_other_senders_add)
{
	static const struct sample samples[] = {
		{ BYTES("PROXY UNKNOWN ::1 ::2 1 2\r\n"), "" },
		{ BYTES(V2 "\x21\x11\0\x10" V2_BODY4 "\xea\0\1x"), "192.0.2.1:65535 10.0.0.2:80" },
		{ BYTES(V2 "\x20\x11\0\x0c" V2_BODY4), "" },
		{ BYTES(V2 "\x21\0\0\1x"), "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		check_sample(&samples[i]);
}

TEST(malformed_headers)
{
	static const struct sample samples[] = {
		{ BYTES("G"), "no header" },
		{ BYTES("PROXY \n"), "nothing" },
		{ BYTES("PROXY \r\n"), "no protocol" },
		{ BYTES("PROXY TCP4 1.1.1.1 2.2.2.2 1 2\n"), "a bare LF" },
		{ BYTES("PROXY TCP4 1.1.1.1 2.2.2.2 1\r\n"), "too few words" },
		{ BYTES("PROXY TCP4 1.1.1.1 2.2.2.2 1 2 \r\n"), "too many" },
		{ BYTES("PROXY TCP4 1.1.1.1 2.2.2.2 1 65536\r\n"), "a large port" },
		{ BYTES("PROXY TCP4 1.1.1.1\0x 2.2.2.2 1 2\r\n"), "a NUL" },
		{ BYTES("PROXY TCP4 ::1 ::2 1 2\r\n"), "the wrong family" },
		{ BYTES("PROXY UDP4 1.1.1.1 2.2.2.2 1 2\r\n"), "UDP" },
		{ BYTES(V2 "\x31\x11\0\x0c"), "version 3" },
		{ BYTES(V2 "\x22\x11\0\x0c"), "an unknown command" },
		{ BYTES(V2 "\x21\x12\0\x0c"), "datagrams" },
		{ BYTES(V2 "\x21\x11\0\x0b"), "no room for the addresses" },
		{ BYTES(V2 "\x21\x11\x0f\xf1"), "over the limit" },
	};
	char endless[107] = "PROXY UNKNOWN ";

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		unit_context("%s", samples[i].meaning);
		CHECK_EQ(parse(samples[i].bytes, samples[i].length), GALE_BAD_PROXY_HEADER);
	}
	CHECK_EQ(parse(endless, 106), GALE_PARSE_MORE);
	CHECK_EQ(parse(endless, 107), GALE_BAD_PROXY_HEADER);
}
