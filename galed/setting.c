// SPDX-License-Identifier: GPL-2.0
#include "galed/setting.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct galed_setting galed_setting(const char *format, ...)
{
	struct galed_setting setting = {};
	char path[PATH_MAX];
	va_list arguments;
	FILE *file;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	file = fopen(path, "re");
	if (!file)
		return setting;
	if (fgets(setting.text, sizeof(setting.text), file))
		setting.text[strcspn(setting.text, "\n")] = '\0';
	fclose(file);
	return setting;
}
