/* SPDX-License-Identifier: GPL-2.0 */
/* Times since the start, in the form that Prometheus wants. One loop writes each. */
#ifndef GALE_OBSERVE_HISTOGRAM_H
#define GALE_OBSERVE_HISTOGRAM_H

#include <linux/bitops.h>
#include <linux/minmax.h>

/* One for each doubling from 256 microseconds to 67 seconds, and one for the rest. */
#define GALE_HISTOGRAM_BUCKETS 20
#define GALE_HISTOGRAM_FIRST 256

struct gale_histogram {
	u64 microseconds;
	u64 counts[GALE_HISTOGRAM_BUCKETS];
};

static inline void gale_histogram_record(struct gale_histogram *histogram, u64 microseconds)
{
	u64 bucket = __fls(microseconds / (GALE_HISTOGRAM_FIRST / 2) | 1);

	histogram->microseconds += microseconds;
	histogram->counts[min_t(u64, bucket, GALE_HISTOGRAM_BUCKETS - 1)]++;
}

#endif
