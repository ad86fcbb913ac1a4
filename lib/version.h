/* SPDX-License-Identifier: GPL-2.0 */
/* Of the module, galed, galectl and the package. The Makefile reads it from here. */
#ifndef GALE_VERSION_H
#define GALE_VERSION_H

#define GALE_VERSION "0.1.0"

/* Compare with this, which stays a string in a program, where the tests can change it. */
extern const char gale_version[];

#endif
