/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_TIME_H
#define GALE_USER_TIME_H

#include <time.h>

static inline void time64_to_tm(time_t seconds, int offset, struct tm *date)
{
	seconds += offset;
	gmtime_r(&seconds, date);
}

#endif
