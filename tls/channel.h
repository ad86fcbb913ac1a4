/* SPDX-License-Identifier: GPL-2.0 */
/* The device through which galed attaches, and its part in a reload. All of this sleeps. */
#ifndef GALE_TLS_CHANNEL_H
#define GALE_TLS_CHANNEL_H

#include "fw/config/config.h"

int gale_channel_init(void);
void gale_channel_exit(void);

/*
 * Asks galed, if it is attached, to get ready for a configuration. Whatever that returns, one of
 * the next two must follow before the configuration is freed.
 */
int gale_channel_prepare(const struct gale_config *config, struct gale_config_error *error);
void gale_channel_commit(void);
void gale_channel_abort(void);
/* No configuration runs any more. */
void gale_channel_stop(void);

#endif
