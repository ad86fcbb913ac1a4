/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALECTL_RATES_H
#define GALECTL_RATES_H

#include "scripts/galectl/snapshot.h"

/* Gives the snapshot, and each of its servers, "rates": the growth per second since before. */
void rates_add(json_t *snapshot, const json_t *before, double seconds);

#endif
