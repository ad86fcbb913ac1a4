/* SPDX-License-Identifier: GPL-2.0 */
/* SipHash-2-4, for a little-endian machine. */
#ifndef GALE_USER_SIPHASH_H
#define GALE_USER_SIPHASH_H

#include <linux/types.h>
#include <string.h>

typedef struct {
	u64 key[2];
} siphash_key_t;

static inline void user_sip_mix(u64 *sum, u64 *other, int bits)
{
	*sum += *other;
	*other = (*other << bits | *other >> (64 - bits)) ^ *sum;
}

static inline void user_sip_rounds(u64 v[4], int count)
{
	while (count--) {
		user_sip_mix(&v[0], &v[1], 13);
		user_sip_mix(&v[2], &v[3], 16);
		v[0] = v[0] << 32 | v[0] >> 32;
		user_sip_mix(&v[2], &v[1], 17);
		user_sip_mix(&v[0], &v[3], 21);
		v[2] = v[2] << 32 | v[2] >> 32;
	}
}

static inline u64 siphash(const void *data, size_t length, const siphash_key_t *key)
{
	u64 v[] = { key->key[0] ^ 0x736f6d6570736575, key->key[1] ^ 0x646f72616e646f6d,
		    key->key[0] ^ 0x6c7967656e657261, key->key[1] ^ 0x7465646279746573 };

	for (size_t at = 0; at <= length; at += 8) {
		u64 word = (u64)length << 56;

		memcpy(&word, (const u8 *)data + at, length - at < 8 ? length - at : 8);
		v[3] ^= word;
		user_sip_rounds(v, 2);
		v[0] ^= word;
	}
	v[2] ^= 0xff;
	user_sip_rounds(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}

static inline u64 siphash_2u64(u64 first, u64 second, const siphash_key_t *key)
{
	return siphash((u64[]){ first, second }, 16, key);
}

/* The kernel's has fewer rounds. Its values never leave a machine, so they need not agree. */
typedef siphash_key_t hsiphash_key_t;

static inline u32 hsiphash_4u32(u32 a, u32 b, u32 c, u32 d, const hsiphash_key_t *key)
{
	return siphash((u32[]){ a, b, c, d }, 16, key);
}

#endif
