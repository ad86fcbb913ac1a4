/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a file and all that it includes into the tree of entries. */
#ifndef GALE_CONFIG_SYNTAX_H
#define GALE_CONFIG_SYNTAX_H

#include "fw/config/loader.h"

#define GALE_MAX_INCLUDE_DEPTH 8

/* Every entry of the tree is a known directive, in its scope, with a fitting number of values. */
bool gale_syntax_read(struct gale_loader *loader, const char *path);

#endif
