/* SPDX-License-Identifier: GPL-2.0 */
/* A process that runs handshakes, without privileges. */
#ifndef GALED_WORKER_H
#define GALED_WORKER_H

#include <sys/types.h>

#include "galed/keyring.h"

struct galed_user {
	uid_t uid;
	gid_t gid;
};

#define GALED_CHANNEL 3

/* A new child gives up its rights, and all files but channel, which becomes GALED_CHANNEL. */
void galed_confine(int channel, struct galed_user user, pid_t parent);
/* Returns the new process, or -1 with errno. It ends by itself once the module is done with it. */
pid_t galed_worker_start(const struct galed_keyring *keyring, u64 serial, struct galed_user user);

#endif
