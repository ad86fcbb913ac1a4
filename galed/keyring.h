/* SPDX-License-Identifier: GPL-2.0 */
/* The keys and certificates of one configuration. galectl loads them too, to check them. */
#ifndef GALED_KEYRING_H
#define GALED_KEYRING_H

#include <openssl/ssl.h>

#include "fw/config/config.h"

#define GALED_DIGEST 32

struct galed_site {
	SSL_CTX *context;
	u8 client_ca[GALED_DIGEST]; /* of the certificates in its file */
};

struct galed_server {
	const struct gale_server_tls *line;
	SSL_CTX *context;
};

struct galed_keyring {
	const struct gale_config *config;
	struct galed_site *sites; /* by the index of their settings */
	struct galed_server *servers;
	u32 server_count;
	u8 ticket_secret[GALED_DIGEST]; /* from secret_file, if there is one */
};

/* Returns NULL and fills error if a file is refused. Warnings go to stderr. */
struct galed_keyring *galed_keyring_load(const struct gale_config *config,
					 struct gale_config_error *error);
void galed_keyring_free(struct galed_keyring *keyring);

#endif
