// SPDX-License-Identifier: GPL-2.0
#include "galed/handshake.h"

#include <err.h>
#include <linux/kernel.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "galed/hello.h"
#include "galed/secrets.h"
#include "galed/tickets.h"

#define OPTIONS                                                                               \
	(SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA | SSL_OP_NO_COMPRESSION | \
	 SSL_OP_NO_RENEGOTIATION)

static const struct {
	const char *modern, *legacy;
} cipher_names[GALE_CIPHER_COUNT] = {
	[GALE_AES_128_GCM] = { "TLS_AES_128_GCM_SHA256:",
			       "ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256:" },
	[GALE_AES_256_GCM] = { "TLS_AES_256_GCM_SHA384:",
			       "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384:" },
	[GALE_CHACHA20_POLY1305] = { "TLS_CHACHA20_POLY1305_SHA256:",
				     "ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-CHACHA20-POLY1305:" },
};

static bool set_policy(SSL_CTX *context, u32 ciphers)
{
	char modern[128] = "", legacy[256] = "";

	for (int i = 0; i < GALE_CIPHER_COUNT; i++) {
		if (ciphers & BIT(i)) {
			strcat(modern, cipher_names[i].modern);
			strcat(legacy, cipher_names[i].legacy);
		}
	}
	SSL_CTX_set_options(context, OPTIONS);
	SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN | SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	galed_secrets_watch(context);
	return SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) &&
	       SSL_CTX_set_max_proto_version(context, TLS1_3_VERSION) &&
	       SSL_CTX_set_ciphersuites(context, modern) &&
	       SSL_CTX_set_cipher_list(context, legacy);
}

bool galed_handshakes_prepare(struct galed_keyring *keyring, u32 ciphers)
{
	const struct gale_tls_config *config = &keyring->config->tls;

	for (u32 i = 0; i < config->site_count; i++) {
		SSL_CTX *context = keyring->sites[i].context;

		galed_hello_watch(context);
		if (!set_policy(context, ciphers) ||
		    !galed_tickets_issue(context, &config->tickets))
			return false;
	}
	for (u32 i = 0; i < keyring->server_count; i++) {
		SSL_CTX *context = keyring->servers[i].context;

		SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
		SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
		if (!set_policy(context, ciphers))
			return false;
	}
	return true;
}

static bool expect_identity(SSL *ssl, const char *name, const struct gale_address *server)
{
	X509_VERIFY_PARAM *parameters = SSL_get0_param(ssl);
	struct gale_address named;
	size_t skipped;

	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	if (name && !gale_address_parse(&named, name, strlen(name)))
		return SSL_set_tlsext_host_name(ssl, name) && SSL_set1_host(ssl, name);
	server = name ? &named : server;
	skipped = gale_address_is_v4(server) ? 12 : 0;
	return X509_VERIFY_PARAM_set1_ip(parameters, server->bytes + skipped,
					 sizeof(server->bytes) - skipped);
}

static bool open_towards_server(struct galed_handshake *handshake)
{
	const struct galed_keyring *keyring = handshake->keyring;
	const struct galed_server *server = keyring->servers;

	while (server->line && server->line->id != handshake->purpose.server_id)
		server++;
	handshake->ssl = server->line ? SSL_new(server->context) : NULL;
	if (!handshake->ssl)
		return false;
	SSL_set_connect_state(handshake->ssl);
	return expect_identity(handshake->ssl, server->line->name, &handshake->purpose.server);
}

static bool open_towards_client(struct galed_handshake *handshake)
{
	const struct gale_site_tls *fallback = handshake->keyring->config->tls.fallback;

	if (fallback)
		handshake->ssl = SSL_new(handshake->keyring->sites[fallback->index].context);
	if (handshake->ssl)
		SSL_set_accept_state(handshake->ssl);
	return handshake->ssl;
}

static void forget(struct galed_handshake *handshake)
{
	if (handshake)
		SSL_free(handshake->ssl);
	OPENSSL_clear_free(handshake, sizeof(*handshake));
}

