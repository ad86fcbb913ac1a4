// SPDX-License-Identifier: GPL-2.0
#include <asm/fpu/api.h>
#include <crypto/hash.h>
#include <linux/kmod.h>

#include "fw/net/budget.h"
#include "tls/key.h"

#define LABEL_START "tls13 "

/*
 * The public gcm(aes) of AES-NI hands its work to a thread whenever it cannot have the FPU. The
 * one inside it always runs at once, and leaves that check to its caller.
 */
static bool has_aesni;

static struct crypto_aead *allocate_aead(struct gale_tls_suite suite, bool aesni)
{
	if (suite.cipher == GALE_CHACHA20_POLY1305)
		return crypto_alloc_aead("rfc7539(chacha20,poly1305)", 0, CRYPTO_ALG_ASYNC);
	if (aesni)
		return crypto_alloc_aead("__gcm(aes)", CRYPTO_ALG_INTERNAL,
					 CRYPTO_ALG_INTERNAL | CRYPTO_ALG_ASYNC);
	return crypto_alloc_aead("gcm(aes)", 0, CRYPTO_ALG_ASYNC);
}

static struct crypto_shash *allocate_hmac(struct gale_tls_suite suite)
{
	return crypto_alloc_shash(
		suite.cipher == GALE_AES_256_GCM ? "hmac(sha384)" : "hmac(sha256)", 0, 0);
}

static bool has_aead(struct gale_tls_suite suite, bool aesni)
{
	struct crypto_aead *aead = allocate_aead(suite, aesni);
	bool fits;

	if (IS_ERR(aead))
		return false;
	fits = sizeof(struct gale_tls_job) + crypto_aead_reqsize(aead) <= GALE_TLS_JOB_SIZE;
	crypto_free_aead(aead);
	return fits;
}

u32 gale_tls_ciphers_probe(void)
{
	struct gale_tls_suite suite = {};
	u32 ciphers = 0;

	if (!has_aesni && boot_cpu_has(X86_FEATURE_AES)) {
		request_module("aesni-intel");
		WRITE_ONCE(has_aesni, has_aead(suite, true));
	}
	for (; suite.cipher < GALE_CIPHER_COUNT; suite.cipher++) {
		struct crypto_shash *hmac = allocate_hmac(suite);

		if (IS_ERR(hmac))
			continue;
		crypto_free_shash(hmac);
		ciphers |= has_aead(suite, has_aesni) << suite.cipher;
	}
	return ciphers;
}

/* HKDF-Expand-Label of RFC 8446, for at most one block. */
static int expand(struct crypto_shash *hmac, const char *label, u8 *to, u32 length)
{
	u8 info[32] = { 0, length }, block[GALE_TLS_MAX_SECRET];
	int size = scnprintf(info + 3, sizeof(info) - 4, LABEL_START "%s", label), error;

	/* The string's NUL serves as the length of the empty context. */
	info[2] = size;
	info[size + 4] = 1;
	error = crypto_shash_tfm_digest(hmac, info, size + 5, block);
	memcpy(to, block, length);
	memzero_explicit(block, sizeof(block));
	return error;
}

static int derive(struct gale_tls_key *key, bool next)
{
	struct crypto_shash *hmac = allocate_hmac(key->suite);
	u32 length = gale_tls_key_length(key->suite), size;
	u8 *secret = key->secret.bytes, bytes[32];
	int error;

	if (IS_ERR(hmac))
		return PTR_ERR(hmac);
	size = crypto_shash_digestsize(hmac);
	error = crypto_shash_setkey(hmac, secret, size);
	if (next && !error)
		error = expand(hmac, "traffic upd", secret, size) ?:
				crypto_shash_setkey(hmac, secret, size);
	if (!error)
		error = expand(hmac, "iv", key->secret.iv, GALE_TLS_NONCE) ?:
				expand(hmac, "key", bytes, length);
	if (!error)
		error = crypto_aead_setkey(key->aead, bytes, length);
	memzero_explicit(bytes, sizeof(bytes));
	crypto_free_shash(hmac);
	return error;
}

int gale_tls_key_init(struct gale_tls_key *key, struct gale_tls_suite suite,
		      const struct gale_tls_secret *secret)
{
	bool aesni = READ_ONCE(has_aesni) && suite.cipher != GALE_CHACHA20_POLY1305;
	struct crypto_aead *aead = allocate_aead(suite, aesni);
	int error;

	if (IS_ERR(aead))
		return PTR_ERR(aead);
	gale_budget_charge(ksize(aead));
	*key = (struct gale_tls_key){ aead, *secret, suite, aesni };
	error = crypto_aead_setauthsize(aead, GALE_TLS_TAG);
	if (error)
		return error;
	return suite.legacy ? crypto_aead_setkey(aead, secret->bytes, gale_tls_key_length(suite)) :
			      derive(key, false);
}

int gale_tls_key_renew(struct gale_tls_key *key)
{
	key->secret.sequence = 0;
	return derive(key, true);
}

void gale_tls_key_wipe(struct gale_tls_key *key)
{
	if (key->aead) {
		gale_budget_charge(-ksize(key->aead));
		crypto_free_aead(key->aead);
	}
	memzero_explicit(key, sizeof(*key));
}

bool gale_tls_key_is_usable(const struct gale_tls_key *key)
{
	return (!key->needs_fpu || irq_fpu_usable()) && !gale_fault(GALE_FAULT_CIPHER);
}

int gale_tls_key_apply(struct gale_tls_key *key, struct gale_tls_job *job, const u8 *prefix,
		       struct scatterlist *from, u32 length, bool seals)
{
	struct aead_request *request = &job->request;
	struct gale_tls_frame *frame = &job->frame;
	int error;

	gale_tls_frame(frame, key->suite, key->secret.iv, key->secret.sequence, prefix);
	gale_tls_point_at(job->to, frame->associated, frame->associated_length);
	job->from[0] = job->to[0];
	aead_request_set_tfm(request, key->aead);
	aead_request_set_callback(request, 0, NULL, NULL);
	aead_request_set_ad(request, frame->associated_length);
	aead_request_set_crypt(request, from, job->to, length, frame->nonce);
	error = seals ? crypto_aead_encrypt(request) : crypto_aead_decrypt(request);
	key->secret.sequence += !error;
	return error;
}
