// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/release.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "lib/version.h"
#include "scripts/galectl/process.h"

#define SPARE GALECTL_HOME "/spare"
#define PASSING GALECTL_HOME "/passing"

/* The result lasts until the next call. */
static const char *beside_this_program(const char *name)
{
	static char path[PATH_MAX + NAME_MAX];
	char program[PATH_MAX] = "";

	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		err(1, "/proc/self/exe");
	snprintf(path, sizeof(path), "%s/%s", dirname(program), name);
	return path;
}

bool galectl_is_installed(void)
{
	return faccessat(AT_FDCWD, beside_this_program("gale.ko"), F_OK, AT_SYMLINK_NOFOLLOW);
}

bool galectl_has_units(void)
{
	return galectl_is_installed() && sd_booted() > 0;
}

bool galectl_release_find(struct galectl_module_file *module)
{
	bool installed = galectl_is_installed();
	const char *remedy =
		installed ? "install its headers, and run \"dkms autoinstall\"" : "run \"make\"";
	struct utsname host;

	uname(&host);
	if (installed)
		galectl_module_find(host.release, module);
	else
		galectl_module_describe(beside_this_program("gale.ko"), module);
	if (strcmp(module->kernel, host.release))
		warnx("there is no module for Linux %s: %s", host.release, remedy);
	else if (strcmp(module->version, gale_version))
		warnx("%s is version %s, but galectl is %s: %s", module->path, module->version,
		      GALE_VERSION, installed ? "install Gale again" : remedy);
	else
		return true;
	return false;
}

bool galectl_release_is_kept(void)
{
	struct galectl_module_file kept;

	return galectl_module_describe(GALECTL_RUNNING "/gale.ko", &kept) &&
	       galectl_module_is_loaded_from(&kept);
}

bool galectl_release_runs(const struct galectl_module_file *module)
{
	return galectl_module_is_loaded_from(module) &&
	       GALECTL_RUN("cmp", "-s", module->path, GALECTL_RUNNING "/gale.ko") &&
	       GALECTL_RUN("cmp", "-s", beside_this_program("galed"), GALECTL_RUNNING "/galed");
}

/* libkmod knows a compressed module by its content, so the name loses nothing. */
bool galectl_release_prepare(const struct galectl_module_file *module)
{
	char galectl[PATH_MAX + NAME_MAX];

	strcpy(galectl, beside_this_program("galectl"));
	if (GALECTL_RUN("install", "-D", "-t", SPARE, galectl, beside_this_program("galed")) &&
	    GALECTL_RUN("install", "-m644", module->path, SPARE "/gale.ko"))
		return true;
	warnx("cannot copy the programs and the module to " GALECTL_HOME "; make room there");
	return false;
}

static bool move(const char *from, const char *to)
{
	if (!rename(from, to) || errno == ENOENT)
		return true;
	warn("cannot rename %s; remove %s", from, to);
	return false;
}

bool galectl_release_switch(void)
{
	return move(GALECTL_RUNNING, PASSING) && move(SPARE, GALECTL_RUNNING) &&
	       move(PASSING, SPARE);
}
