// SPDX-License-Identifier: GPL-2.0
#include "fw/http/proxy_protocol.h"

#include <linux/string.h>

#include "fw/http/head_syntax.h"

#define V1_START "PROXY "
#define V1_LONGEST 107
#define V1_WORDS 5 /* the protocol, two addresses and two ports */

#define V2_START "\r\n\r\n\0\r\nQUIT\n"
#define V2_START_SIZE (sizeof(V2_START) - 1)
#define V2_FIXED_SIZE 16
#define V2_LOCAL 0x20
#define V2_PROXY 0x21
#define V2_UNSPECIFIED 0x00
#define V2_TCP4 0x11
#define V2_TCP6 0x21
#define V2_UNIX_STREAM 0x31

#define V4_SIZE 4
#define V6_SIZE 16
#define PORT_SIZE 2

static bool text_is(struct gale_text text, const char *wanted)
{
	return gale_text_length(text) == strlen(wanted) && !memcmp(text.at, wanted, strlen(wanted));
}

/* Words are set apart by exactly one space. Returns more than V1_WORDS if there are more. */
static u32 split_words(struct gale_text line, struct gale_text words[V1_WORDS])
{
	for (u32 count = 0; count < V1_WORDS; count++) {
		const u8 *space = memchr(line.at, ' ', gale_text_length(line));

		words[count] = (struct gale_text){ line.at, space ?: line.end };
		if (!space)
			return count + 1;
		line.at = space + 1;
	}
	return V1_WORDS + 1;
}

static bool read_v1_endpoint(struct gale_endpoint *endpoint, bool v6, struct gale_text address,
			     struct gale_text port)
{
	size_t length = gale_text_length(address);
	u64 number;

	if (v6 != !!memchr(address.at, ':', length) ||
	    !gale_address_parse(&endpoint->address, (const char *)address.at, length) ||
	    !gale_text_number(port, &number) || number > U16_MAX)
		return false;
	endpoint->port = number;
	return true;
}

static int parse_v1(struct gale_proxy_header *header, const u8 *data, u32 length)
{
	const u8 *line_feed = memchr(data, '\n', min_t(u32, length, V1_LONGEST));
	struct gale_text words[V1_WORDS];
	u32 count;
	bool v6;

	if (!line_feed)
		return length < V1_LONGEST ? GALE_PARSE_MORE : GALE_BAD_PROXY_HEADER;
	if (line_feed[-1] != '\r')
		return GALE_BAD_PROXY_HEADER;
	header->length = line_feed + 1 - data;
	count = split_words((struct gale_text){ data + strlen(V1_START), line_feed - 1 }, words);
	if (text_is(words[0], "UNKNOWN"))
		return GALE_OK;
	v6 = text_is(words[0], "TCP6");
	header->has_addresses = count == V1_WORDS && (v6 || text_is(words[0], "TCP4")) &&
				read_v1_endpoint(&header->source, v6, words[1], words[3]) &&
				read_v1_endpoint(&header->destination, v6, words[2], words[4]);
	return header->has_addresses ? GALE_OK : GALE_BAD_PROXY_HEADER;
}

