/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_HTTP_STATUS_H
#define GALE_HTTP_STATUS_H

#include "lib/chain.h"

/* The status line and the Date of a response that Gale makes itself. now is in Unix seconds. */
void gale_write_status(struct gale_pen *pen, u16 status, s64 now);

#endif
