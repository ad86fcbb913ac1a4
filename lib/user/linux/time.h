/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_TIME_H
#define GALE_USER_TIME_H

#include <time.h>

static inline void time64_to_tm(time_t seconds, int offset, struct tm *date)
{
	seconds += offset;
	gmtime_r(&seconds, date);
}

static inline long long mktime64(unsigned int year, unsigned int month, unsigned int day,
				 unsigned int hour, unsigned int minute, unsigned int second)
{
	return timegm(&(struct tm){ .tm_year = (int)year - 1900,
				    .tm_mon = month - 1,
				    .tm_mday = day,
				    .tm_hour = hour,
				    .tm_min = minute,
				    .tm_sec = second });
}

#endif
