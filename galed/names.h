/* SPDX-License-Identifier: GPL-2.0 */
/* The resolver's work: it looks up the module's names when they are due, and tells it of changes. */
#ifndef GALED_NAMES_H
#define GALED_NAMES_H

/* file is the module's list of names. Returns once that is empty. */
void galed_names_follow(int file);

#endif
