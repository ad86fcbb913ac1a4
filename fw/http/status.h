/* SPDX-License-Identifier: GPL-2.0 */
/* Texts for the responses that Gale makes itself. */
#ifndef GALE_HTTP_STATUS_H
#define GALE_HTTP_STATUS_H

#include <linux/types.h>

#define GALE_DATE_TEXT 32

/* Empty for a status that has none. */
const char *gale_status_phrase(u16 status);
/* From Unix seconds. */
void gale_date_format(char text[GALE_DATE_TEXT], s64 time);

#endif
