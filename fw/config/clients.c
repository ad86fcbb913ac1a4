// SPDX-License-Identifier: GPL-2.0
#include "fw/config/clients.h"

#include <linux/string.h>

#include "fw/config/addresses.h"
#include "fw/config/values.h"

#define MAX_VIA 64

static bool overlap(const struct gale_listen_config *a, const struct gale_listen_config *b)
{
	const struct gale_address *left = &a->at.address, *right = &b->at.address;

	if (a->at.port != b->at.port)
		return false;
	if (a->any || b->any || !memcmp(left, right, sizeof(*left)))
		return true;
	return gale_address_is_v4(left) == gale_address_is_v4(right) &&
	       (gale_address_is_unspecified(left) || gale_address_is_unspecified(right));
}

static bool check_overlaps(struct gale_loader *loader, const struct gale_word *word,
			   const struct gale_listen_config *listen)
{
	for (const struct gale_listen_config *other = loader->listens.items; other < listen;
	     other++)
		if (overlap(listen, other))
			return gale_refuse(loader, &word->place,
					   "listen " GALE_QUOTED " overlaps the one at %.160s:%u%s",
					   word->text, other->file, other->line,
					   listen->any != other->any ?
						   "; a bare port is every IPv4 and IPv6 address" :
						   "");
	return true;
}

static bool read_listen_address(struct gale_loader *loader, const struct gale_word *word,
				struct gale_listen_config *listen)
{
	struct gale_word port = gale_word_behind(word, strncmp(word->text, "*:", 2) ? 0 : 2);

	listen->any = !strpbrk(port.text, ".:");
	if (listen->any)
		return gale_read_port(loader, &port, &listen->at.port);
	return gale_read_endpoint(loader, word, &listen->at);
}

bool gale_parse_listen(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_option proto = { .key = "proto=" };
	struct gale_listen_config *listen;

	if (loader->listens.count == GALE_MAX_LISTENS)
		return gale_refuse(loader, &entry->place, "more than %u listeners",
				   GALE_MAX_LISTENS);
	listen = gale_vector_push(loader, &loader->listens, sizeof(*listen));
	if (!listen || !read_listen_address(loader, entry->values, listen) ||
	    !gale_read_options(loader, entry, 1, &proto, 1))
		return false;
	if (proto.value.text && !gale_word_equals(&proto.value, "http"))
		return gale_refuse(loader, &proto.value.place,
				   "proto " GALE_QUOTED " is not supported; only http is",
				   proto.value.text);
	listen->file = gale_keep_copy(loader, entry->place.file, strlen(entry->place.file));
	listen->line = entry->place.line;
	listen->column = entry->place.column;
	return listen->file && check_overlaps(loader, entry->values, listen);
}

bool gale_parse_trusted_proxies(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	for (u32 i = 0; i < entry->value_count; i++) {
		struct gale_cidr *network =
			gale_vector_push(loader, &loader->trusted_proxies, sizeof(*network));

		if (!network || !gale_read_network(loader, &entry->values[i], network))
			return false;
	}
	return true;
}

bool gale_parse_client_ip_header(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const char **name = field;

	if (!gale_check_token(loader, entry->values, GALE_MAX_FIELD_NAME))
		return false;
	if (!strcasecmp(entry->values->text, "forwarded"))
		return gale_refuse(
			loader, &entry->values->place,
			"the syntax of Forwarded is not supported; name a header that holds plain addresses");
	if (!strcasecmp(entry->values->text, "x-forwarded-for"))
		return true;
	*name = gale_keep_lower_case(loader, entry->values);
	return *name;
}

bool gale_parse_via(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const char **via = field;

	if (!gale_check_token(loader, entry->values, MAX_VIA))
		return false;
	*via = gale_keep_word(loader, entry->values);
	return *via;
}

static bool finish_trusted_proxies(struct gale_loader *loader)
{
	const struct gale_entry *header =
		loader->latest[gale_directive_find("client_ip_header") - gale_directives];
	struct gale_cidr_set *set = &loader->config->trusted_proxies;

	if (!loader->trusted_proxies.count)
		return !header ||
		       gale_warn(loader, &header->place,
				 "client_ip_header has no effect without trusted_proxies");
	gale_cidr_set_init(set, loader->trusted_proxies.items, loader->trusted_proxies.count);
	set->networks = gale_keep_copy(loader, set->networks, set->count * sizeof(*set->networks));
	return set->networks;
}

bool gale_clients_finish(struct gale_loader *loader, const struct gale_homes *homes)
{
	struct gale_config *config = loader->config;

	if (!loader->listens.count &&
	    !gale_block_preset_one(loader, gale_directive_find("listen"), homes))
		return false;
	config->listen_count = loader->listens.count;
	config->listens = gale_keep_copy(loader, loader->listens.items,
					 config->listen_count * sizeof(*config->listens));
	return config->listens && finish_trusted_proxies(loader);
}
