// SPDX-License-Identifier: GPL-2.0
#include "galed/hello.h"

#include <linux/kernel.h>
#include <string.h>

#include "fw/route/route.h"

/* The best first, each as ALPN has it: behind its length. */
static const struct {
	const u8 *name;
	enum gale_protocol protocol;
} protocols[] = {
	{ "\x02h2", GALE_PROTOCOL_HTTP2 },
	{ "\x08http/1.1", GALE_PROTOCOL_HTTP1 },
	{ "\x08http/1.0", GALE_PROTOCOL_HTTP1 },
};

static int choose_protocol(SSL *ssl, const u8 **chosen, u8 *chosen_length, const u8 *offered,
			   unsigned int length, void *unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		const u8 *name = protocols[i].name;

		if (galed_handshake_of(ssl)->purpose.protocols & BIT(protocols[i].protocol) &&
		    SSL_select_next_proto((u8 **)chosen, chosen_length, name, name[0] + 1, offered,
					  length) == OPENSSL_NPN_NEGOTIATED)
			return SSL_TLSEXT_ERR_OK;
	}
	return SSL_TLSEXT_ERR_ALERT_FATAL;
}

enum gale_protocol galed_hello_protocol(const SSL *ssl)
{
	unsigned int length;
	const u8 *chosen;

	SSL_get0_alpn_selected(ssl, &chosen, &length);
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++)
		if (length == protocols[i].name[0] &&
		    !memcmp(chosen, protocols[i].name + 1, length))
			return protocols[i].protocol;
	return GALE_PROTOCOL_HTTP1;
}

/* The extension is a list with one entry: two lengths with a type between them, and the name. */
static bool read_server_name(SSL *ssl, char *name)
{
	const u8 *extension;
	size_t length;

	name[0] = '\0';
	if (!SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &extension, &length))
		return true;
	if (length <= 5 || length - 5 > GALE_MAX_HOST ||
	    (size_t)(extension[3] << 8 | extension[4]) != length - 5)
		return false;
	length -= extension[length - 1] == '.';
	for (size_t i = 5; i < length; i++) {
		if (extension[i] <= ' ' || extension[i] > '~')
			return false;
		*name++ = gale_ascii_lower(extension[i]);
	}
	*name = '\0';
	return true;
}

/* A ticket is good only for the name and the authorities under which it was issued. */
static bool confine_session(SSL *ssl, const struct galed_site *verifier)
{
	const char *name = galed_handshake_of(ssl)->server_name;
	u8 text[GALED_DIGEST + GALE_MAX_HOST] = {}, digest[GALED_DIGEST];

	if (verifier)
		memcpy(text, verifier->client_ca, GALED_DIGEST);
	memcpy(text + GALED_DIGEST, name, strlen(name));
	return SHA256(text, GALED_DIGEST + strlen(name), digest) &&
	       SSL_set_session_id_context(ssl, digest, sizeof(digest));
}

static int choose_site(SSL *ssl, int *alert, void *unused)
{
	struct galed_handshake *handshake = galed_handshake_of(ssl);
	const struct gale_config *config = handshake->keyring->config;
	const struct galed_site *keys;
	const struct gale_site *site;

	*alert = SSL_AD_UNRECOGNIZED_NAME;
	if (!read_server_name(ssl, handshake->server_name))
		return SSL_CLIENT_HELLO_ERROR;
	site = gale_route_name(config, handshake->purpose.listener, handshake->server_name);
	keys = &handshake->keyring->sites[(site->tls ?: config->tls.fallback)->index];
	handshake->client_ca_id = gale_site_client_ca(site);
	SSL_set_verify(ssl,
		       handshake->client_ca_id ? SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT :
						 SSL_VERIFY_NONE,
		       NULL);
	*alert = SSL_AD_INTERNAL_ERROR;
	return SSL_set_SSL_CTX(ssl, keys->context) &&
	       confine_session(ssl, handshake->client_ca_id ? keys : NULL);
}

void galed_hello_watch(SSL_CTX *context)
{
	SSL_CTX_set_client_hello_cb(context, choose_site, NULL);
	SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
}
