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

/* Returns the new process, or -1 with errno. It ends by itself once the module is done with it. */
pid_t galed_worker_start(const struct galed_keyring *keyring, u64 serial, struct galed_user user);

#endif
