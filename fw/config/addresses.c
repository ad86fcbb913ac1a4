// SPDX-License-Identifier: GPL-2.0
#include "fw/config/addresses.h"

#include <linux/kernel.h>
#include <linux/string.h>

#include "fw/config/values.h"

static const char *address_hint(const char *text, size_t length)
{
	if (strchr(text, ','))
		return "values are set apart by spaces, not commas";
	if (memchr(text, '%', length))
		return "zones such as %eth0 are not supported";
	if (strspn(text, GALE_DIGITS ".") >= length)
		return "IPv4 has four numbers from 0 to 255, with no leading zeros";
	if (strspn(text, GALE_ALPHANUMERIC "_-.") >= length)
		return "only a server may be given by a DNS name";
	return "write it like 192.0.2.1 or 2001:db8::1";
}

static bool read_address(struct gale_loader *loader, const struct gale_word *word, size_t length,
			 struct gale_address *address)
{
	return gale_address_parse(address, word->text, length) ||
	       gale_refuse(loader, &word->place, "\"%.*s\" is not an IP address: %s",
			   min_t(int, length, 64), word->text, address_hint(word->text, length));
}

bool gale_read_port(struct gale_loader *loader, const struct gale_word *word, u16 *port)
{
	u32 number;

	if (!gale_read_quantity(loader, word, "port", GALE_NUMBER, 1, U16_MAX, &number))
		return false;
	*port = number;
	return true;
}

static const char *endpoint_fault(const char *text)
{
	const char *colon = strrchr(text, ':');

	if (strstr(text, "://"))
		return "leave out the scheme";
	if (!strncmp(text, "unix:", 5))
		return "Unix sockets are not supported";
	if (!colon || strchr(colon, ']'))
		return "the port is missing";
	if (text[0] == '[' ? colon[-1] != ']' : colon != strchr(text, ':'))
		return "an IPv6 address goes in brackets, as in [::1]:8080";
	return NULL;
}

bool gale_read_endpoint(struct gale_loader *loader, const struct gale_word *word,
			struct gale_endpoint *endpoint)
{
	const char *fault = endpoint_fault(word->text);
	u32 bracket = word->text[0] == '[', colon;
	struct gale_word address, port;

	if (fault)
		return gale_refuse(loader, &word->place, GALE_QUOTED " is not ADDR:PORT: %s",
				   word->text, fault);
	colon = strrchr(word->text, ':') - word->text;
	address = gale_word_behind(word, bracket);
	port = gale_word_behind(word, colon + 1);
	return read_address(loader, &address, colon - 2 * bracket, &endpoint->address) &&
	       gale_read_port(loader, &port, &endpoint->port);
}

bool gale_read_network(struct gale_loader *loader, const struct gale_word *word,
		       struct gale_cidr *network)
{
	u32 slash = strcspn(word->text, "/");
	u32 implied = memchr(word->text, ':', slash) ? 0 : GALE_V4_PREFIX_BITS;
	u32 bits = 128 - implied;
	struct gale_address written;
	char base[GALE_ADDRESS_TEXT];

	if (!read_address(loader, word, slash, &written))
		return false;
	if (slash < word->length) {
		struct gale_word prefix = gale_word_behind(word, slash + 1);

		if (!gale_read_quantity(loader, &prefix, "prefix length", GALE_NUMBER, 0, bits,
					&bits))
			return false;
	}
	*network = (struct gale_cidr){ written, implied + bits };
	gale_cidr_mask(network);
	if (!memcmp(&written, &network->base, sizeof(written)))
		return true;
	gale_address_format(base, &network->base);
	return gale_refuse(loader, &word->place,
			   GALE_QUOTED " has bits set behind its prefix; that network starts at %s",
			   word->text, base);
}

bool gale_read_networks(struct gale_loader *loader, const struct gale_entry *entry,
			struct gale_vector *networks)
{
	for (u32 i = 0; i < entry->value_count; i++) {
		struct gale_cidr *network = gale_vector_push(loader, networks, sizeof(*network));

		if (!network || !gale_read_network(loader, &entry->values[i], network))
			return false;
	}
	return true;
}

bool gale_keep_networks(struct gale_loader *loader, struct gale_vector *networks,
			struct gale_cidr_set *set)
{
	gale_cidr_set_init(set, networks->items, networks->count);
	set->networks = gale_keep_copy(loader, set->networks, set->count * sizeof(*set->networks));
	return set->networks;
}
