/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_INET_H
#define GALE_USER_INET_H

#include <arpa/inet.h>
#include <linux/types.h>
#include <stdio.h>

static inline int gale_user_pton(int family, const char *text, int length, u8 *out,
				 const char **end)
{
	char copy[INET6_ADDRSTRLEN];

	*end = text + snprintf(copy, sizeof(copy), "%.*s", length, text);
	return inet_pton(family, copy, out) == 1;
}

#define in4_pton(text, length, out, delimiter, end) gale_user_pton(AF_INET, text, length, out, end)
#define in6_pton(text, length, out, delimiter, end) gale_user_pton(AF_INET6, text, length, out, end)

#endif
