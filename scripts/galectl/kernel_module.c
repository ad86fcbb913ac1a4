// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/kernel_module.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define STATE "/proc/sys/net/gale/state"
#define UNLOAD_TRIES 500
#define UNLOAD_PAUSE 10000 /* microseconds */

/* Errors are told here, in better words than the library's. */
static struct kmod_ctx *open_library(const char *folder)
{
	struct kmod_ctx *library = kmod_new(folder, NULL);

	if (!library)
		errx(1, "out of memory");
	kmod_set_log_priority(library, 0);
	return library;
}

static void note(struct galectl_module_file *file, const char *key, const char *value)
{
	if (!strcmp(key, "version"))
		snprintf(file->version, sizeof(file->version), "%s", value);
	else if (!strcmp(key, "srcversion"))
		snprintf(file->digest, sizeof(file->digest), "%s", value);
	else if (!strcmp(key, "vermagic"))
		snprintf(file->kernel, sizeof(file->kernel), "%.*s", (int)strcspn(value, " "),
			 value);
	else if (!strcmp(key, "sig_id"))
		file->is_signed = true;
}

/* Takes both references. */
static bool describe(struct kmod_ctx *library, struct kmod_module *module,
		     struct galectl_module_file *file)
{
	struct kmod_list *list = NULL, *each;

	*file = (struct galectl_module_file){};
	if (module && kmod_module_get_info(module, &list) > 0) {
		snprintf(file->path, sizeof(file->path), "%s", kmod_module_get_path(module));
		kmod_list_foreach(each, list) note(file, kmod_module_info_get_key(each),
						   kmod_module_info_get_value(each));
	}
	kmod_module_info_free_list(list);
	kmod_module_unref(module);
	kmod_unref(library);
	return *file->version;
}

bool galectl_module_describe(const char *path, struct galectl_module_file *file)
{
	struct kmod_ctx *library = open_library(NULL);
	struct kmod_module *module = NULL;

	kmod_module_new_from_path(library, path, &module);
	return describe(library, module, file);
}

bool galectl_module_find(const char *kernel, struct galectl_module_file *file)
{
	struct kmod_module *module = NULL;
	struct kmod_ctx *library;
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "/lib/modules/%s", kernel);
	library = open_library(folder);
	kmod_module_new_from_name(library, "gale", &module);
	return describe(library, module, file);
}

bool galectl_module_is_loaded(void)
{
	return !access(GALED_SYSFS, F_OK);
}

struct galed_setting galectl_module_version(void)
{
	return galed_setting(GALED_SYSFS "/version");
}

bool galectl_module_is_loaded_from(const struct galectl_module_file *file)
{
	return !strcmp(file->version, galectl_module_version().text) &&
	       !strcmp(file->digest, galed_setting(GALED_SYSFS "/srcversion").text);
}

struct galed_setting galectl_module_config(void)
{
	return galed_setting(GALED_SYSFS "/parameters/config");
}

struct galed_setting galectl_module_state(void)
{
	return galed_setting(STATE);
}

/* A module that failed to start is gone, and its /proc/gale/error with it. */
static bool repeat_kernel_log(int log)
{
	static const char mark[] = ";gale: ";
	char record[8192], *text;
	bool any = false;
	ssize_t size;

	while ((size = read(log, record, sizeof(record) - 1)) > 0) {
		record[size] = '\0';
		record[strcspn(record, "\n")] = '\0';
		text = strstr(record, mark);
		if (!text || strstr(text, "taint"))
			continue;
		fprintf(stderr, "%s\n", text + strlen(mark));
		any = true;
	}
	return any;
}

static void explain_load(int error, int log)
{
	bool told = repeat_kernel_log(log);

	if (error == EKEYREJECTED || error == ENOKEY || error == EPERM)
		warnx("the kernel refuses the module: %s. Under Secure Boot, enrol the key that "
		      "signed it: see SECURE BOOT in galectl(8)",
		      strerror(error));
	else if (error == EADDRINUSE)
		warnx("end the program that has the port, or change the listen line; "
		      "\"ss -ltnp\" names it");
	else if (!told)
		warnx("the module does not load: %s; \"dmesg\" may say more", strerror(error));
}

bool galectl_module_load(const char *path, const char *config)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC), error;
	struct kmod_ctx *library = open_library(NULL);
	struct kmod_module *module = NULL;
	char option[PATH_MAX + 16];

	lseek(log, 0, SEEK_END);
	snprintf(option, sizeof(option), "config=\"%s\"", config);
	error = kmod_module_new_from_path(library, path, &module) ?:
								    kmod_module_probe_insert_module(
									    module, KMOD_PROBE_FAIL_ON_LOADED | KMOD_PROBE_IGNORE_COMMAND,
									    option, NULL, NULL, NULL);
	if (error)
		explain_load(-error, log);
	kmod_module_unref(module);
	kmod_unref(library);
	close(log);
	return !error;
}

static bool set_state(const char *state)
{
	int file = open(STATE, O_WRONLY | O_CLOEXEC);
	bool done;

	if (file < 0) {
		if (errno == ENOENT)
			warnx("Gale serves in another network namespace; run galectl there");
		else
			warn(STATE);
		return false;
	}
	done = write(file, state, strlen(state)) > 0;
	if (!done) {
		const char *cause = strerror(errno);
		struct galed_setting error = galed_setting("/proc/gale/error");

		fprintf(stderr, "%s\n", *error.text ? error.text : cause);
	}
	close(file);
	return done;
}

bool galectl_module_start(void)
{
	return set_state("start");
}

static void interrupt(int signal)
{
}

bool galectl_module_drain(u64 time)
{
	/* It repeats, in case the first signal comes before the wait. */
	struct itimerval timer = { .it_interval = { 0, 20000 },
				   .it_value = { time / 1000, time % 1000 * 1000 + 1 } };
	bool done;

	signal(SIGALRM, interrupt);
	if (time != GALECTL_WHOLE_DRAIN)
		setitimer(ITIMER_REAL, &timer, NULL);
	done = set_state("stop");
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	return done;
}

/* The workers of a galed that was killed take a moment to let go of it. */
bool galectl_module_unload(void)
{
	for (int tries = 1; syscall(SYS_delete_module, "gale", O_NONBLOCK) && errno != ENOENT;) {
		if (errno != EWOULDBLOCK || ++tries > UNLOAD_TRIES) {
			warnx("the module does not unload: %s",
			      errno == EWOULDBLOCK ?
				      "it is in use; end what \"fuser -v /dev/gale\" names" :
				      strerror(errno));
			return false;
		}
		usleep(UNLOAD_PAUSE);
	}
	return true;
}
