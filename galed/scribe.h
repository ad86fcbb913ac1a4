/* SPDX-License-Identifier: GPL-2.0 */
/* The process that turns the module's entries into lines of one open file. It has no privileges. */
#ifndef GALED_SCRIBE_H
#define GALED_SCRIBE_H

#include "galed/worker.h"

/*
 * Returns its id, or -1. It ends when its log does, or on SIGTERM once it has written what was
 * waiting.
 */
pid_t galed_scribe_start(int log, int file, const char *path, bool is_json, struct galed_user user);

#endif
