/* SPDX-License-Identifier: GPL-2.0 */
/* IP addresses of both families in one form, and sets of networks. */
#ifndef GALE_ADDRESS_H
#define GALE_ADDRESS_H

#include <linux/types.h>

/* In network order. An IPv4 address is held as ::ffff:a.b.c.d. */
struct gale_address {
	u8 bytes[16];
};

struct gale_endpoint {
	struct gale_address address;
	u16 port;
};

/* bits counts from the start of the 16 bytes, so an IPv4 /8 has 104. */
struct gale_cidr {
	struct gale_address base;
	u8 bits;
};

/* Sorted, and no network lies in another. */
struct gale_cidr_set {
	const struct gale_cidr *networks;
	u32 count;
};

#define GALE_V4_PREFIX_BITS 96
#define GALE_ADDRESS_TEXT 46
#define GALE_ENDPOINT_TEXT (GALE_ADDRESS_TEXT + 8)

bool gale_address_is_v4(const struct gale_address *address);
/* 0.0.0.0 or :: */
bool gale_address_is_unspecified(const struct gale_address *address);
bool gale_address_parse(struct gale_address *address, const char *text, size_t length);
/* Both return the text's length. An endpoint reads 192.0.2.1:80 or [2001:db8::1]:80. */
int gale_address_format(char text[GALE_ADDRESS_TEXT], const struct gale_address *address);
int gale_endpoint_format(char text[GALE_ENDPOINT_TEXT], const struct gale_endpoint *endpoint);

#define GALE_SPELLING_SIZE 129
/*
 * Writes the family, and then a byte for each of the first bits of an address, so that a network
 * is a prefix of its addresses. Returns the length.
 */
u32 gale_address_spell(u8 out[GALE_SPELLING_SIZE], const struct gale_address *address, u32 bits);

/* Clears the bits of base that lie behind the prefix. */
void gale_cidr_mask(struct gale_cidr *network);
/* A network holds addresses of its own family only: ::/0 has no IPv4 address. */
bool gale_cidr_has(const struct gale_cidr *network, const struct gale_address *address);
/* Makes a set in place from masked networks in any order; may sleep. */
void gale_cidr_set_init(struct gale_cidr_set *set, struct gale_cidr *networks, u32 count);
bool gale_cidr_set_has(const struct gale_cidr_set *set, const struct gale_address *address);

#endif
