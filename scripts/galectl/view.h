/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot as text for people. */
#ifndef GALECTL_VIEW_H
#define GALECTL_VIEW_H

#include <stdio.h>

#include "scripts/galectl/snapshot.h"

/* Where the snapshot has "rates", it shows those in place of totals. */
void view_write(FILE *out, const json_t *snapshot);

struct figure {
	char text[32];
};

struct figure as_bytes(double bytes);
struct figure as_time(double microseconds);

#endif
