/* SPDX-License-Identifier: GPL-2.0 */
/* What comes before HTTP: a PROXY header, limits on connections, TLS, and the choice of version. */
#ifndef GALE_PROXY_OPENING_H
#define GALE_PROXY_OPENING_H

#include "fw/net/loop.h"

/* The task of a new client. Each step puts the next in its place. */
void gale_opening_run(struct gale_task *task);

#endif
