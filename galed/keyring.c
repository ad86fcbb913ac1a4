// SPDX-License-Identifier: GPL-2.0
#include "galed/keyring.h"

#include <errno.h>
#include <linux/kernel.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/stat.h>

#include "galed/refusal.h"

#define SHORTEST_SECRET 32

static bool refuse(struct gale_config_error *error, const struct gale_file_name *file,
		   const char *what, const char *cause)
{
	ERR_clear_error();
	return galed_refuse_file(error, file, what, cause);
}

static const char *library_cause(const char *if_unreadable)
{
	unsigned long code = ERR_peek_error();
	int library = ERR_GET_LIB(code);

	if (ERR_SYSTEM_ERROR(code))
		return strerror(ERR_GET_REASON(code));
	if (library == ERR_LIB_SSL && ERR_reason_error_string(code))
		return ERR_reason_error_string(code);
	return if_unreadable;
}

/* Opening a pipe would block. */
static bool check_file(struct gale_config_error *error, const struct gale_file_name *file)
{
	struct stat status;

	if (stat(file->path, &status))
		return refuse(error, file, "cannot read", strerror(errno));
	return S_ISREG(status.st_mode) ||
	       refuse(error, file, "cannot read", "it is not a regular file");
}

static int give_no_password(char *buffer, int size, int writes, void *data)
{
	return -1;
}

static void warn_of_dates(const struct gale_file_name *file, const X509 *certificate)
{
	bool expired = X509_cmp_current_time(X509_get0_notAfter(certificate)) < 0;

	if (expired || X509_cmp_current_time(X509_get0_notBefore(certificate)) > 0)
		fprintf(stderr, "%s:%u:%u: warning: the certificate in \"%s\" %s\n",
			file->place.file, file->place.line, file->place.column, file->path,
			expired ? "has expired" : "is not valid yet");
}

static bool load_key(SSL_CTX *context, const struct gale_file_name *file,
		     struct gale_config_error *error)
{
	BIO *input = BIO_new_file(file->path, "r");
	EVP_PKEY *key = input ? PEM_read_bio_PrivateKey(input, NULL, give_no_password, NULL) : NULL;
	bool fits = key && X509_check_private_key(SSL_CTX_get0_certificate(context), key) &&
		    SSL_CTX_use_PrivateKey(context, key);

	if (!fits)
		refuse(error, file, "cannot use the key in",
		       key ? "it does not belong to the certificate" :
			     library_cause("it holds no private key in PEM without a password"));
	EVP_PKEY_free(key);
	BIO_free(input);
	return fits;
}

static bool load_pairs(SSL_CTX *context, const struct gale_site_tls *tls,
		       struct gale_config_error *error)
{
	int earlier_kind = EVP_PKEY_NONE;

	for (u32 i = 0; i < tls->certificates.count; i++) {
		const struct gale_file_name *file = &tls->certificates.of[i];
		X509 *certificate;
		int kind;

		if (!check_file(error, file) || !check_file(error, &tls->keys.of[i]))
			return false;
		if (!SSL_CTX_use_certificate_chain_file(context, file->path))
			return refuse(error, file, "cannot use the certificate in",
				      library_cause("it holds no certificate in PEM"));
		certificate = SSL_CTX_get0_certificate(context);
		kind = EVP_PKEY_get_base_id(X509_get0_pubkey(certificate));
		if (kind == earlier_kind)
			return refuse(error, file, "cannot use the certificate in",
				      "the site has one with this kind of key already");
		earlier_kind = kind;
		if (!load_key(context, &tls->keys.of[i], error))
			return false;
		warn_of_dates(file, certificate);
	}
	return true;
}

static bool load_authorities(SSL_CTX *context, const struct gale_file_name *file,
			     struct gale_config_error *error)
{
	/* Whatever the operator lists is trusted, also if it is not a root. */
	X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
	X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
	return check_file(error, file) && (SSL_CTX_load_verify_file(context, file->path) ||
					   refuse(error, file, "cannot use the authorities in",
						  library_cause("it holds no certificate in PEM")));
}

