// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define SECONDS_PER_TEST 300

static struct {
	const char *name;
	void (*run)(void);
} tests[256];
static size_t test_count;
static char context[512];

void unit_register(const char *name, void (*run)(void))
{
	CHECK(test_count < ARRAY_SIZE(tests));
	tests[test_count].name = name;
	tests[test_count++].run = run;
}

void unit_fail(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "%s:%d: ", file, line);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s%s\n", *context ? "\n\tin: " : "", context);
	_exit(EXIT_FAILURE);
}

void unit_check_number(const char *file, int line, const char *what, s64 got, s64 wanted)
{
	if (got != wanted)
		unit_fail(file, line, "%s is %lld, not %lld", what, got, wanted);
}

void unit_check_string(const char *file, int line, const char *what, const char *got,
		       const char *wanted)
{
	if (!got || strcmp(got, wanted))
		unit_fail(file, line, "%s is \"%s\", not \"%s\"", what, got ?: "(null)", wanted);
}

void unit_context(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(context, sizeof(context), format, arguments);
	va_end(arguments);
}

u32 unit_random(u32 limit)
{
	return (u32)mrand48() % limit;
}

u8 *unit_guarded(size_t size)
{
	size_t page = getpagesize();
	u8 *area = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(area != MAP_FAILED);
	CHECK(!mprotect(area + page, size, PROT_READ | PROT_WRITE));
	return area + page;
}

static bool passes(void (*run)(void))
{
	pid_t child;
	int status;

	fflush(stdout);
	child = fork();
	CHECK(child >= 0);
	if (!child) {
		alarm(SECONDS_PER_TEST);
		run();
		exit(EXIT_SUCCESS);
	}
	return waitpid(child, &status, 0) == child && !status;
}

static bool is_chosen(const char *name, char **choices)
{
	for (char **choice = choices; *choice; choice++)
		if (strstr(name, *choice))
			return true;
	return !*choices;
}

int main(int count, char **arguments)
{
	int status = EXIT_SUCCESS;

	srand48(atol(getenv("UNIT_SEED") ?: "1"));
	for (size_t i = 0; i < test_count; i++) {
		bool passed;

		if (!is_chosen(tests[i].name, arguments + 1))
			continue;
		passed = passes(tests[i].run);
		printf("%s %s %s\n", passed ? "ok" : "FAILED", arguments[0], tests[i].name);
		if (!passed)
			status = EXIT_FAILURE;
	}
	return status;
}
