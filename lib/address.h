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

struct gale_cidr_set {
	u32 count;
};

#define GALE_ADDRESS_TEXT 46
#define GALE_ENDPOINT_TEXT (GALE_ADDRESS_TEXT + 8)

bool gale_address_is_v4(const struct gale_address *address);
bool gale_address_parse(struct gale_address *address, const char *text, size_t length);
/* Both return the text's length. An endpoint reads 192.0.2.1:80 or [2001:db8::1]:80. */
int gale_address_format(char text[GALE_ADDRESS_TEXT], const struct gale_address *address);
int gale_endpoint_format(char text[GALE_ENDPOINT_TEXT], const struct gale_endpoint *endpoint);
bool gale_cidr_set_has(const struct gale_cidr_set *set, const struct gale_address *address);

#endif
