/* SPDX-License-Identifier: GPL-2.0 */
/* Session tickets. Their keys follow from a secret and the time, so no two workers need to talk. */
#ifndef GALED_TICKETS_H
#define GALED_TICKETS_H

#include "galed/handshake.h"

bool galed_tickets_issue(SSL_CTX *context, const struct gale_tickets_config *config);

#endif
