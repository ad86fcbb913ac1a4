/* SPDX-License-Identifier: GPL-2.0 */
/* net.gale.state, in the network namespace in which Gale serves. */
#ifndef GALE_CONTROL_SYSCTL_H
#define GALE_CONTROL_SYSCTL_H

int gale_sysctl_init(void);
void gale_sysctl_exit(void);

#endif
