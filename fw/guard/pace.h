/* SPDX-License-Identifier: GPL-2.0 */
/* The account of client_min_rate: bytes earn a client time, and keeping Gale waiting spends it. */
#ifndef GALE_GUARD_PACE_H
#define GALE_GUARD_PACE_H

#include <linux/types.h>

/* All zero is a new one. The counters may wrap. */
struct gale_pace {
	s64 credit; /* microseconds */
	u32 moved;
	u32 waits_since; /* milliseconds; 0 while Gale does not wait */
};

/* moved counts all bytes so far, both ways. Returns the milliseconds of credit, or of debt. */
static inline s64 gale_pace_note(struct gale_pace *pace, u32 rate, u32 moved, u32 now, bool waits)
{
	pace->credit += (u64)(moved - pace->moved) * 1000000 / rate;
	if (pace->waits_since)
		pace->credit -= (s64)(now - pace->waits_since) * 1000;
	pace->moved = moved;
	pace->waits_since = waits ? now : 0;
	return pace->credit / 1000;
}

#endif
