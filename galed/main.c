// SPDX-License-Identifier: GPL-2.0
/* The privileged parent. It reads keys and starts workers, and never sees a client's bytes. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <openssl/rand.h>
#include <poll.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "fw/config/bundle.h"
#include "galed/crew.h"
#include "galed/logs.h"
#include "galed/resolver.h"
#include "galed/setting.h"
#include "lib/version.h"
#include "tls/protocol.h"

#define EXIT_USAGE 2
#define RETRY_MILLISECONDS 250

static const char usage[] =
	"usage: galed [--user NAME] FILE\n"
	"\n"
	"Runs the TLS handshakes of the Gale that was loaded with FILE, and writes its access log.\n"
	"Start it as root, after insmod. It stays in the foreground, follows reloads by itself,\n"
	"opens the log anew on SIGUSR1 or SIGHUP, and ends on SIGTERM.\n"
	"\n"
	"  -u, --user NAME  whose rights the workers have; nobody unless given\n"
	"      --version    print the version\n";

static const char *read_arguments(int argc, char **argv)
{
	static const struct option options[] = { { "user", required_argument, NULL, 'u' },
						 { "help", no_argument, NULL, 'h' },
						 { "version", no_argument, NULL, 'V' },
						 {} };
	const char *name = "nobody";
	const struct passwd *user;
	int option;

	while ((option = getopt_long(argc, argv, "u:h", options, NULL)) == 'u')
		name = optarg;
	if (option == 'V') {
		puts("galed " GALE_VERSION);
		exit(EXIT_SUCCESS);
	}
	if (option != -1 || optind != argc - 1) {
		fputs(usage, option == 'h' ? stdout : stderr);
		exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
	}
	user = getpwnam(name);
	if (!user || !user->pw_uid)
		errx(EXIT_USAGE, "there is no user \"%s\" without privileges", name);
	galed_settings.user = (struct galed_user){ user->pw_uid, user->pw_gid };
	return argv[optind];
}

static void require_same_version(void)
{
	struct galed_setting version = galed_setting(GALED_SYSFS "/version");

	if (strcmp(version.text, gale_version))
		errx(EXIT_FAILURE,
		     "the module is version %s, but galed is %s: run \"galectl upgrade\"",
		     version.text, GALE_VERSION);
}

static int attach(void)
{
	int channel = open("/dev/" GALE_DEVICE, O_RDWR), ciphers;
	cpu_set_t cpus;

	if (channel < 0)
		err(EXIT_FAILURE, "%s: cannot open /dev/" GALE_DEVICE,
		    errno == ENOENT ? "load gale.ko first" : "run galed as root");
	require_same_version();
	ciphers = ioctl(channel, GALE_ATTACH, GALE_CHANNEL_VERSION);
	if (ciphers < 0)
		errx(EXIT_FAILURE, errno == EBUSY ? "another galed is attached" :
						    "gale.ko is of another version");
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		err(EXIT_FAILURE, "cannot count the CPUs");
	if (RAND_priv_bytes(galed_settings.ticket_secret, GALED_DIGEST) <= 0)
		errx(EXIT_FAILURE, "there are no random bytes to be had");
	galed_settings.ciphers = ciphers;
	galed_settings.workers = CPU_COUNT(&cpus);
	return channel;
}

static int watch_signals(void)
{
	sigset_t signals;
	int descriptor;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGUSR1);
	/* For the children. While they are blocked, they still reach the descriptor. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGUSR1, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	descriptor = sigprocmask(SIG_BLOCK, &signals, NULL) ?: signalfd(-1, &signals, 0);
	if (descriptor < 0)
		err(EXIT_FAILURE, "cannot wait for signals");
	return descriptor;
}

static bool is_same_file(const char *path, const char *other_path)
{
	struct stat file, other;

	return !strcmp(path, other_path) ||
	       (!stat(path, &file) && !stat(other_path, &other) && file.st_dev == other.st_dev &&
		file.st_ino == other.st_ino);
}

/* Returns false if galed cannot serve the configuration that is in force. */
static bool consider_offer(int channel, const char *path)
{
	static struct {
		struct gale_offer offer;
		u8 bytes[GALE_MAX_BUNDLE];
	} input;
	ssize_t size = read(channel, &input, sizeof(input));
	struct gale_bundle bundle = { input.bytes, size - sizeof(input.offer) };
	struct gale_verdict verdict = { input.offer.serial };

	if (size < 0)
		return true;
	if (input.offer.running && !is_same_file(path, input.bytes)) {
		warnx("the module runs with %s, not with %s", input.bytes, path);
		return false;
	}
	if (!galed_crew_start(verdict.serial, &bundle, &verdict.error) ||
	    !galed_log_start(&bundle, input.offer.running, &verdict.error))
		warnx("%s", verdict.error.text);
	else if (input.offer.running)
		warnx("ready");
	return write(channel, &verdict, sizeof(verdict)) > 0 &&
	       !(verdict.error.code && input.offer.running);
}

static bool is_told_to_end(int signals)
{
	struct signalfd_siginfo signal;

	if (read(signals, &signal, sizeof(signal)) <= 0)
		return false;
	if (signal.ssi_signo == SIGHUP || signal.ssi_signo == SIGUSR1)
		galed_logs_reopen();
	return signal.ssi_signo == SIGINT || signal.ssi_signo == SIGTERM;
}

int main(int argc, char **argv)
{
	galed_resolver_main(argc, argv);

	const char *path = read_arguments(argc, argv);
	struct pollfd events[] = { { watch_signals(), POLLIN }, { attach(), POLLIN }, {} };
	bool good;

	galed_resolver_attach();
	good = consider_offer(events[1].fd, path);
	if (good)
		sd_notify(true, "READY=1");
	while (good) {
		bool missing = galed_crews_tend();

		missing |= galed_logs_tend();
		missing |= galed_resolver_tend(&events[2]);
		if (poll(events, 3, missing ? RETRY_MILLISECONDS : -1) <= 0)
			continue;
		if (events[0].revents && is_told_to_end(events[0].fd))
			break;
		if (events[1].revents)
			good = consider_offer(events[1].fd, path);
	}
	galed_resolver_stop();
	galed_logs_stop();
	galed_crews_stop();
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
