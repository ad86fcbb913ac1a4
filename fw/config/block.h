/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the parsers of a block's entries, in an order that makes that of the lines irrelevant. */
#ifndef GALE_CONFIG_BLOCK_H
#define GALE_CONFIG_BLOCK_H

#include "fw/config/directives.h"

struct gale_homes {
	void *of[GALE_HOME_COUNT];
};

/* Gives each of the homes that is not NULL the defaults of its directives that do not repeat. */
bool gale_block_preset(struct gale_loader *loader, const struct gale_homes *homes);
/* Parses a directive's default, as if it stood at the start of the main file. */
bool gale_block_preset_one(struct gale_loader *loader, const struct gale_directive *directive,
			   const struct gale_homes *homes);
/* Declares names, then parses settings, and last the inner blocks, which inherit those. */
bool gale_block_parse(struct gale_loader *loader, const struct gale_entry *block,
		      const struct gale_homes *homes);

#endif
