/* SPDX-License-Identifier: GPL-2.0 */
/* What a ClientHello chooses: the site by SNI, and the protocol by ALPN. */
#ifndef GALED_HELLO_H
#define GALED_HELLO_H

#include "galed/handshake.h"

void galed_hello_watch(SSL_CTX *context);
enum gale_protocol galed_hello_protocol(const SSL *ssl);

#endif
