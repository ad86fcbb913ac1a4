// SPDX-License-Identifier: GPL-2.0
#include <linux/time.h>

#include "fw/http/status.h"

static const struct {
	u16 status;
	const char *phrase;
} phrases[] = {
	{ 400, "Bad Request" },		  { 408, "Request Timeout" },
	{ 414, "URI Too Long" },	  { 431, "Request Header Fields Too Large" },
	{ 500, "Internal Server Error" }, { 501, "Not Implemented" },
	{ 502, "Bad Gateway" },		  { 503, "Service Unavailable" },
	{ 504, "Gateway Timeout" },	  { 505, "HTTP Version Not Supported" },
};

static const char *phrase_of(u16 status)
{
	u32 index;

	for (index = 0; index < ARRAY_SIZE(phrases); index++)
		if (phrases[index].status == status)
			return phrases[index].phrase;
	return "";
}

void gale_write_status(struct gale_pen *pen, u16 status, s64 now)
{
	struct tm date;

	time64_to_tm(now, 0, &date);
	gale_pen_print(pen, "HTTP/1.1 %u %s\r\nDate: %.3s, %02d %.3s %ld %02d:%02d:%02d GMT\r\n",
		       status, phrase_of(status), &"SunMonTueWedThuFriSat"[3 * date.tm_wday],
		       date.tm_mday, &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * date.tm_mon],
		       date.tm_year + 1900L, date.tm_hour, date.tm_min, date.tm_sec);
}
