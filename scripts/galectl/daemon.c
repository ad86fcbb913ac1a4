// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/daemon.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "scripts/galectl/process.h"
#include "scripts/galectl/release.h"
#include "tls/protocol.h"

#define LOG GALECTL_HOME "/galed.log"
#define NOTICES GALECTL_HOME "/notify"
#define PATIENCE 30000 /* milliseconds */

pid_t galectl_daemon_find(void)
{
	int channel = open("/dev/" GALE_DEVICE, O_RDWR | O_CLOEXEC);
	pid_t parent = ioctl(channel, GALE_PARENT);

	close(channel);
	return parent;
}

static bool await(struct pollfd *events, int count)
{
	return TEMP_FAILURE_RETRY(poll(events, count, PATIENCE)) > 0;
}

static void end(pid_t process)
{
	struct pollfd ended = { syscall(SYS_pidfd_open, process, 0), POLLIN };

	if (ended.fd < 0)
		return;
	kill(process, SIGTERM);
	kill(process, SIGCONT);
	if (!await(&ended, 1)) {
		kill(process, SIGKILL);
		await(&ended, 1);
	}
	close(ended.fd);
}

/* galed tells this socket what it would tell systemd. */
static int listen_for_readiness(void)
{
	struct sockaddr_un address = { AF_UNIX, NOTICES };
	int notices = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	unlink(NOTICES);
	if (bind(notices, (struct sockaddr *)&address, sizeof(address)) ||
	    setenv("NOTIFY_SOCKET", NOTICES, true)) {
		warn(NOTICES);
		close(notices);
		return -1;
	}
	return notices;
}

static bool becomes_ready(pid_t galed, int notices)
{
	struct pollfd events[] = { { notices, POLLIN },
				   { syscall(SYS_pidfd_open, galed, 0), POLLIN } };
	bool ready = await(events, 2) && !events[1].revents;

	close(events[1].fd);
	if (!ready) {
		end(galed);
		galectl_await(galectl_spawn(GALECTL_WORDS("cat", LOG), STDERR_FILENO, -1));
	}
	return ready;
}

static bool start_in_background(const char *config)
{
	int log = open(LOG, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0640);
	int notices = listen_for_readiness();
	pid_t galed = -1;
	bool ready;

	if (log < 0)
		warn(LOG);
	else if (notices >= 0)
		galed = galectl_spawn(GALECTL_WORDS(GALECTL_RUNNING "/galed", config), log, log);
	ready = galed > 0 && becomes_ready(galed, notices);
	unlink(NOTICES);
	close(notices);
	close(log);
	return ready;
}

static bool start_unit(void)
{
	char since[32];

	snprintf(since, sizeof(since), "--since=@%ld", time(NULL));
	if (GALECTL_RUN("systemctl", "start", "galed.service"))
		return true;
	galectl_await(galectl_spawn(GALECTL_WORDS("journalctl", "--identifier=galed", since,
						  "--output=cat", "--no-pager"),
				    STDERR_FILENO, -1));
	return false;
}

bool galectl_daemon_start(const char *config)
{
	bool ready = galectl_has_units() ? start_unit() : start_in_background(config);

	if (!ready)
		warnx("galed does not start");
	return ready;
}

void galectl_daemon_stop(void)
{
	pid_t parent;

	/* By their order, this job would wait for the stop of gale.service, which waits for it. */
	if (galectl_has_units())
		GALECTL_RUN("systemctl", "stop", "--job-mode=ignore-dependencies", "galed.service");
	parent = galectl_daemon_find();
	if (parent > 0)
		end(parent);
}
