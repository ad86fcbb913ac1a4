// SPDX-License-Identifier: GPL-2.0
#include "galed/worker.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "galed/handshake.h"

/* A change of user clears the signal for the parent's death, so that comes last. */
void galed_confine(int channel, struct galed_user user, pid_t parent)
{
	static const struct rlimit none;
	sigset_t no_signals;

	sigemptyset(&no_signals);
	if (dup2(channel, GALED_CHANNEL) < 0 || close_range(GALED_CHANNEL + 1, ~0U, 0) ||
	    sigprocmask(SIG_SETMASK, &no_signals, NULL) || chdir("/") || setgroups(0, NULL) ||
	    setgid(user.gid) || setuid(user.uid) || setrlimit(RLIMIT_NPROC, &none) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_DUMPABLE, 0) ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL))
		err(EXIT_FAILURE, "a worker cannot give up its privileges");
	if (getppid() != parent)
		_exit(EXIT_SUCCESS);
}

static void serve(const struct galed_keyring *keyring)
{
	static struct {
		struct gale_tls_task task;
		u8 record[GALE_TLS_MAX_RECORD];
	} input;
	static struct galed_answer answer;
	ssize_t size;

	while ((size = read(GALED_CHANNEL, &input, sizeof(input)))) {
		if (size < 0)
			err(EXIT_FAILURE, "a worker cannot read from the module");
		size = galed_handshake_serve(keyring, &input.task, input.record,
					     size - sizeof(input.task), &answer);
		if (size && write(GALED_CHANNEL, &answer, size) < 0)
			err(EXIT_FAILURE, "a worker cannot write to the module");
		OPENSSL_cleanse(&answer.result, sizeof(answer.result));
	}
}

pid_t galed_worker_start(const struct galed_keyring *keyring, u64 serial, struct galed_user user)
{
	int channel = open("/dev/" GALE_DEVICE, O_RDWR), cause;
	pid_t parent = getpid(), worker;

	if (channel < 0)
		return -1;
	worker = ioctl(channel, GALE_WORK, serial) ?: fork();
	if (!worker) {
		galed_confine(channel, user, parent);
		serve(keyring);
		_exit(EXIT_SUCCESS);
	}
	cause = errno;
	close(channel);
	errno = cause;
	return worker;
}
