/* SPDX-License-Identifier: GPL-2.0 */
/* The client table and the blocks. Each is made when first needed, and lasts until the unload. */
#ifndef GALE_GUARD_STATE_H
#define GALE_GUARD_STATE_H

#include "fw/config/config.h"
#include "fw/guard/table.h"

/* Set before any configuration with protection.meters is in force. */
extern struct gale_table *gale_client_table;
/* Signs the cookies of a sticky block that has no secret. */
extern siphash_key_t gale_own_cookie_key;
/* While it is 0, nobody is blocked. */
extern int gale_blocking;

/* These sleep. Only prepare can fail, for want of memory. */
void gale_guard_init(void);
bool gale_guard_prepare(const struct gale_config *config);
/* After a commit. A client table that is far too large for the new limit is begun anew. */
void gale_guard_fit(void);
void gale_guard_exit(void);

bool gale_blocks_have(const struct gale_address *address);

static inline bool gale_is_blocked(const struct gale_address *address)
{
	return unlikely(READ_ONCE(gale_blocking)) && gale_blocks_have(address);
}

/* In softirq, under a configuration with protection.blocks. It never shortens a block. */
void gale_block_offender(const struct gale_address *address, u32 milliseconds);

/* For the operator. They sleep, and are in force when they return 0. */
int gale_block_add(const struct gale_address *address, u32 milliseconds);
int gale_block_lift(const struct gale_address *address);
/* NULL if nobody was ever blocked. */
const struct gale_table *gale_block_table(void);

#endif
