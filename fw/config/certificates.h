/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a configuration that are about TLS. Only galed and galectl open its files. */
#ifndef GALE_CONFIG_CERTIFICATES_H
#define GALE_CONFIG_CERTIFICATES_H

#include "fw/config/routing.h"

#define GALE_MAX_CERTIFICATES 2 /* of one site: one with ECDSA and one with RSA */

/* What a listener may speak. */
enum gale_protocol {
	GALE_PROTOCOL_HTTP1,
	GALE_PROTOCOL_HTTP2,
	GALE_PROTOCOL_COUNT
};

struct gale_file_name {
	const char *path; /* or NULL */
	struct gale_place place;
};

struct gale_file_names {
	struct gale_file_name of[GALE_MAX_CERTIFICATES];
	u32 count;
};

/* Of the top level or a vhost that has a TLS directive of its own. */
struct gale_site_tls {
	struct gale_site_tls *next;
	u32 index;
	const struct gale_site *owner;
	struct gale_file_names certificates, keys; /* in pairs */
	bool has_own_pairs;
	struct gale_file_name client_ca;
	u64 client_ca_id; /* the same for the same path, in any configuration; 0 without */
};

/* A server_tls line. */
struct gale_server_tls {
	const struct gale_server_tls *next;
	u64 id; /* the same for the same name and path, in any configuration */
	const char *name; /* NULL: the certificate must name the server's address */
	struct gale_file_name ca; /* without a path, the system's */
};

struct gale_tickets_config {
	bool off;
	u32 lifetime;
	struct gale_file_name secret;
};

struct gale_tls_config {
	struct gale_site_tls *sites; /* the last first */
	u32 site_count;
	const struct gale_site_tls *fallback; /* its certificates serve the sites that have none */
	const struct gale_server_tls *servers;
	struct gale_tickets_config tickets;
	bool verifies_clients; /* some site has a client_ca */
};

static inline u64 gale_site_client_ca(const struct gale_site *site)
{
	return site->tls ? site->tls->client_ca_id : 0;
}

static inline bool gale_tls_is_used(const struct gale_tls_config *tls)
{
	return tls->sites || tls->servers;
}

#endif
