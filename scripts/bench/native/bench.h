/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_BENCH_H
#define GALE_BENCH_H

#include <linux/kernel.h>

/* Every count is a multiple of this. */
#define RACE_BATCH 1024

/* Does the job count times, and says whether every answer was right. */
typedef bool contender(const void *job, u32 count);

struct race {
	contender *avx2;
	contender *scalar;
	contender *peer;
};

void race_title(const char *jobs, const char *peer);
void race_run(const struct race *race, const char *name, const void *job);

/* The peer's time over that with AVX2, from fewer runs. */
double race_lead(const struct race *race, const void *job);

void bench_parser(void);
void bench_strings(void);

#endif
