/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_OBSERVE_LOG_H
#define GALE_OBSERVE_LOG_H

#include "lib/address.h"
#include "lib/reason.h"

/* Counts a failure, and tells the kernel log at a limited rate. role is "client" or "server". */
void gale_report(enum gale_reason reason, const char *role, const struct gale_endpoint *peer);
/* The same, with the parser's verdict on a server's response as the cause. */
void gale_report_response(enum gale_reason cause, const struct gale_endpoint *server);

#endif
