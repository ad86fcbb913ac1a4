// SPDX-License-Identifier: GPL-2.0
#include "fw/config/clients.h"

#include <linux/string.h>

#include "fw/config/addresses.h"
#include "fw/config/tls.h"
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

static bool takes(const struct gale_listen_config *listen, const struct gale_endpoint *local)
{
	const struct gale_address *address = &listen->at.address;

	if (listen->at.port != local->port)
		return false;
	if (gale_address_is_unspecified(address) && !listen->any)
		return gale_address_is_v4(address) == gale_address_is_v4(&local->address);
	return listen->any || !memcmp(address, &local->address, sizeof(*address));
}

const struct gale_listen_config *gale_config_listener(const struct gale_config *config,
						      const struct gale_endpoint *local)
{
	for (u32 i = 0; i < config->listen_count; i++)
		if (takes(&config->listens[i], local))
			return &config->listens[i];
	return NULL;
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

/* The first entry with a name has the name's bit as its object. */
static bool name_listener(struct gale_loader *loader, struct gale_entry *entry,
			  const struct gale_word *name, struct gale_listen_config *listen)
{
	const struct gale_entry *first =
		gale_trie_find(&loader->listener_names, name->text, name->length);

	listen->name = gale_check_name(loader, name) ? gale_keep_word(loader, name) : NULL;
	if (!listen->name)
		return false;
	if (first) {
		listen->name_bit = *(const u64 *)first->object;
		return true;
	}
	if (loader->listener_name_count == GALE_MAX_LISTENER_NAMES)
		return gale_refuse(loader, &name->place, "more than %u names of listeners",
				   GALE_MAX_LISTENER_NAMES);
	listen->name_bit = 1ULL << loader->listener_name_count++;
	entry->object = &listen->name_bit;
	return gale_register(loader, &loader->listener_names, name->text, name->length, entry,
			     name->text);
}

static bool read_listen_options(struct gale_loader *loader, struct gale_entry *entry,
				struct gale_listen_config *listen)
{
	struct gale_option options[] = {
		{ .key = "proto=" },
		{ .key = "proxy_protocol" },
		{ .key = "name=" },
	};
	const struct gale_word *proto = &options[0].value, *name = &options[2].value;

	if (!gale_read_options(loader, entry, 1, options, ARRAY_SIZE(options)))
		return false;
	if (!gale_read_proto(loader, proto, listen))
		return false;
	listen->proxy_protocol = options[1].value.text;
	if (listen->proxy_protocol && !gale_latest_entry(loader, "trusted_proxies"))
		return gale_refuse(
			loader, &entry->place,
			"proxy_protocol needs trusted_proxies, which says who may send the header");
	return !name->text || name_listener(loader, entry, name, listen);
}

bool gale_parse_listen(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_listen_config *listen;

	if (loader->listens.count == GALE_MAX_LISTENS)
		return gale_refuse(loader, &entry->place, "more than %u listeners",
				   GALE_MAX_LISTENS);
	listen = gale_vector_push(loader, &loader->listens, sizeof(*listen));
	if (!listen)
		return false;
	listen->file = entry->place.file;
	listen->line = entry->place.line;
	listen->column = entry->place.column;
	return read_listen_address(loader, entry->values, listen) &&
	       read_listen_options(loader, entry, listen) &&
	       check_overlaps(loader, entry->values, listen);
}

bool gale_parse_trusted_proxies(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	return gale_read_networks(loader, entry, &loader->trusted_proxies);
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
	const struct gale_entry *header = gale_latest_entry(loader, "client_ip_header");
	struct gale_cidr_set *set = &loader->config->trusted_proxies;

	if (!loader->trusted_proxies.count)
		return !header ||
		       gale_warn(loader, &header->place,
				 "client_ip_header has no effect without trusted_proxies");
	return gale_keep_networks(loader, &loader->trusted_proxies, set);
}

bool gale_clients_finish(struct gale_loader *loader, const struct gale_homes *homes)
{
	struct gale_config *config = loader->config;

	if (!loader->listens.count &&
	    !gale_block_preset_one(loader, gale_directive_find("listen", GALE_IN_TOP), homes))
		return false;
	config->listen_count = loader->listens.count;
	config->listens = gale_keep_copy(loader, loader->listens.items,
					 config->listen_count * sizeof(*config->listens));
	return config->listens && finish_trusted_proxies(loader);
}