static u16 read_u16(const u8 *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static void read_v2_endpoint(struct gale_endpoint *endpoint, u32 size, const u8 *address,
			     const u8 *port)
{
	endpoint->address = (struct gale_address){ { [10] = 0xff, [11] = 0xff } };
	memcpy(endpoint->address.bytes + V6_SIZE - size, address, size);
	endpoint->port = read_u16(port);
}

/* What follows the addresses, such as a load balancer's own fields, is skipped unread. */
static int parse_v2(struct gale_proxy_header *header, const u8 *data, u32 length)
{
	const u8 *body;
	u8 command, family;
	u32 size;

	if (length < V2_FIXED_SIZE)
		return GALE_PARSE_MORE;
	body = data + V2_FIXED_SIZE;
	command = data[V2_START_SIZE];
	family = command == V2_LOCAL ? V2_UNSPECIFIED : data[V2_START_SIZE + 1];
	size = family == V2_TCP4 ? V4_SIZE : family == V2_TCP6 ? V6_SIZE : 0;
	header->length = V2_FIXED_SIZE + read_u16(data + V2_START_SIZE + 2);
	if ((command != V2_LOCAL && command != V2_PROXY) || header->length > GALE_PROXY_HEADER_MAX)
		return GALE_BAD_PROXY_HEADER;
	if (size ? header->length < V2_FIXED_SIZE + 2 * (size + PORT_SIZE) :
		   family != V2_UNSPECIFIED && family != V2_UNIX_STREAM)
		return GALE_BAD_PROXY_HEADER;
	if (length < header->length)
		return GALE_PARSE_MORE;
	header->has_addresses = size;
	if (size) {
		read_v2_endpoint(&header->source, size, body, body + 2 * size);
		read_v2_endpoint(&header->destination, size, body + size,
				 body + 2 * size + PORT_SIZE);
	}
	return GALE_OK;
}

int gale_proxy_protocol_parse(struct gale_proxy_header *header, const u8 *data, u32 length)
{
	*header = (struct gale_proxy_header){};
	if (!length)
		return GALE_PARSE_MORE;
	if (!memcmp(data, V1_START, min_t(u32, length, strlen(V1_START))))
		return parse_v1(header, data, length);
	if (!memcmp(data, V2_START, min_t(u32, length, V2_START_SIZE)))
		return parse_v2(header, data, length);
	return GALE_BAD_PROXY_HEADER;
}

/* A header has one family, so beside an IPv6 address an IPv4 one is written as mapped. */
static bool is_tcp4(const struct gale_proxy_header *header)
{
	return gale_address_is_v4(&header->source.address) &&
	       gale_address_is_v4(&header->destination.address);
}

static u32 write_v1(char *out, const struct gale_proxy_header *header)
{
	const struct gale_endpoint *ends[] = { &header->source, &header->destination };
	bool tcp4 = is_tcp4(header);
	char text[GALE_ADDRESS_TEXT];
	u32 length;

	if (!header->has_addresses)
		return snprintf(out, GALE_PROXY_HEADER_ROOM, V1_START "UNKNOWN\r\n");
	length = snprintf(out, GALE_PROXY_HEADER_ROOM, V1_START "%s", tcp4 ? "TCP4" : "TCP6");
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		bool mapped = !tcp4 && gale_address_is_v4(&ends[i]->address);

		gale_address_format(text, &ends[i]->address);
		length += snprintf(out + length, GALE_PROXY_HEADER_ROOM - length, " %s%s",
				   mapped ? "::ffff:" : "", text);
	}
	return length + snprintf(out + length, GALE_PROXY_HEADER_ROOM - length, " %u %u\r\n",
				 header->source.port, header->destination.port);
}

static void write_u16(u8 *bytes, u16 number)
{
	bytes[0] = number >> 8;
	bytes[1] = number;
}

static u32 write_v2(u8 *out, const struct gale_proxy_header *header)
{
	u32 size = is_tcp4(header) ? V4_SIZE : V6_SIZE, body_size = 2 * (size + PORT_SIZE);
	u8 *body = out + V2_FIXED_SIZE;

	memset(out, 0, V2_FIXED_SIZE);
	memcpy(out, V2_START, V2_START_SIZE);
	out[V2_START_SIZE] = header->has_addresses ? V2_PROXY : V2_LOCAL;
	if (!header->has_addresses)
		return V2_FIXED_SIZE;
	out[V2_START_SIZE + 1] = size == V4_SIZE ? V2_TCP4 : V2_TCP6;
	write_u16(out + V2_START_SIZE + 2, body_size);
	memcpy(body, header->source.address.bytes + V6_SIZE - size, size);
	memcpy(body + size, header->destination.address.bytes + V6_SIZE - size, size);
	write_u16(body + 2 * size, header->source.port);
	write_u16(body + 2 * size + PORT_SIZE, header->destination.port);
	return V2_FIXED_SIZE + body_size;
}

u32 gale_proxy_protocol_write(u8 out[GALE_PROXY_HEADER_ROOM], u32 version,
			      const struct gale_proxy_header *header)
{
	return version == 1 ? write_v1((char *)out, header) : write_v2(out, header);
}
