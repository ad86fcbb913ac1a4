/* SPDX-License-Identifier: GPL-2.0 */
/* Gets out of OpenSSL what the module needs to carry a connection on. */
#ifndef GALED_SECRETS_H
#define GALED_SECRETS_H

#include "galed/handshake.h"

void galed_secrets_watch(SSL_CTX *context);
/* Fills in the suite and both secrets, after a handshake. */
bool galed_secrets_export(const struct galed_handshake *handshake, struct gale_tls_result *result);

#endif
