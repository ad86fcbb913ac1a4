/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes from which a configuration was read, so that galed reads the same ones whatever has
 * become of the files: the first file's path with its NUL, and then each file's size and content.
 */
#ifndef GALE_CONFIG_BUNDLE_H
#define GALE_CONFIG_BUNDLE_H

#include "fw/config/source.h"

#define GALE_MAX_BUNDLE ((GALE_CONFIG_MAX_MIB + 1) << 20)

/* Without them, it is only the path. */
bool gale_bundle_has_files(const struct gale_bundle *bundle);
/* Notes a file that was read. */
bool gale_bundle_add(struct gale_loader *loader, const struct gale_source *source);
/* Keeps the files only where the configuration has work for galed. */
bool gale_bundle_finish(struct gale_loader *loader);
/* Takes the next file from the bundle that the loader was given. */
bool gale_bundle_take(struct gale_loader *loader, const struct gale_word *name,
		      struct gale_source *source);

#endif
