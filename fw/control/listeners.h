/* SPDX-License-Identifier: GPL-2.0 */
/* The set of open listeners, kept in step with the configuration under the control lock. */
#ifndef GALE_CONTROL_LISTENERS_H
#define GALE_CONTROL_LISTENERS_H

#include "fw/config/config.h"

/* Binds what is missing. A failure leaves the set as it was; a success must be committed. */
int gale_listeners_prepare(const struct gale_config *config, struct gale_config_error *error);
void gale_listeners_commit(void);
void gale_listeners_stop(void);

#endif
