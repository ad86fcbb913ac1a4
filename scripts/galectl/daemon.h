/* SPDX-License-Identifier: GPL-2.0 */
/* galed's life: in galed.service where Gale has units, and else in the background. */
#ifndef GALECTL_DAEMON_H
#define GALECTL_DAEMON_H

#include <stdbool.h>
#include <sys/types.h>

/* The parent that is attached to the module; 0 if there is none, and -1 if that is not known. */
pid_t galectl_daemon_find(void);
/* Starts the running release's, and waits until it is ready. Says why if it fails. */
bool galectl_daemon_start(const char *config);
/* Ends whichever is attached, and waits for that. */
void galectl_daemon_stop(void);

#endif
