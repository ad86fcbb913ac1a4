/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that resolves DNS names, without privileges. It runs only while the module has
 * names. It is galed run anew and not a fork, so that it holds no private key.
 */
#ifndef GALED_RESOLVER_H
#define GALED_RESOLVER_H

#include <poll.h>
#include <stdbool.h>

/* From now on a reload waits for the answers to its new names. */
void galed_resolver_attach(void);
/* Starts it if it is needed, and says what to poll. True if it is still missing. */
bool galed_resolver_tend(struct pollfd *event);
void galed_resolver_stop(void);

/* Returns only if this process is not the resolver. */
void galed_resolver_main(int argc, char **argv);

#endif
