/* SPDX-License-Identifier: GPL-2.0 */
/* Files of sysfs and procfs that hold one line. galectl reads them too. */
#ifndef GALED_SETTING_H
#define GALED_SETTING_H

#include <limits.h>

#define GALED_SYSFS "/sys/module/gale"

struct galed_setting {
	char text[PATH_MAX]; /* without its newline; empty if the file cannot be read */
};

/* The arguments make the file's path. */
struct galed_setting galed_setting(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
