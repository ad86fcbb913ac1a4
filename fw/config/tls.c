// SPDX-License-Identifier: GPL-2.0
#include "fw/config/tls.h"

#include <linux/string.h>

#include "fw/config/sites.h"
#include "fw/config/source.h"
#include "fw/config/values.h"

#define HOUR (60U * 60 * 1000)
#define TICKET_LIFETIME (2 * HOUR)
#define LONGEST_TICKET_LIFETIME (7 * 24 * HOUR) /* RFC 8446 allows no more */
#define BOTH_VERSIONS (BIT(GALE_PROTOCOL_HTTP1) | BIT(GALE_PROTOCOL_HTTP2))

static const struct {
	const char *name;
	bool tls;
	u32 protocols;
} protos[] = {
	{ "http", false, BIT(GALE_PROTOCOL_HTTP1) },
	{ "https", true, BIT(GALE_PROTOCOL_HTTP1) },
	{ "h2", true, BOTH_VERSIONS },
	{ "h2,https", true, BOTH_VERSIONS },
	{ "https,h2", true, BOTH_VERSIONS },
	{ "h2c", false, BOTH_VERSIONS },
};

bool gale_read_proto(struct gale_loader *loader, const struct gale_word *word,
		     struct gale_listen_config *listen)
{
	for (size_t i = 0; i < ARRAY_SIZE(protos); i++) {
		if (!word->text || gale_word_equals(word, protos[i].name)) {
			listen->tls = protos[i].tls;
			listen->protocols = protos[i].protocols;
			return true;
		}
	}
	return gale_refuse(loader, &word->place,
			   "proto " GALE_QUOTED " is not supported; write http, https, h2 or h2c",
			   word->text);
}

/* The site's own settings, which start as a copy of those that it inherits. */
static struct gale_site_tls *own_tls(struct gale_loader *loader, struct gale_site_draft *draft)
{
	struct gale_tls_config *config = &loader->config->tls;
	struct gale_site *site = draft->site;
	struct gale_site_tls *tls;

	if (site->tls && site->tls->owner == site)
		return config->sites;
	tls = gale_keep(loader, sizeof(*tls));
	if (!tls)
		return NULL;
	if (site->tls)
		*tls = *site->tls;
	tls->next = config->sites;
	tls->index = config->site_count++;
	tls->owner = site;
	tls->has_own_pairs = false;
	site->tls = config->sites = tls;
	return tls;
}

bool gale_parse_tls_file(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site_tls *tls = own_tls(loader, field);
	struct gale_file_names *names;

	if (!tls)
		return false;
	if (!tls->has_own_pairs)
		tls->certificates.count = tls->keys.count = 0;
	tls->has_own_pairs = true;
	names = entry->directive->variant == GALE_TLS_KEY ? &tls->keys : &tls->certificates;
	if (names->count == GALE_MAX_CERTIFICATES)
		return gale_refuse(loader, &entry->place,
				   "a site has at most two certificates: one ECDSA and one RSA");
	return gale_read_file_name(loader, entry->values, &names->of[names->count++]);
}

bool gale_parse_tls_client_ca(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site_tls *tls = own_tls(loader, field);

	if (!tls)
		return false;
	tls->client_ca.path = NULL;
	tls->client_ca_id = 0;
	if (gale_word_equals(entry->values, "off"))
		return true;
	if (!gale_read_file_name(loader, entry->values, &tls->client_ca))
		return false;
	tls->client_ca_id = gale_identify(0, tls->client_ca.path);
	loader->config->tls.verifies_clients = true;
	return true;
}

static bool is_switch(const struct gale_entry *entry, const char *word)
{
	return entry->value_count == 1 && gale_word_equals(entry->values, word);
}

bool gale_parse_tls_tickets(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_option options[] = { { .key = "secret_file=" }, { .key = "lifetime=" } };
	const struct gale_word *secret = &options[0].value, *lifetime = &options[1].value;
	struct gale_tickets_config *tickets = field;

	tickets->lifetime = TICKET_LIFETIME;
	tickets->off = is_switch(entry, "off");
	if (tickets->off || is_switch(entry, "on"))
		return true;
	return gale_read_options(loader, entry, 0, options, ARRAY_SIZE(options)) &&
	       (!secret->text || gale_read_file_name(loader, secret, &tickets->secret)) &&
	       (!lifetime->text ||
		gale_read_quantity(loader, lifetime, "lifetime=", GALE_TIME, 1000,
				   LONGEST_TICKET_LIFETIME, &tickets->lifetime));
}

