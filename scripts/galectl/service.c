// SPDX-License-Identifier: GPL-2.0
/* galectl start, stop and reload. */
#include "scripts/galectl/service.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fw/config/values.h"
#include "lib/version.h"
#include "scripts/galectl/daemon.h"
#include "scripts/galectl/galectl.h"
#include "scripts/galectl/orders.h"
#include "scripts/galectl/process.h"

#define LOCK GALECTL_HOME "/lock"

static void require_root(void)
{
	if (geteuid())
		errx(EXIT_REFUSED, "this needs root: run it with sudo");
}

static void go_on(int signal)
{
}

int galectl_service_seize(void)
{
	int lock;

	require_root();
	mkdir(GALECTL_HOME, 0755);
	lock = open(LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (lock < 0)
		err(EXIT_REFUSED, LOCK);
	if (flock(lock, LOCK_EX | LOCK_NB)) {
		warnx("waiting for another galectl to finish");
		if (flock(lock, LOCK_EX))
			err(EXIT_REFUSED, LOCK);
	}
	signal(SIGINT, go_on);
	signal(SIGTERM, go_on);
	signal(SIGHUP, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	setlinebuf(stdout);
	return lock;
}

bool galectl_service_read_drain(int argc, char **argv, u64 *time)
{
	*time = GALECTL_WHOLE_DRAIN;
	return argc == 1 ||
	       (argc == 3 && !strcmp(argv[1], "--drain") &&
		gale_quantity_scan(argv[2], GALE_TIME, time) && *time <= GALE_MAX_TIME);
}

void galectl_service_require_running(void)
{
	if (!galectl_module_is_loaded())
		errx(EXIT_REFUSED, "Gale is not loaded: run \"galectl start\"");
	if (!strcmp(galectl_module_state().text, "stop"))
		errx(EXIT_REFUSED, "Gale is stopped: run \"galectl start\"");
}

bool galectl_service_take_down(void)
{
	galectl_daemon_stop();
	return galectl_module_unload();
}

bool galectl_service_bring_up(const char *config)
{
	if (!galectl_module_load(GALECTL_RUNNING "/gale.ko", config))
		return false;
	galectl_orders_drain();
	if (galectl_daemon_start(config))
		return true;
	galectl_service_take_down();
	return false;
}

bool galectl_service_resume(const char *config)
{
	return (!strcmp(galectl_module_state().text, "start") || galectl_module_start()) &&
	       (galectl_daemon_find() > 0 || galectl_daemon_start(config));
}

/* The unit then runs the same command, which finds nothing left to do. */
static bool tell_systemd(int lock, const char *verb)
{
	close(lock);
	return !galectl_has_units() || getenv("GALECTL_IN_UNIT") ||
	       GALECTL_RUN("systemctl", verb, "gale.service");
}

/* Symbolic links stay, so that a reload follows one that was switched. */
static void make_absolute(const char *file, char path[PATH_MAX])
{
	char folder[PATH_MAX] = "";

	if (*file != '/' && !getcwd(folder, sizeof(folder)))
		err(EXIT_REFUSED, "the current folder");
	if (snprintf(path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", file) >= PATH_MAX ||
	    strpbrk(path, "\"\n"))
		errx(EXIT_USAGE, "move the file: its path is too long, or has a \" or a newline");
	if (galectl_has_units() && strcmp(path, DEFAULT_FILE))
		errx(EXIT_USAGE, "gale.service reads " DEFAULT_FILE "; make that a link to %s",
		     path);
}

static bool start_anew(const char *config)
{
	struct galectl_module_file module;

	if (!galectl_check_file(config, true)) {
		warnx("correct the file, and start again");
		return false;
	}
	return galectl_release_find(&module) && galectl_release_prepare(&module) &&
	       galectl_release_switch() && galectl_service_bring_up(config);
}

/* For a module that insmod or modprobe has loaded. */
static bool adopt(void)
{
	struct galectl_module_file module;

	if (!galectl_release_find(&module))
		return false;
	if (galectl_module_is_loaded_from(&module))
		return galectl_release_prepare(&module) && galectl_release_switch();
	warnx("another build of Gale is loaded: run \"galectl stop\" first");
	return false;
}

static bool start_loaded(const char *wanted)
{
	struct galed_setting config = galectl_module_config();

	if (*config.text != '/' || (wanted && strcmp(wanted, config.text))) {
		warnx("Gale is loaded with %s: run \"galectl stop\" first", config.text);
		return false;
	}
	return (galectl_release_is_kept() || adopt()) && galectl_service_resume(config.text);
}

int galectl_start(int argc, char **argv)
{
	char config[PATH_MAX];
	bool good;
	int lock;

	if (argc > 2 || (argc == 2 && *argv[1] == '-'))
		return galectl_misused();
	make_absolute(argc == 2 ? argv[1] : DEFAULT_FILE, config);
	lock = galectl_service_seize();
	if (galectl_module_is_loaded())
		good = start_loaded(argc == 2 || galectl_has_units() ? config : NULL);
	else
		good = start_anew(config);
	if (!good || !tell_systemd(lock, "start"))
		return EXIT_REFUSED;
	printf("Gale %s runs with %s\n", galectl_module_version().text,
	       galectl_module_config().text);
	return EXIT_OK;
}

int galectl_stop(int argc, char **argv)
{
	u64 time;
	int lock;

	if (!galectl_service_read_drain(argc, argv, &time))
		return galectl_misused();
	lock = galectl_service_seize();
	if ((galectl_module_is_loaded() && !galectl_module_drain(time)) ||
	    !galectl_service_take_down() || !tell_systemd(lock, "stop"))
		return EXIT_REFUSED;
	puts("Gale is stopped and unloaded");
	return EXIT_OK;
}

/* The check shows warnings, and reads the keys even if galed is away. */
static bool reload(void)
{
	struct galed_setting config = galectl_module_config();
	bool can_check =
		*config.text == '/' && !strcmp(galectl_module_version().text, gale_version);

	return (!can_check || galectl_check_file(config.text, false)) && galectl_module_start();
}

int galectl_reload(int argc, char **argv)
{
	if (argc > 1)
		return galectl_misused();
	require_root();
	galectl_service_require_running();
	if (!reload())
		errx(EXIT_REFUSED, "nothing has changed; correct that, and reload again");
	printf("Gale has reloaded %s\n", galectl_module_config().text);
	return EXIT_OK;
}
