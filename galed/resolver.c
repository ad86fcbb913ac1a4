// SPDX-License-Identifier: GPL-2.0
#include "galed/resolver.h"

#include <ares.h>
#include <err.h>
#include <fcntl.h>
#include <linux/kernel.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "galed/crew.h"
#include "galed/names.h"
#include "lib/resolution.h"

#define TITLE "galed-resolver"

/* What its command line holds behind the title. */
enum {
	NAMES,
	USER,
	GROUP,
	PARENT,
	ARGUMENTS,
};

static int names;
static pid_t resolver;
static time_t started_at;

void galed_resolver_attach(void)
{
	names = open(GALE_NAMES_FILE, O_RDWR | O_CLOEXEC);
	if (names < 0)
		err(EXIT_FAILURE, "cannot open " GALE_NAMES_FILE);
}

static void start(void)
{
	const u32 numbers[] = { [NAMES] = names,
				[USER] = galed_settings.user.uid,
				[GROUP] = galed_settings.user.gid,
				[PARENT] = getpid() };
	char words[ARGUMENTS][16], *arguments[ARGUMENTS + 2] = { TITLE };

	for (u32 i = 0; i < ARGUMENTS; i++)
		sprintf(arguments[i + 1] = words[i], "%u", numbers[i]);
	started_at = time(NULL);
	resolver = fork();
	if (!resolver) {
		fcntl(names, F_SETFD, 0);
		execv("/proc/self/exe", arguments);
	}
	if (resolver <= 0)
		warn("cannot start the resolver");
	if (!resolver)
		_exit(EXIT_FAILURE);
}

/* The crews wait for any child, so it may have been reaped already. */
static bool is_running(void)
{
	if (resolver > 0 && waitpid(resolver, NULL, WNOHANG))
		resolver = 0;
	return resolver > 0;
}

bool galed_resolver_tend(struct pollfd *event)
{
	*event = (struct pollfd){ is_running() ? -1 : names, POLLPRI };
	if (poll(event, 1, 0) <= 0)
		return false;
	event->fd = -1;
	/* At most once a second, in case it dies as soon as it starts. */
	if (started_at != time(NULL))
		start();
	return resolver <= 0;
}

void galed_resolver_stop(void)
{
	if (is_running() && !kill(resolver, SIGKILL))
		waitpid(resolver, NULL, 0);
}

void galed_resolver_main(int argc, char **argv)
{
	u32 numbers[ARGUMENTS];

	if (argc != ARGUMENTS + 1 || strcmp(argv[0], TITLE))
		return;
	for (u32 i = 0; i < ARGUMENTS; i++)
		numbers[i] = strtoul(argv[i + 1], NULL, 10);
	prctl(PR_SET_NAME, TITLE);
	galed_confine(numbers[NAMES], (struct galed_user){ numbers[USER], numbers[GROUP] },
		      numbers[PARENT]);
	if (ares_library_init(ARES_LIB_INIT_ALL))
		errx(EXIT_FAILURE, "c-ares does not start");
	galed_names_follow(GALED_CHANNEL);
	exit(EXIT_SUCCESS);
}