static bool read_server_name(struct gale_loader *loader, const struct gale_word *word,
			     struct gale_server_tls *line)
{
	if (word->length > GALE_MAX_HOST || word->text[0] == '.' ||
	    !gale_word_is_made_of(word, GALE_ALPHANUMERIC "-._"))
		return gale_refuse(loader, &word->place, GALE_QUOTED " is not a host name",
				   word->text);
	line->name = gale_keep_lower_case(loader, word);
	return line->name;
}

static bool add_server_tls(struct gale_loader *loader, const struct gale_server_tls *line)
{
	struct gale_tls_config *config = &loader->config->tls;
	u32 count = 0;

	for (const struct gale_server_tls *other = line->next; other; other = other->next, count++)
		if (other->id == line->id)
			return true;
	if (count == GALE_MAX_SERVER_TLS)
		return gale_refuse(loader, &line->ca.place,
				   "more than %u different server_tls lines", GALE_MAX_SERVER_TLS);
	config->servers = gale_keep_copy(loader, line, sizeof(*line));
	return config->servers;
}

bool gale_parse_server_tls(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_option options[] = { { .key = "name=" }, { .key = "ca=" } };
	const struct gale_word *name = &options[0].value, *ca = &options[1].value;
	struct gale_server_tls line = { .next = loader->config->tls.servers,
					.ca.place = entry->place };
	u64 *id = field;

	*id = 0;
	if (is_switch(entry, "off"))
		return true;
	if (!gale_read_options(loader, entry, 0, options, ARRAY_SIZE(options)) ||
	    (name->text && !read_server_name(loader, name, &line)) ||
	    (ca->text && !gale_read_file_name(loader, ca, &line.ca)))
		return false;
	*id = line.id = gale_identify(gale_identify(0, line.name), line.ca.path);
	return add_server_tls(loader, &line);
}

bool gale_server_tls_expect_host(struct gale_loader *loader, u64 id,
				 struct gale_server_config *server)
{
	const struct gale_server_tls *written = loader->config->tls.servers;
	struct gale_server_tls line = { .next = written, .name = server->host };

	if (!id || !server->host)
		return true;
	while (written->id != id)
		written = written->next;
	if (written->name)
		return true;
	line.ca = written->ca;
	server->tls_id = line.id = gale_identify(gale_identify(0, line.name), line.ca.path);
	return add_server_tls(loader, &line);
}

static bool check_pairs(struct gale_loader *loader, const struct gale_site_tls *tls)
{
	const struct gale_file_names *certificates = &tls->certificates, *keys = &tls->keys;

	if (certificates->count > keys->count)
		return gale_refuse(
			loader, &certificates->of[keys->count].place,
			"this certificate has no tls_certificate_key; that may name the same file");
	return certificates->count == keys->count ||
	       gale_refuse(loader, &keys->of[certificates->count].place,
			   "this key has no tls_certificate");
}

static bool check_listeners(struct gale_loader *loader)
{
	const struct gale_config *config = loader->config;
	const struct gale_site_tls *fallback = config->tls.fallback;

	for (u32 i = 0; i < config->listen_count; i++) {
		const struct gale_listen_config *listen = &config->listens[i];
		struct gale_place place = { listen->file, listen->line, listen->column };

		if (listen->tls)
			return fallback ||
			       gale_refuse(loader, &place,
					   "this listener needs a tls_certificate and its key");
	}
	return !fallback ||
	       gale_warn(loader, &fallback->certificates.of[0].place,
			 "tls_certificate has no effect without listen ... proto=https");
}

bool gale_tls_finish(struct gale_loader *loader)
{
	struct gale_tls_config *config = &loader->config->tls;

	for (const struct gale_site_tls *tls = config->sites; tls; tls = tls->next) {
		if (!check_pairs(loader, tls))
			return false;
		if (tls->certificates.count)
			config->fallback = tls;
	}
	return check_listeners(loader);
}
