// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>

#include "fw/observe/counters.h"
#include "fw/observe/latency.h"

void gale_latency_add(struct gale_latency_sum *sum, const struct gale_latency *latency, u64 now)
{
	u32 period = now / GALE_LATENCY_PERIOD;
	int half, bucket;

	for (half = 0; half < 2; half++) {
		if (period - READ_ONCE(latency->periods[half]) > 1)
			continue;
		for (bucket = 0; bucket < GALE_LATENCY_BUCKETS; bucket++)
			sum->counts[bucket] += READ_ONCE(latency->counts[half][bucket]);
	}
}

static u64 bucket_start(u32 bucket)
{
	return (bucket < 8 ? bucket : (4ULL + bucket % 4) << (bucket / 4 - 1)) * GALE_LATENCY_UNIT;
}

static u64 percentile(const struct gale_latency_sum *sum, u32 percent)
{
	u64 rank = 0;
	u32 bucket;

	for (bucket = 0; bucket < GALE_LATENCY_BUCKETS; bucket++)
		rank += sum->counts[bucket];
	rank = DIV_ROUND_UP(rank * percent, 100);
	if (!rank)
		return 0;
	for (bucket = 0; rank > sum->counts[bucket]; bucket++)
		rank -= sum->counts[bucket];
	return (bucket_start(bucket) + bucket_start(bucket + 1)) / 2;
}

void gale_latency_show(struct seq_file *file, const struct gale_latency_sum *sum)
{
	gale_show(file, "Response time 50%", "%llu", percentile(sum, 50));
	gale_show(file, "Response time 90%", "%llu", percentile(sum, 90));
	gale_show(file, "Response time 99%", "%llu", percentile(sum, 99));
}
