/* SPDX-License-Identifier: GPL-2.0 */
/* What the checks of "galectl doctor" share. None of them changes anything. */
#ifndef GALECTL_DOCTOR_H
#define GALECTL_DOCTOR_H

#include "scripts/galectl/galectl.h"

/* Records what a check found. */
void galectl_finding(const char *check, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Makes the last finding a problem, with what to do about it. */
void galectl_advise(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* config is NULL if the file is refused. */
void galectl_doctor_host(const struct gale_config *config);

#endif
