/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of `galectl route`: a line for each step, or with --json one object. */
#ifndef GALECTL_STEPS_H
#define GALECTL_STEPS_H

#include <linux/compiler.h>

#include "scripts/galectl/galectl.h"

void steps_begin(void);
/* Adds to the text of the step at hand. */
__printf(1, 2) void step_say(const char *format, ...);
/* place may be NULL. */
void step_end(const char *label, const struct gale_place *place);
/* A result that JSON has beside the steps. It takes the value's reference. */
void steps_note(const char *key, json_t *value);
void steps_end(void);

#endif
