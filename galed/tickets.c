// SPDX-License-Identifier: GPL-2.0
#include "galed/tickets.h"

#include <endian.h>
#include <openssl/core_names.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <string.h>

#define NAME_SIZE 16

/* A key serves for one lifetime, its period. A ticket's name starts with the period's number. */
struct ticket_key {
	u64 period;
	struct {
		u8 cipher[32], mac[24], name[NAME_SIZE - sizeof(u64)];
	} parts;
};

static const struct ticket_key *key_of(const struct galed_keyring *keyring, u64 period)
{
	/* A worker has one keyring for life. */
	static struct ticket_key keys[4];
	struct ticket_key *key = &keys[period % 4];
	u64 number = htobe64(period);

	if (key->period != period && !HMAC(EVP_sha512(), keyring->ticket_secret, GALED_DIGEST,
					   (u8 *)&number, sizeof(number), (u8 *)&key->parts, NULL))
		return NULL;
	key->period = period;
	return key;
}

static bool use_key(const struct ticket_key *key, const u8 *iv, EVP_CIPHER_CTX *cipher,
		    EVP_MAC_CTX *mac, bool seals)
{
	OSSL_PARAM parameters[] = {
		OSSL_PARAM_octet_string(OSSL_MAC_PARAM_KEY, (u8 *)key->parts.mac,
					sizeof(key->parts.mac)),
		OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", strlen("SHA256")),
		OSSL_PARAM_END,
	};

	return EVP_CipherInit_ex(cipher, EVP_aes_256_cbc(), NULL, key->parts.cipher, iv, seals) &&
	       EVP_MAC_CTX_set_params(mac, parameters);
}

/* 0 means no ticket, or a full handshake: neither is an error. */
static int choose_key(SSL *ssl, u8 *name, u8 *iv, EVP_CIPHER_CTX *cipher, EVP_MAC_CTX *mac,
		      int seals)
{
	const struct galed_handshake *handshake = galed_handshake_of(ssl);
	u64 now = time(NULL) / (handshake->keyring->config->tls.tickets.lifetime / 1000);
	u64 number = htobe64(now);
	const struct ticket_key *key;

	if (!seals)
		memcpy(&number, name, sizeof(number));
	/* The next period is good too, for a node whose clock is ahead. */
	key = be64toh(number) - now + 1 <= 2 ? key_of(handshake->keyring, be64toh(number)) : NULL;
	if (!key)
		return 0;
	if (seals) {
		memcpy(mempcpy(name, &number, sizeof(number)), key->parts.name,
		       sizeof(key->parts.name));
		return RAND_bytes(iv, EVP_MAX_IV_LENGTH) > 0 && use_key(key, iv, cipher, mac, true);
	}
	if (memcmp(name + sizeof(number), key->parts.name, sizeof(key->parts.name)) ||
	    !use_key(key, iv, cipher, mac, false))
		return 0;
	/* A chain of tickets would let a client go on for ever with a certificate that has expired. */
	if (handshake->client_ca_id) {
		SSL_set_num_tickets(ssl, 0);
		return 1;
	}
	return SSL_version(ssl) == TLS1_3_VERSION ? 2 : 1;
}

bool galed_tickets_issue(SSL_CTX *context, const struct gale_tickets_config *config)
{
	if (config->off) {
		SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
		return SSL_CTX_set_num_tickets(context, 0);
	}
	SSL_CTX_set_timeout(context, config->lifetime / 1000);
	return SSL_CTX_set_tlsext_ticket_key_evp_cb(context, choose_key);
}
