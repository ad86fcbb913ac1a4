/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the dates of RFC 9110, section 5.6.7. */
#ifndef GALE_CACHE_DATE_H
#define GALE_CACHE_DATE_H

#include "fw/http/head_syntax.h"

/* To Unix seconds. False unless all of the text is a date in one of the three forms. */
bool gale_date_parse(struct gale_text text, s64 *time);

#endif
