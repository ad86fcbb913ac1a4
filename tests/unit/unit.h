/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A test program is one file of TEST(name) { ... } blocks. Each runs in a process of its own, so
 * a failed check or a sanitizer's report ends only that test. Arguments choose tests by name.
 */
#ifndef GALE_UNIT_H
#define GALE_UNIT_H

#include <linux/kernel.h>
#include <linux/string.h>
#include <stdlib.h>

#define TEST(name)                                                     \
	static void test_##name(void);                                 \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		unit_register(#name, test_##name);                     \
	}                                                              \
	static void test_##name(void)

#define FAIL(...) unit_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_EQ(got, wanted) unit_check_number(__FILE__, __LINE__, #got, got, wanted)
#define CHECK_STR(got, wanted) unit_check_string(__FILE__, __LINE__, #got, got, wanted)

void unit_register(const char *name, void (*run)(void));
_Noreturn __printf(3, 4) void unit_fail(const char *file, int line, const char *format, ...);
void unit_check_number(const char *file, int line, const char *what, s64 got, s64 wanted);
void unit_check_string(const char *file, int line, const char *what, const char *got,
		       const char *wanted);

/* Names the case at hand, for the report of a failed check. */
__printf(1, 2) void unit_context(const char *format, ...);

/* A number below limit. Every test gets the same sequence, which UNIT_SEED=N changes. */
u32 unit_random(u32 limit);

/* size bytes, a multiple of the page size, between two pages that fault. */
u8 *unit_guarded(size_t size);

#endif
