// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/process.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t galectl_spawn(const char *const *words, int output, int errors)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t child;

	fflush(stdout);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (output >= 0)
		posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
	if (errors >= 0)
		posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
	errno = posix_spawnp(&child, words[0], &files, &attributes, (char **)words, environ);
	if (errno) {
		warn("cannot run %s", words[0]);
		child = -1;
	}
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return child;
}

bool galectl_await(pid_t child)
{
	int status;

	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

bool galectl_run_quietly(const char *const *words)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	pid_t child = galectl_spawn(words, nowhere, -1);

	close(nowhere);
	return galectl_await(child);
}
