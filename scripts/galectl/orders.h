/* SPDX-License-Identifier: GPL-2.0 */
/* Drains and blocks, which live in the module and must outlast an upgrade. */
#ifndef GALECTL_ORDERS_H
#define GALECTL_ORDERS_H

#include <stdbool.h>

void galectl_orders_save(void);
/* Drains those of the saved servers that the module knows by now, and says whether that is all. */
bool galectl_orders_drain(void);
/* Waits a little for servers that come from DNS, and warns of what it cannot restore. */
void galectl_orders_restore(void);

#endif
