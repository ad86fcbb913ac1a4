// SPDX-License-Identifier: GPL-2.0
/* Replaces the running release with this program's. All that can be is done before the gap. */
#include <err.h>
#include <time.h>

#include "lib/version.h"
#include "scripts/galectl/galectl.h"
#include "scripts/galectl/orders.h"
#include "scripts/galectl/process.h"
#include "scripts/galectl/service.h"

enum outcome {
	UPGRADED,
	ROLLED_BACK,
	DOWN,
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static bool has_way_back(const char *config)
{
	if (*config != '/' || !galectl_release_is_kept()) {
		warnx("galectl did not load this Gale, and has no copy to go back to: "
		      "run \"galectl stop\" and \"galectl start\"");
		return false;
	}
	if (galectl_run_quietly(GALECTL_WORDS(GALECTL_RUNNING "/galectl", "check", config)))
		return true;
	warnx("the running version refuses the file, so there would be no way back: "
	      "upgrade first, and add that later");
	return false;
}

static enum outcome swap(const char *config)
{
	if (!galectl_service_take_down())
		return galectl_service_resume(config) ? ROLLED_BACK : DOWN;
	if (galectl_release_switch()) {
		if (galectl_service_bring_up(config))
			return UPGRADED;
		if (!galectl_release_switch())
			return DOWN;
	}
	return galectl_service_bring_up(config) ? ROLLED_BACK : DOWN;
}

static int upgrade(const char *config, u64 time)
{
	struct galed_setting old = galectl_module_version();
	double began, drained, ended;
	enum outcome outcome;

	galectl_orders_save();
	began = now();
	if (!galectl_module_drain(time))
		return EXIT_REFUSED;
	drained = now();
	outcome = swap(config);
	ended = now();
	if (outcome == DOWN)
		errx(EXIT_REFUSED, "Gale is DOWN, since going back failed too: "
				   "correct the above, and run \"galectl start\"");
	galectl_orders_restore();
	if (outcome == UPGRADED)
		printf("Gale %s has replaced %s\n", GALE_VERSION, old.text);
	else
		warnx("the upgrade failed, and Gale %s runs again: correct the above, and retry",
		      old.text);
	printf("the gap was %.2f s: %.2f s to drain and %.2f s to swap\n", ended - began,
	       drained - began, ended - drained);
	return outcome == UPGRADED ? EXIT_OK : EXIT_REFUSED;
}

int galectl_upgrade(int argc, char **argv)
{
	struct galectl_module_file module;
	struct galed_setting config;
	u64 time;

	if (!galectl_service_read_drain(argc, argv, &time))
		return galectl_misused();
	galectl_service_seize();
	galectl_service_require_running();
	if (!galectl_release_find(&module))
		return EXIT_REFUSED;
	if (galectl_release_runs(&module)) {
		puts("Gale " GALE_VERSION " runs already");
		return EXIT_OK;
	}
	config = galectl_module_config();
	if ((*config.text == '/' && !galectl_check_file(config.text, false)) ||
	    !has_way_back(config.text) || !galectl_release_prepare(&module))
		errx(EXIT_REFUSED, "nothing has changed");
	return upgrade(config.text, time);
}
