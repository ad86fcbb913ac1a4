/* SPDX-License-Identifier: GPL-2.0 */
/* One handshake in a worker. OpenSSL's callbacks find it as their connection's data. */
#ifndef GALED_HANDSHAKE_H
#define GALED_HANDSHAKE_H

#include "galed/keyring.h"
#include "tls/protocol.h"

struct galed_handshake {
	SSL *ssl;
	const struct galed_keyring *keyring;
	struct gale_tls_purpose purpose;
	u64 client_ca_id;
	char server_name[GALE_MAX_HOST + 1];
	/* TLS 1.3 */
	struct gale_tls_secret client, server;
	u32 secrets_seen;
	u64 records_sent; /* since Gale's Finished */
};

/* What a worker writes. */
struct galed_answer {
	struct gale_tls_result result;
	u8 bytes[GALE_MAX_HOST + GALE_TLS_MAX_SUBJECT + GALE_TLS_MAX_OUTPUT];
};

static inline struct galed_handshake *galed_handshake_of(const SSL *ssl)
{
	return SSL_get_app_data(ssl);
}

/* Gives the contexts Gale's policy. ciphers has the bit of each that the kernel can run. */
bool galed_handshakes_prepare(struct galed_keyring *keyring, u32 ciphers);
/* Returns the answer's size, or 0 if the task wants none. */
size_t galed_handshake_serve(const struct galed_keyring *keyring, const struct gale_tls_task *task,
			     const u8 *record, size_t length, struct galed_answer *answer);

#endif
