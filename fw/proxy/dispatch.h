/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_PROXY_DISPATCH_H
#define GALE_PROXY_DISPATCH_H

#include "fw/proxy/exchange.h"

/*
 * Takes a new exchange through the stages that need its head, which is gone afterwards. The
 * exchange is then ready to be forwarded, or done and due an answer.
 */
void gale_dispatch(struct gale_exchange *exchange, const struct gale_parcel *parcel);

#endif
