// SPDX-License-Identifier: GPL-2.0
#include "galed/secrets.h"

#include <openssl/core_names.h>
#include <openssl/kdf.h>
#include <string.h>

#define EXPANSION "key expansion"

/* The key log is OpenSSL's only way to give out the secrets of TLS 1.3. */
static void note_secret(const SSL *ssl, const char *line)
{
	struct galed_handshake *handshake = galed_handshake_of(ssl);
	struct gale_tls_secret *secret = line[0] == 'C' ? &handshake->client : &handshake->server;
	static const char label[] = "_TRAFFIC_SECRET_0 ";

	if (!strncmp(line + strlen("CLIENT"), label, strlen(label)) &&
	    OPENSSL_hexstr2buf_ex(secret->bytes, sizeof(secret->bytes), NULL,
				  strrchr(line, ' ') + 1, '\0'))
		handshake->secrets_seen++;
}

/* Tickets go out under the traffic secret. A message is reported after its records. */
static void count_records(int sends, int version, int type, const void *bytes, size_t length,
			  SSL *ssl, void *unused)
{
	struct galed_handshake *handshake = galed_handshake_of(ssl);

	if (sends && type == SSL3_RT_HEADER)
		handshake->records_sent++;
	else if (sends && type == SSL3_RT_HANDSHAKE && *(const u8 *)bytes == SSL3_MT_FINISHED)
		handshake->records_sent = 0;
}

void galed_secrets_watch(SSL_CTX *context)
{
	SSL_CTX_set_keylog_callback(context, note_secret);
	SSL_CTX_set_msg_callback(context, count_records);
}

static bool expand_master_key(const SSL *ssl, u8 *block, size_t length)
{
	const EVP_MD *digest = SSL_CIPHER_get_handshake_digest(SSL_get_current_cipher(ssl));
	u8 master[SSL_MAX_MASTER_KEY_LENGTH], seed[sizeof(EXPANSION) - 1 + 2 * SSL3_RANDOM_SIZE];
	size_t size = SSL_SESSION_get_master_key(SSL_get_session(ssl), master, sizeof(master));
	OSSL_PARAM parameters[] = {
		OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST,
						 (char *)EVP_MD_get0_name(digest), 0),
		OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SECRET, master, size),
		OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SEED, seed, sizeof(seed)),
		OSSL_PARAM_END,
	};
	EVP_KDF *function = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_TLS1_PRF, NULL);
	EVP_KDF_CTX *state = EVP_KDF_CTX_new(function);
	u8 *randoms = mempcpy(seed, EXPANSION, strlen(EXPANSION));
	bool good;

	SSL_get_server_random(ssl, randoms, SSL3_RANDOM_SIZE);
	SSL_get_client_random(ssl, randoms + SSL3_RANDOM_SIZE, SSL3_RANDOM_SIZE);
	good = state && EVP_KDF_derive(state, block, length, parameters) > 0;
	OPENSSL_cleanse(master, sizeof(master));
	EVP_KDF_CTX_free(state);
	EVP_KDF_free(function);
	return good;
}

static bool export_legacy(const SSL *ssl, struct gale_tls_suite suite,
			  struct gale_tls_secret *client, struct gale_tls_secret *server)
{
	size_t key = gale_tls_key_length(suite);
	size_t iv = GALE_TLS_NONCE - (gale_tls_prefix_length(suite) - GALE_TLS_HEADER);
	u8 block[2 * (GALE_TLS_MAX_SECRET + GALE_TLS_NONCE)];

	if (!expand_master_key(ssl, block, 2 * (key + iv)))
		return false;
	memcpy(client->bytes, block, key);
	memcpy(server->bytes, block + key, key);
	memcpy(client->iv, block + 2 * key, iv);
	memcpy(server->iv, block + 2 * key + iv, iv);
	/* Each side has sent its Finished under these keys. */
	client->sequence = server->sequence = 1;
	OPENSSL_cleanse(block, sizeof(block));
	return true;
}

bool galed_secrets_export(const struct galed_handshake *handshake, struct gale_tls_result *result)
{
	const SSL *ssl = handshake->ssl;
	struct gale_tls_secret *client = SSL_is_server(ssl) ? &result->receive : &result->send;
	struct gale_tls_secret *server = SSL_is_server(ssl) ? &result->send : &result->receive;
	int cipher = SSL_CIPHER_get_cipher_nid(SSL_get_current_cipher(ssl));

	result->suite.cipher = cipher == NID_aes_128_gcm ? GALE_AES_128_GCM :
			       cipher == NID_aes_256_gcm ? GALE_AES_256_GCM :
							   GALE_CHACHA20_POLY1305;
	result->suite.legacy = SSL_version(ssl) == TLS1_2_VERSION;
	if (result->suite.legacy)
		return export_legacy(ssl, result->suite, client, server);
	*client = handshake->client;
	*server = handshake->server;
	result->send.sequence = handshake->records_sent;
	return handshake->secrets_seen == 2;
}
