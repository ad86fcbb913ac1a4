/* SPDX-License-Identifier: GPL-2.0 */
/* Response times over a sliding window: histograms of this period and the one before it. */
#ifndef GALE_OBSERVE_LATENCY_H
#define GALE_OBSERVE_LATENCY_H

#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/string.h>

/* Four buckets for each doubling, up to nine minutes. */
#define GALE_LATENCY_BUCKETS 96
#define GALE_LATENCY_UNIT 16 /* microseconds */
#define GALE_LATENCY_PERIOD 16384 /* milliseconds */

/* One loop writes it; readers may see a count late. */
struct gale_latency {
	u32 periods[2];
	u32 counts[2][GALE_LATENCY_BUCKETS];
};

struct gale_latency_sum {
	u64 counts[GALE_LATENCY_BUCKETS];
};

static inline u32 gale_latency_bucket(u64 microseconds)
{
	u32 units = min_t(u64, microseconds / GALE_LATENCY_UNIT, BIT(25) - 1);
	u32 shift = __fls(units | 4) - 2;

	return shift * 4 + (units >> shift);
}

static inline void gale_latency_record(struct gale_latency *latency, u64 now, u32 bucket)
{
	u32 period = now / GALE_LATENCY_PERIOD, *counts = latency->counts[period % 2];

	if (unlikely(latency->periods[period % 2] != period)) {
		memset(counts, 0, sizeof(latency->counts[0]));
		latency->periods[period % 2] = period;
	}
	counts[bucket]++;
}

struct seq_file;

void gale_latency_add(struct gale_latency_sum *sum, const struct gale_latency *latency, u64 now);
void gale_latency_show(struct seq_file *file, const struct gale_latency_sum *sum);

#endif
