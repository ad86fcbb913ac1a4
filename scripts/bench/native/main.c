// SPDX-License-Identifier: GPL-2.0
/* Contenders take turns at short runs and each keeps its best, so that noise hits none alone. */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "scripts/bench/native/bench.h"

#define ROUNDS 100
#define RUN_NS 100000

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static double time_each(contender *run, const void *job, u32 count)
{
	double start = now_ns();

	if (!run(job, count))
		errx(EXIT_FAILURE, "a contender gave a wrong answer");
	return (now_ns() - start) / count;
}

void race_title(const char *jobs, const char *peer)
{
	printf("\n%-28s %8s %8s %15s %12s\n", jobs, "AVX2", "scalar", peer, "peer / AVX2");
}

/* Fills in each contender's best time. */
static void race_time(const struct race *race, const void *job, int rounds, double best[3])
{
	contender *runs[] = { race->avx2, race->scalar, race->peer };

	best[0] = best[1] = best[2] = INFINITY;
	while (rounds--) {
		for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
			u32 batches = 1 + RUN_NS / best[i] / RACE_BATCH;
			double each = time_each(runs[i], job, RACE_BATCH * batches);

			best[i] = min(best[i], each);
		}
	}
}

void race_run(const struct race *race, const char *name, const void *job)
{
	double best[3];

	race_time(race, job, ROUNDS, best);
	printf("%-28s %8.1f %8.1f %15.1f %12.2f\n", name, best[0], best[1], best[2],
	       best[2] / best[0]);
}

double race_lead(const struct race *race, const void *job)
{
	double best[3];

	race_time(race, job, ROUNDS / 10, best);
	return best[2] / best[0];
}

int main(void)
{
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
		errx(EXIT_FAILURE, "this CPU lacks AVX2 or BMI2");
	printf("Nanoseconds per call in user space, the best of %d runs.\n", ROUNDS);
	bench_parser();
	bench_strings();
	return EXIT_SUCCESS;
}
