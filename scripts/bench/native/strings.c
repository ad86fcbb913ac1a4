// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/string.h>
#include <math.h>

#include "lib/alphabet.h"
#include "lib/casecmp.h"
#include "scripts/bench/native/bench.h"

#define LONGEST 16384
#define SWEPT 1500

/* The bytes of a URI. glibc has a vector path only for sets of up to 16, which no field has. */
static const char accepted[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
			       "-._~:/?#[]@!$&'()*+,;=%";
static struct gale_alphabet alphabet;
static char text[LONGEST + 1], lower[LONGEST + 1];

/* The barrier keeps the compiler from making one call of many. */
#define CONTENDER(name, is_right)                        \
	static bool name(const void *job, u32 count)     \
	{                                                \
		u32 length = *(const u32 *)job;          \
		bool right = true;                       \
                                                         \
		while (count--) {                        \
			right &= is_right;               \
			asm volatile("" : : : "memory"); \
		}                                        \
		return right;                            \
	}

CONTENDER(span_avx2, gale_alphabet_span_avx2(&alphabet, text, length) == length)
CONTENDER(span_scalar, gale_alphabet_span_scalar(&alphabet, text, length) == length)
CONTENDER(span_glibc, strspn(text, accepted) == length)
CONTENDER(case_avx2, gale_case_equal_avx2(text, lower, length))
CONTENDER(case_scalar, gale_case_equal_scalar(text, lower, length))
CONTENDER(case_glibc, !strncasecmp(text, lower, length))

static void write_texts(u32 length)
{
	for (u32 at = 0; at <= length; at++) {
		text[at] = at < length ? accepted[at * 7 % strlen(accepted)] : 0;
		lower[at] = tolower(text[at]);
	}
}

static void run_lengths(const struct race *race)
{
	static const u32 lengths[] = { 1, 3, 8, 15, 16, 31, 33, 64, 127, 256, 1500, LONGEST };
	double least = INFINITY;
	char name[40];
	u32 worst = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		write_texts(lengths[i]);
		snprintf(name, sizeof(name), "%u", lengths[i]);
		race_run(race, name, &lengths[i]);
	}
	for (u32 length = 1; length <= SWEPT; length++) {
		double lead;

		write_texts(length);
		lead = race_lead(race, &length);
		worst = lead < least ? length : worst;
		least = min(least, lead);
	}
	write_texts(worst);
	snprintf(name, sizeof(name), "%u, the worst up to %u", worst, SWEPT);
	race_run(race, name, &worst);
}

void bench_strings(void)
{
	for (const char *byte = accepted; *byte; byte++)
		gale_alphabet_add(&alphabet, *byte, *byte);
	race_title("alphabet, bytes", "strspn");
	run_lengths(&(struct race){ span_avx2, span_scalar, span_glibc });
	race_title("case-blind, bytes", "strncasecmp");
	run_lengths(&(struct race){ case_avx2, case_scalar, case_glibc });
}
