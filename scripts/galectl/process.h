/* SPDX-License-Identifier: GPL-2.0 */
/* Other programs. Each gets a session of its own, so that a Ctrl-C or a hangup misses it. */
#ifndef GALECTL_PROCESS_H
#define GALECTL_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#define GALECTL_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* Runs a program, and says whether it succeeded. */
#define GALECTL_RUN(...) galectl_await(galectl_spawn(GALECTL_WORDS(__VA_ARGS__), -1, -1))

/* output and errors replace its stdout and stderr, unless they are -1. Returns -1 on failure. */
pid_t galectl_spawn(const char *const *words, int output, int errors);
bool galectl_await(pid_t child);
/* Like GALECTL_RUN, but only the program's errors are shown. */
bool galectl_run_quietly(const char *const *words);

#endif
