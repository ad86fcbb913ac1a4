// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/steps.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

static json_t *results, *steps;
static FILE *step;
static char *text;
static size_t length;

void steps_begin(void)
{
	results = json_object();
	steps = json_array();
}

void step_say(const char *format, ...)
{
	va_list arguments;

	step = step ?: open_memstream(&text, &length);
	if (!step)
		err(EXIT_REFUSED, NULL);
	va_start(arguments, format);
	vfprintf(step, format, arguments);
	va_end(arguments);
}

void step_end(const char *label, const struct gale_place *place)
{
	if (fclose(step))
		err(EXIT_REFUSED, NULL);
	step = NULL;
	if (galectl_json)
		json_array_append_new(steps,
				      json_pack("{sssoso*so*}", "step", label, "text",
						galectl_json_text(text), "file",
						place ? galectl_json_text(place->file) : NULL,
						"line", place ? json_integer(place->line) : NULL));
	else if (place)
		printf("%-10s%s (%s:%u)\n", label, text, place->file, place->line);
	else
		printf("%-10s%s\n", label, text);
	free(text);
}

void steps_note(const char *key, json_t *value)
{
	json_object_set_new(results, key, value);
}

void steps_end(void)
{
	steps_note("steps", steps);
	if (galectl_json)
		galectl_print_json(results);
	else
		json_decref(results);
}
