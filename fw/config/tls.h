/* SPDX-License-Identifier: GPL-2.0 */
/* The directives about TLS. */
#ifndef GALE_CONFIG_TLS_H
#define GALE_CONFIG_TLS_H

#include "fw/config/directives.h"

#define GALE_MAX_SERVER_TLS 1024

/* The variants of gale_parse_tls_file. */
enum gale_tls_file {
	GALE_TLS_CERTIFICATE,
	GALE_TLS_KEY,
};

gale_parse_fn gale_parse_tls_file, gale_parse_tls_client_ca, gale_parse_tls_tickets;
gale_parse_fn gale_parse_server_tls;

/* The value of proto=. Its text is NULL where the option is not given. */
bool gale_read_proto(struct gale_loader *loader, const struct gale_word *word,
		     struct gale_listen_config *listen);
/* Under a server_tls without name=, a server that has a DNS name must prove that name. */
bool gale_server_tls_expect_host(struct gale_loader *loader, u64 id,
				 struct gale_server_config *server);
bool gale_tls_finish(struct gale_loader *loader);

#endif
