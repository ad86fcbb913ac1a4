/* SPDX-License-Identifier: GPL-2.0 */
/* gale.ko, as a file and in the kernel. What fails here has said why. */
#ifndef GALECTL_KERNEL_MODULE_H
#define GALECTL_KERNEL_MODULE_H

#include <linux/kernel.h>

#include "galed/setting.h"

#define GALECTL_WHOLE_DRAIN U64_MAX

struct galectl_module_file {
	char path[PATH_MAX];
	char version[64];
	char digest[64]; /* of its sources */
	char kernel[128]; /* the release that it was built for */
	bool is_signed;
};

/* These two say nothing if there is no such module. */
bool galectl_module_describe(const char *path, struct galectl_module_file *file);
bool galectl_module_find(const char *kernel, struct galectl_module_file *file);

bool galectl_module_is_loaded(void);
bool galectl_module_is_loaded_from(const struct galectl_module_file *file);
struct galed_setting galectl_module_version(void);
struct galed_setting galectl_module_config(void);
/* "start" or "stop"; empty in another network namespace. */
struct galed_setting galectl_module_state(void);

/* With the options of modprobe.d. */
bool galectl_module_load(const char *path, const char *config);
/* Starts or reloads. */
bool galectl_module_start(void);
/* Cuts off what is left after so many milliseconds, or at a signal. */
bool galectl_module_drain(u64 time);
bool galectl_module_unload(void);

#endif