static struct galed_handshake *begin(const struct galed_keyring *keyring,
				     const struct gale_tls_purpose *purpose)
{
	struct galed_handshake *handshake = OPENSSL_zalloc(sizeof(*handshake));

	if (!handshake)
		return NULL;
	handshake->keyring = keyring;
	handshake->purpose = *purpose;
	if (purpose->server_id ? open_towards_server(handshake) : open_towards_client(handshake)) {
		SSL_set_bio(handshake->ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
		if (SSL_get_rbio(handshake->ssl) && SSL_get_wbio(handshake->ssl) &&
		    SSL_set_app_data(handshake->ssl, handshake))
			return handshake;
	}
	forget(handshake);
	return NULL;
}

/* RFC 2253's form escapes every byte that is not printable ASCII. */
static bool write_subject(const SSL *ssl, u8 *to, u32 *length)
{
	const X509 *certificate = SSL_get0_peer_certificate(ssl);
	BIO *text = BIO_new(BIO_s_mem());
	bool good = text && certificate && SSL_get_verify_result(ssl) == X509_V_OK &&
		    X509_NAME_print_ex(text, X509_get_subject_name(certificate), 0,
				       XN_FLAG_RFC2253) >= 0 &&
		    BIO_pending(text) <= GALE_TLS_MAX_SUBJECT;

	if (good && BIO_pending(text))
		*length = BIO_read(text, to, GALE_TLS_MAX_SUBJECT);
	BIO_free(text);
	return good;
}

static bool conclude(struct galed_handshake *handshake, struct galed_answer *answer)
{
	struct gale_tls_result *result = &answer->result;
	SSL *ssl = handshake->ssl;
	u8 fragments = SSL_SESSION_get_max_fragment_length(SSL_get_session(ssl));

	result->most_text = GALE_TLS_MAX_TEXT;
	if (fragments >= TLSEXT_max_fragment_length_512 &&
	    fragments <= TLSEXT_max_fragment_length_4096)
		result->most_text = 256 << fragments;
	result->protocol = galed_hello_protocol(ssl);
	result->resumed = SSL_session_reused(ssl);
	result->client_ca_id = handshake->client_ca_id;
	result->name_length = strlen(handshake->server_name);
	memcpy(answer->bytes, handshake->server_name, result->name_length);
	if (handshake->client_ca_id &&
	    !write_subject(ssl, answer->bytes + result->name_length, &result->subject_length))
		return false;
	return !SSL_has_pending(ssl) && galed_secrets_export(handshake, result);
}

/* Failures of clients are everyday, and only counted. A server's is the operator's to mend. */
static void explain(const struct galed_handshake *handshake)
{
	long verdict = SSL_get_verify_result(handshake->ssl);
	const char *cause = ERR_reason_error_string(ERR_peek_error());
	char address[GALE_ADDRESS_TEXT];
	static time_t last;

	if (!handshake->purpose.server_id || last == time(NULL))
		return;
	last = time(NULL);
	warnx("no TLS with the server at %.*s: %s",
	      (int)gale_address_format(address, &handshake->purpose.server), address,
	      verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) :
	      cause		   ?:
				     "it failed");
}

static enum gale_tls_progress step(struct galed_handshake *handshake, const u8 *record,
				   size_t length, struct galed_answer *answer)
{
	SSL *ssl = handshake->ssl;
	int status;

	ERR_clear_error();
	if (length && BIO_write(SSL_get_rbio(ssl), record, length) <= 0)
		return GALE_TLS_REFUSED;
	status = SSL_do_handshake(ssl);
	if (status == 1 && conclude(handshake, answer))
		return GALE_TLS_DONE;
	if (status != 1 && SSL_get_error(ssl, status) == SSL_ERROR_WANT_READ)
		return GALE_TLS_GOES_ON;
	explain(handshake);
	return GALE_TLS_REFUSED;
}

static void take_output(SSL *ssl, struct galed_answer *answer)
{
	struct gale_tls_result *result = &answer->result;
	size_t pending = BIO_ctrl_pending(SSL_get_wbio(ssl));

	if (pending > GALE_TLS_MAX_OUTPUT)
		result->progress = GALE_TLS_REFUSED;
	else if (pending)
		result->output_length = BIO_read(
			SSL_get_wbio(ssl),
			answer->bytes + result->name_length + result->subject_length, pending);
}

size_t galed_handshake_serve(const struct galed_keyring *keyring, const struct gale_tls_task *task,
			     const u8 *record, size_t length, struct galed_answer *answer)
{
	struct galed_handshake *handshake = (void *)(uintptr_t)task->cookie;
	struct gale_tls_result *result = &answer->result;

	if (task->cancel) {
		forget(handshake);
		return 0;
	}
	*result = (struct gale_tls_result){ .progress = GALE_TLS_REFUSED };
	handshake = handshake ?: begin(keyring, &task->purpose);
	if (handshake) {
		result->progress = step(handshake, record, length, answer);
		take_output(handshake->ssl, answer);
	}
	if (result->progress == GALE_TLS_GOES_ON)
		result->cookie = (uintptr_t)handshake;
	else
		forget(handshake);
	return sizeof(*result) + result->name_length + result->subject_length +
	       result->output_length;
}
