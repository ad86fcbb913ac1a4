// SPDX-License-Identifier: GPL-2.0
#include "lib/address.h"

#include <linux/ctype.h>
#include <linux/inet.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "lib/word.h"

#define V4_OFFSET (GALE_V4_PREFIX_BITS / 8)
#define V6_GROUPS 8

static const struct gale_address v4_any = { { [10] = 0xff, [11] = 0xff } };
static const struct gale_address v6_any;

bool gale_address_is_v4(const struct gale_address *address)
{
	return gale_word(address->bytes, 8) == 0 &&
	       gale_word(address->bytes + 8, 4) == gale_word(v4_any.bytes + 8, 4);
}

bool gale_address_is_unspecified(const struct gale_address *address)
{
	return !memcmp(address, &v4_any, sizeof(*address)) ||
	       !memcmp(address, &v6_any, sizeof(*address));
}

/* Some programs read 010.0.0.1 as octal and others as decimal. */
static bool has_padded_octet(const char *text, size_t length)
{
	size_t start = length;

	if (!memchr(text, '.', length))
		return false;
	while (start && text[start - 1] != ':')
		start--;
	for (size_t i = start; i + 1 < length; i++)
		if (text[i] == '0' && isdigit(text[i + 1]) && (i == start || text[i - 1] == '.'))
			return true;
	return false;
}

bool gale_address_parse(struct gale_address *address, const char *text, size_t length)
{
	const char *end;

	if (!length || length >= GALE_ADDRESS_TEXT || has_padded_octet(text, length))
		return false;
	if (memchr(text, ':', length))
		return in6_pton(text, length, address->bytes, -1, &end) && end == text + length;
	*address = v4_any;
	return in4_pton(text, length, address->bytes + V4_OFFSET, -1, &end) && end == text + length;
}

/* Every client's address is written into a header, and snprintf() costs ten times as much. */
static int format_v4(char *text, const u8 *octets)
{
	int length = 0;

	for (int i = 0; i < 4; i++) {
		if (octets[i] >= 100)
			text[length++] = '0' + octets[i] / 100;
		if (octets[i] >= 10)
			text[length++] = '0' + octets[i] / 10 % 10;
		text[length++] = '0' + octets[i] % 10;
		text[length++] = '.';
	}
	text[--length] = '\0';
	return length;
}

static unsigned int v6_group(const u8 *bytes, int index)
{
	return bytes[2 * index] << 8 | bytes[2 * index + 1];
}

/* The first longest run of two or more zero groups becomes "::" (RFC 5952). */
static int format_v6(char *text, const u8 *bytes)
{
	int gap = -1, gap_length = 1, run = 0, length = 0;

	for (int i = 0; i < V6_GROUPS; i++) {
		run = v6_group(bytes, i) ? 0 : run + 1;
		if (run > gap_length) {
			gap_length = run;
			gap = i + 1 - run;
		}
	}
	for (int i = 0; i < V6_GROUPS; i++) {
		if (i == gap) {
			text[length++] = ':';
			text[length++] = ':';
			i += gap_length - 1;
			continue;
		}
		if (length && text[length - 1] != ':')
			text[length++] = ':';
		for (int shift = 12; shift >= 0; shift -= 4)
			if (!shift || v6_group(bytes, i) >> shift)
				text[length++] =
					"0123456789abcdef"[v6_group(bytes, i) >> shift & 15];
	}
	text[length] = '\0';
	return length;
}

int gale_address_format(char text[GALE_ADDRESS_TEXT], const struct gale_address *address)
{
	if (gale_address_is_v4(address))
		return format_v4(text, address->bytes + V4_OFFSET);
	return format_v6(text, address->bytes);
}

int gale_endpoint_format(char text[GALE_ENDPOINT_TEXT], const struct gale_endpoint *endpoint)
{
	char address[GALE_ADDRESS_TEXT];

	gale_address_format(address, &endpoint->address);
	if (gale_address_is_v4(&endpoint->address))
		return snprintf(text, GALE_ENDPOINT_TEXT, "%s:%u", address, endpoint->port);
	return snprintf(text, GALE_ENDPOINT_TEXT, "[%s]:%u", address, endpoint->port);
}

u32 gale_address_spell(u8 out[GALE_SPELLING_SIZE], const struct gale_address *address, u32 bits)
{
	u32 length = 0, first = gale_address_is_v4(address) ? GALE_V4_PREFIX_BITS : 0;

	out[length++] = first;
	for (u32 bit = first; bit < bits; bit++)
		out[length++] = address->bytes[bit / 8] >> (7 - bit % 8) & 1;
	return length;
}

void gale_cidr_mask(struct gale_cidr *network)
{
	size_t next = network->bits / 8;

	if (network->bits % 8)
		network->base.bytes[next++] &= 0xff00 >> network->bits % 8;
	memset(network->base.bytes + next, 0, sizeof(network->base) - next);
}

bool gale_cidr_has(const struct gale_cidr *network, const struct gale_address *address)
{
	struct gale_cidr own = { *address, network->bits };

	gale_cidr_mask(&own);
	return !memcmp(&own.base, &network->base, sizeof(own.base)) &&
	       gale_address_is_v4(address) == gale_address_is_v4(&network->base);
}

static int compare_addresses(const struct gale_address *a, const struct gale_address *b)
{
	return gale_address_is_v4(a) - gale_address_is_v4(b) ?: memcmp(a, b, sizeof(*a));
}

static int compare_networks(const void *left, const void *right)
{
	const struct gale_cidr *a = left, *b = right;

	/* sort() itself never yields, and a set may have a million networks. */
	cond_resched();
	return compare_addresses(&a->base, &b->base) ?: a->bits - b->bits;
}

void gale_cidr_set_init(struct gale_cidr_set *set, struct gale_cidr *networks, u32 count)
{
	u32 kept = 0;

	sort(networks, count, sizeof(*networks), compare_networks, NULL);
	for (u32 i = 0; i < count; i++)
		if (!kept || !gale_cidr_has(&networks[kept - 1], &networks[i].base))
			networks[kept++] = networks[i];
	set->networks = networks;
	set->count = kept;
}

bool gale_cidr_set_has(const struct gale_cidr_set *set, const struct gale_address *address)
{
	u32 low = 0, high = set->count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (compare_addresses(&set->networks[middle].base, address) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && gale_cidr_has(&set->networks[low - 1], address);
}