static bool digest_file(const char *path, u8 digest[GALED_DIGEST], size_t *size)
{
	EVP_MD_CTX *state = EVP_MD_CTX_new();
	FILE *file = fopen(path, "re");
	bool good = state && file && EVP_DigestInit(state, EVP_sha256());
	u8 block[4096];
	size_t count;

	if (file)
		setbuf(file, NULL);
	for (*size = 0; good && (count = fread(block, 1, sizeof(block), file)); *size += count)
		good = EVP_DigestUpdate(state, block, count);
	good = good && !ferror(file) && EVP_DigestFinal(state, digest, NULL);
	OPENSSL_cleanse(block, sizeof(block));
	EVP_MD_CTX_free(state);
	if (file)
		fclose(file);
	return good;
}

static bool load_client_ca(struct galed_site *site, const struct gale_file_name *file,
			   struct gale_config_error *error)
{
	size_t size;

	if (!load_authorities(site->context, file, error))
		return false;
	SSL_CTX_set_client_CA_list(site->context, SSL_load_client_CA_file(file->path));
	return digest_file(file->path, site->client_ca, &size) ||
	       refuse(error, file, "cannot read", strerror(errno));
}

static bool lack_memory(struct gale_config_error *error)
{
	snprintf(error->text, sizeof(error->text), "out of memory for TLS");
	error->code = -ENOMEM;
	return false;
}

static bool load_site(struct galed_keyring *keyring, const struct gale_site_tls *tls,
		      struct gale_config_error *error)
{
	const struct gale_site_tls *pairs = tls->certificates.count	  ? tls :
					    keyring->config->tls.fallback ?:
									    tls;
	struct galed_site *site = &keyring->sites[tls->index];

	site->context = SSL_CTX_new(TLS_server_method());
	if (!site->context)
		return lack_memory(error);
	SSL_CTX_set_default_passwd_cb(site->context, give_no_password);
	return load_pairs(site->context, pairs, error) &&
	       (!tls->client_ca.path || load_client_ca(site, &tls->client_ca, error));
}

static bool load_server(struct galed_server *server, const struct gale_server_tls *line,
			struct gale_config_error *error)
{
	*server = (struct galed_server){ line, SSL_CTX_new(TLS_client_method()) };
	if (!server->context)
		return lack_memory(error);
	if (line->ca.path)
		return load_authorities(server->context, &line->ca, error);
	return SSL_CTX_set_default_verify_dir(server->context) || lack_memory(error);
}

static bool load_ticket_secret(struct galed_keyring *keyring, struct gale_config_error *error)
{
	const struct gale_file_name *file = &keyring->config->tls.tickets.secret;
	size_t size;

	if (!file->path)
		return true;
	if (!check_file(error, file))
		return false;
	if (!digest_file(file->path, keyring->ticket_secret, &size))
		return refuse(error, file, "cannot read", strerror(errno));
	return size >= SHORTEST_SECRET ||
	       refuse(error, file, "cannot use the secret in", "it has fewer than 32 bytes");
}

static bool load_all(struct galed_keyring *keyring, struct gale_config_error *error)
{
	const struct gale_tls_config *config = &keyring->config->tls;
	const struct gale_server_tls *line;
	u32 lines = 0;

	for (line = config->servers; line; line = line->next)
		lines++;
	keyring->sites = calloc(config->site_count + 1, sizeof(*keyring->sites));
	keyring->servers = calloc(lines + 1, sizeof(*keyring->servers));
	if (!keyring->sites || !keyring->servers)
		return lack_memory(error);
	for (const struct gale_site_tls *tls = config->sites; tls; tls = tls->next)
		if (!load_site(keyring, tls, error))
			return false;
	for (line = config->servers; line; line = line->next)
		if (!load_server(&keyring->servers[keyring->server_count++], line, error))
			return false;
	return load_ticket_secret(keyring, error);
}

struct galed_keyring *galed_keyring_load(const struct gale_config *config,
					 struct gale_config_error *error)
{
	struct galed_keyring *keyring = calloc(1, sizeof(*keyring));

	if (!keyring) {
		lack_memory(error);
		return NULL;
	}
	keyring->config = config;
	if (load_all(keyring, error))
		return keyring;
	galed_keyring_free(keyring);
	return NULL;
}

void galed_keyring_free(struct galed_keyring *keyring)
{
	if (!keyring)
		return;
	for (u32 i = 0; keyring->sites && i < keyring->config->tls.site_count; i++)
		SSL_CTX_free(keyring->sites[i].context);
	for (u32 i = 0; i < keyring->server_count; i++)
		SSL_CTX_free(keyring->servers[i].context);
	free(keyring->sites);
	free(keyring->servers);
	OPENSSL_cleanse(keyring, sizeof(*keyring));
	free(keyring);
}
