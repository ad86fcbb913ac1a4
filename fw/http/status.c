// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/time.h>

#include "fw/http/status.h"

static const struct {
	u16 status;
	const char *phrase;
} phrases[] = {
	{ 200, "OK" },
	{ 201, "Created" },
	{ 202, "Accepted" },
	{ 204, "No Content" },
	{ 206, "Partial Content" },
	{ 301, "Moved Permanently" },
	{ 302, "Found" },
	{ 303, "See Other" },
	{ 304, "Not Modified" },
	{ 307, "Temporary Redirect" },
	{ 308, "Permanent Redirect" },
	{ 400, "Bad Request" },
	{ 401, "Unauthorized" },
	{ 402, "Payment Required" },
	{ 403, "Forbidden" },
	{ 404, "Not Found" },
	{ 405, "Method Not Allowed" },
	{ 406, "Not Acceptable" },
	{ 408, "Request Timeout" },
	{ 409, "Conflict" },
	{ 410, "Gone" },
	{ 412, "Precondition Failed" },
	{ 413, "Content Too Large" },
	{ 414, "URI Too Long" },
	{ 415, "Unsupported Media Type" },
	{ 416, "Range Not Satisfiable" },
	{ 421, "Misdirected Request" },
	{ 426, "Upgrade Required" },
	{ 429, "Too Many Requests" },
	{ 431, "Request Header Fields Too Large" },
	{ 451, "Unavailable For Legal Reasons" },
	{ 500, "Internal Server Error" },
	{ 501, "Not Implemented" },
	{ 502, "Bad Gateway" },
	{ 503, "Service Unavailable" },
	{ 504, "Gateway Timeout" },
	{ 505, "HTTP Version Not Supported" },
};

const char *gale_status_phrase(u16 status)
{
	u32 index;

	for (index = 0; index < ARRAY_SIZE(phrases); index++)
		if (phrases[index].status == status)
			return phrases[index].phrase;
	return "";
}

void gale_date_format(char text[GALE_DATE_TEXT], s64 time)
{
	struct tm date;

	time64_to_tm(time, 0, &date);
	snprintf(text, GALE_DATE_TEXT, "%.3s, %02u %.3s %04u %02u:%02u:%02u GMT",
		 &"SunMonTueWedThuFriSat"[3 * date.tm_wday], date.tm_mday % 100U,
		 &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * date.tm_mon],
		 (u32)(date.tm_year + 1900) % 10000, date.tm_hour % 100U, date.tm_min % 100U,
		 date.tm_sec % 100U);
}
