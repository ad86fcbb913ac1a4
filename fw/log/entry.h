/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What /proc/gale/log gives to galed and galectl. A reader opens it and subscribes. Each read then
 * returns whole entries, or 0 once the log has ended. A reader that fails to put entries into their
 * file writes their number back, as a u64.
 */
#ifndef GALE_LOG_ENTRY_H
#define GALE_LOG_ENTRY_H

#include <linux/ioctl.h>

#include "fw/cache/verdict.h"
#include "fw/route/request.h"
#include "lib/reason.h"

#define GALE_LOG_FILE "/proc/gale/log"
#define GALE_LOG_VERSION (1 << 16 | GALE_VERDICT_NONE << 8 | GALE_REASON_COUNT)
#define GALE_MOST_FOLLOWERS 8

struct gale_subscription {
	u64 version;
	u64 id; /* of a configuration's access_log; 0 for a follower, which gets rings of its own */
};

/* Fails with EPROTO for another version, ESTALE if that log is gone, or EUSERS. */
#define GALE_SUBSCRIBE _IOW('G', 0xf0, struct gale_subscription)

enum gale_entry_text {
	GALE_TEXT_METHOD,
	GALE_TEXT_TARGET,
	GALE_TEXT_HOST,
	GALE_TEXT_REFERER,
	GALE_TEXT_AGENT,
	GALE_TEXT_VHOST,
	GALE_TEXT_COUNT
};

/* With these, a line in the combined format stays under the 4 KiB that GoAccess can read. */
static inline u32 gale_longest_text(enum gale_entry_text which)
{
	static const u16 longest[GALE_TEXT_COUNT] = {
		[GALE_TEXT_METHOD] = 32,	  [GALE_TEXT_TARGET] = 2048,
		[GALE_TEXT_HOST] = GALE_MAX_HOST, [GALE_TEXT_REFERER] = 640,
		[GALE_TEXT_AGENT] = 384,	  [GALE_TEXT_VHOST] = GALE_MAX_HOST + 1,
	};

	return longest[which];
}

/* No entry is larger, and a read needs room for two. */
#define GALE_LARGEST_ENTRY 4096
#define GALE_NO_TIME U64_MAX

enum gale_version {
	GALE_VERSION_UNKNOWN,
	GALE_VERSION_1_0,
	GALE_VERSION_1_1,
	GALE_VERSION_2,
};

/* One request. Its texts follow in their order, as the client sent them, but cut if long. */
struct gale_log_entry {
	u32 size; /* with the texts; a multiple of 8 */
	u32 missed; /* if not 0, this is no request: so many entries found no room in the rings */
	u64 ended_at; /* microseconds since 1970 */
	u64 duration, head_time, server_time; /* microseconds; the last two may be GALE_NO_TIME */
	u64 received, sent; /* bytes of the bodies */
	u8 id[GALE_REQUEST_ID_BYTES];
	struct gale_address client;
	struct gale_endpoint server; /* port 0: the request has reached none */
	u16 status; /* 0: there was no response */
	u16 lengths[GALE_TEXT_COUNT];
	u8 reason, verdict, version, retries;
	bool https;
	u8 texts[];
};

#endif
