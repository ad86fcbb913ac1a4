/* SPDX-License-Identifier: GPL-2.0 */
/* The account of client_min_rate: bytes earn a client time, and keeping Gale waiting spends it. */
#ifndef GALE_GUARD_PACE_H
#define GALE_GUARD_PACE_H

#include <linux/kernel.h>

/* All zero is a new one. The counters may wrap. */
struct gale_pace {
	s32 credit; /* milliseconds */
	u32 moved;
	u32 waits_since; /* milliseconds; 0 while Gale does not wait */
};

/* moved counts all bytes so far, both ways. Returns the milliseconds of credit, or of debt. */
static inline s64 gale_pace_note(struct gale_pace *pace, u32 rate, u32 moved, u32 now, bool waits)
{
	u64 earned = (u64)(moved - pace->moved) * 1000 / rate;
	s64 credit = pace->credit + earned - (pace->waits_since ? now - pace->waits_since : 0);

	/* Bytes that are worth less than a millisecond count the next time. */
	pace->moved += (earned * rate + 999) / 1000;
	pace->credit = min_t(s64, credit, U32_MAX / 2);
	pace->waits_since = waits ? now : 0;
	return credit;
}

#endif
