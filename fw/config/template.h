/* SPDX-License-Identifier: GPL-2.0 */
/* Values with variables. */
#ifndef GALE_CONFIG_TEMPLATE_H
#define GALE_CONFIG_TEMPLATE_H

#include "fw/config/loader.h"

#define GALE_MAX_VARIABLES 16 /* in one value */

enum gale_template_kind {
	GALE_TEMPLATE_BODY,
	GALE_TEMPLATE_FIELD,
	GALE_TEMPLATE_URL,
	GALE_TEMPLATE_HOST,
};

/* Whatever its variables hold, the result fits its kind. */
const struct gale_template *gale_read_template(struct gale_loader *loader,
					       const struct gale_word *word,
					       enum gale_template_kind kind);

#endif
