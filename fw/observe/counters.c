// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>

#include "fw/observe/counters.h"

#define VALUE_COLUMN 40

DEFINE_PER_CPU(struct gale_counters, gale_counters);

#define LABEL(constant, label) label,
static const char *const labels[] = { GALE_COUNTERS(LABEL) };

long gale_counter_read(enum gale_counter counter)
{
	long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(&gale_counters, cpu)->values[counter]);
	return sum;
}

const char *gale_counter_label(enum gale_counter counter)
{
	return labels[counter];
}

bool gale_counter_is_level(enum gale_counter counter)
{
	return strstr(labels[counter], " active") || strstr(labels[counter], " pending") ||
	       counter == GALE_COUNT_FILTER || counter == GALE_COUNT_CACHE_OBJECTS ||
	       counter == GALE_COUNT_CACHE_BYTES;
}

long gale_failures_read(enum gale_reason reason)
{
	long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(&gale_counters, cpu)->failures[reason]);
	return sum;
}

void gale_show(struct seq_file *file, const char *label, const char *format, ...)
{
	size_t column = round_down(strlen(label), 8);
	va_list arguments;

	seq_puts(file, label);
	do {
		seq_putc(file, '\t');
		column += 8;
	} while (column < VALUE_COLUMN);
	seq_puts(file, ": ");
	va_start(arguments, format);
	seq_vprintf(file, format, arguments);
	va_end(arguments);
	seq_putc(file, '\n');
}

void gale_counters_show(struct seq_file *file)
{
	char label[VALUE_COLUMN];
	int index;

	for (index = 0; index < GALE_COUNTER_COUNT; index++)
		gale_show(file, labels[index], "%ld", gale_counter_read(index));
	for (index = GALE_OK + 1; index < GALE_REASON_COUNT; index++) {
		snprintf(label, sizeof(label), "Failures %s", gale_reasons[index].name);
		gale_show(file, label, "%ld", gale_failures_read(index));
	}
}
