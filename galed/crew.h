/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The workers of one configuration. A reload starts a new crew with the new keys, while the old
 * one finishes its handshakes.
 */
#ifndef GALED_CREW_H
#define GALED_CREW_H

#include "galed/worker.h"

struct galed_settings {
	struct galed_user user;
	u32 workers; /* in a crew */
	u32 ciphers; /* the bit of each that the kernel has */
	u8 ticket_secret[GALED_DIGEST]; /* for a configuration that names none */
};

extern struct galed_settings galed_settings;

/* Fills error if it fails. A configuration without TLS needs no crew. */
bool galed_crew_start(u64 serial, const struct gale_bundle *bundle,
		      struct gale_config_error *error);
/* Replaces workers that have died, and frees crews that are done. True if some are still missing. */
bool galed_crews_tend(void);
/* Ends all workers, and waits for them. */
void galed_crews_stop(void);

#endif
