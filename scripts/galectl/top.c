// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <getopt.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>

#include "fw/config/values.h"
#include "scripts/galectl/rates.h"
#include "scripts/galectl/screen.h"
#include "scripts/galectl/view.h"

struct top {
	u64 interval, count;
	bool on_screen;
	json_t *snapshot;
	double taken_at; /* in seconds */
	char *text;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void read_options(struct top *top, int argc, char **argv)
{
	static const struct option options[] = { { "interval", required_argument, NULL, 'i' },
						 { "count", required_argument, NULL, 'n' },
						 {} };
	int option;

	while ((option = getopt_long(argc, argv, "i:n:", options, NULL)) == 'i' || option == 'n') {
		if (option == 'n' &&
		    (!gale_quantity_scan(optarg, GALE_NUMBER, &top->count) || !top->count))
			errx(EXIT_USAGE, "--count takes a number from 1");
		if (option == 'i' && (!gale_quantity_scan(optarg, GALE_TIME, &top->interval) ||
				      top->interval < 100 || top->interval > GALE_MAX_TIME))
			errx(EXIT_USAGE, "--interval takes a time from 100ms to 24d, such as 2s");
	}
	if (option != -1 || optind != argc)
		exit(galectl_misused());
}

/* It outlasts an upgrade, during which the module is gone for a moment. */
static void sample(struct top *top)
{
	json_t *before = top->snapshot;
	double time = now();

	top->snapshot = snapshot_take();
	if (top->snapshot)
		rates_add(top->snapshot, before, time - top->taken_at);
	else
		top->snapshot = json_pack("{ss}", "state", "unloaded");
	top->taken_at = time;
	json_decref(before);
}

static void render(struct top *top)
{
	size_t length;
	FILE *out;

	free(top->text);
	out = open_memstream(&top->text, &length);
	if (!out)
		err(EXIT_REFUSED, NULL);
	view_write(out, top->snapshot);
	fclose(out);
}

/* Returns false if the user ends it. */
static bool wait_for_next(const struct top *top)
{
	int left;

	while ((left = top->interval - (now() - top->taken_at) * 1000) > 0) {
		if (!top->on_screen)
			poll(NULL, 0, left);
		else if (!screen_show(top->text ?: "measuring...\n", left))
			return false;
	}
	return !top->on_screen || screen_show(top->text ?: "", 0);
}

static void present(struct top *top)
{
	if (top->on_screen) {
		render(top);
		return;
	}
	if (galectl_json) {
		galectl_print_json(json_incref(top->snapshot));
	} else {
		view_write(stdout, top->snapshot);
		putchar('\n');
	}
	fflush(stdout);
}

int galectl_top(int argc, char **argv)
{
	struct top top = { .interval = 1000 };

	read_options(&top, argc, argv);
	top.taken_at = now();
	top.snapshot = snapshot_take();
	if (!top.snapshot)
		return galectl_proc_failed("/proc/gale/perfstat");
	top.on_screen = !galectl_json && !top.count && screen_open();
	while (wait_for_next(&top)) {
		sample(&top);
		present(&top);
		if (top.count && !--top.count)
			break;
	}
	if (top.on_screen)
		screen_close();
	json_decref(top.snapshot);
	free(top.text);
	return EXIT_OK;
}
