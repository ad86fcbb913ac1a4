/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the files that a configuration is made of. */
#ifndef GALE_CONFIG_SOURCE_H
#define GALE_CONFIG_SOURCE_H

#include "fw/config/loader.h"

#define GALE_CONFIG_MAX_MIB 16 /* of all files together */

struct gale_source {
	const char *path;
	const u8 *data; /* in scratch memory, with a NUL behind it */
	size_t size;
	u64 device, inode;
};

/* A relative name starts in the folder of the file in which it stands. */
const char *gale_source_path(struct gale_loader *loader, const struct gale_word *name);
/* For a file that galed will open. */
bool gale_read_file_name(struct gale_loader *loader, const struct gale_word *word,
			 struct gale_file_name *name);
/* Mixes a text, which may be NULL, into an id. The result is never 0. */
u64 gale_identify(u64 id, const char *text);
bool gale_source_read(struct gale_loader *loader, const struct gale_word *name,
		      struct gale_source *source);

#endif
