/* SPDX-License-Identifier: GPL-2.0 */
/* The key of one direction, in the kernel's crypto API. All zero is none. */
#ifndef GALE_TLS_KEY_H
#define GALE_TLS_KEY_H

#include <crypto/aead.h>
#include <linux/scatterlist.h>

#include "tls/protocol.h"

#define GALE_TLS_MAX_PIECES 32 /* of one record's text */

struct gale_tls_key {
	struct crypto_aead *aead;
	struct gale_tls_secret secret;
	struct gale_tls_suite suite;
	bool needs_fpu;
};

/* One loop's, for one record at a time. The first entry of each list is for the frame. */
struct gale_tls_job {
	struct gale_tls_frame frame;
	u8 type; /* for a list to point at */
	struct scatterlist from[GALE_TLS_MAX_PIECES + 2], to[GALE_TLS_MAX_PIECES + 2];
	struct aead_request request; /* and the cipher's room behind it */
};

#define GALE_TLS_JOB_SIZE SZ_8K

/* These sleep. The first returns the bit of each cipher that the kernel has. */
u32 gale_tls_ciphers_probe(void);
int gale_tls_key_init(struct gale_tls_key *key, struct gale_tls_suite suite,
		      const struct gale_tls_secret *secret);
/* Moves on to the next traffic secret. */
int gale_tls_key_renew(struct gale_tls_key *key);
void gale_tls_key_wipe(struct gale_tls_key *key);

/* False while this softirq has interrupted someone who holds the FPU that the key needs. */
bool gale_tls_key_is_usable(const struct gale_tls_key *key);
/*
 * Seals or opens the record with this prefix, from one of the job's lists into job->to. length
 * includes the tag only where it opens. Returns -EBADMSG if the record is forged.
 */
int gale_tls_key_apply(struct gale_tls_key *key, struct gale_tls_job *job, const u8 *prefix,
		       struct scatterlist *from, u32 length, bool seals);

/* Lists are used again and again, so an entry may still be marked as an end. */
static inline void gale_tls_point(struct scatterlist *entry, struct page *page, u32 offset,
				  u32 length)
{
	sg_unmark_end(entry);
	sg_set_page(entry, nth_page(page, offset / PAGE_SIZE), length, offset % PAGE_SIZE);
}

static inline void gale_tls_point_at(struct scatterlist *entry, const void *data, u32 length)
{
	gale_tls_point(entry, virt_to_page(data), offset_in_page(data), length);
}

#endif
