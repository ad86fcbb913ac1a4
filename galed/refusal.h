/* SPDX-License-Identifier: GPL-2.0 */
/* The error for a file that a configuration names, and that cannot be used. */
#ifndef GALED_REFUSAL_H
#define GALED_REFUSAL_H

#include <errno.h>
#include <stdio.h>

#include "fw/config/config.h"

/* Returns false. */
static inline bool galed_refuse_file(struct gale_config_error *error,
				     const struct gale_file_name *file, const char *what,
				     const char *cause)
{
	snprintf(error->text, sizeof(error->text), "%.120s:%u:%u: %s \"%.200s\": %.120s",
		 file->place.file, file->place.line, file->place.column, what, file->path ?: "",
		 cause);
	error->code = -EINVAL;
	return false;
}

#endif
