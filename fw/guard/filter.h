/* SPDX-License-Identifier: GPL-2.0 */
/* The netfilter hook that drops a blocked client's packets before TCP sees them. */
#ifndef GALE_GUARD_FILTER_H
#define GALE_GUARD_FILTER_H

#include "fw/config/config.h"

/*
 * Whose ports, trusted proxies and marks count. With NULL, every packet passes. The configuration
 * that it replaces is in use for one more grace period.
 */
void gale_filter_configure(const struct gale_config *config);
bool gale_filter_trusts(const struct gale_address *address);

/* One task at a time may call these, in either state. Attaching can fail for want of memory. */
bool gale_filter_attach(void);
void gale_filter_detach(void);

#endif
