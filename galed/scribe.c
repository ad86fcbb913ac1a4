// SPDX-License-Identifier: GPL-2.0
#include "galed/scribe.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "galed/batch.h"
#include "galed/line.h"

#define WRITE_SIZE (128 << 10)
#define LAST_SECONDS 5
#define COMPLAIN_EVERY 10

static const char *path;
static volatile sig_atomic_t is_ending;

/* The alarm is for a file that takes no more, such as a pipe that nobody reads. */
static void begin_ending(int signal)
{
	int cause = errno;

	is_ending = true;
	fcntl(GALED_CHANNEL, F_SETFL, O_NONBLOCK);
	alarm(LAST_SECONDS);
	errno = cause;
}

static void complain(u64 lines, const char *cause)
{
	static time_t quiet_until;
	static u64 total;

	total += lines;
	if (time(NULL) < quiet_until)
		return;
	quiet_until = time(NULL) + COMPLAIN_EVERY;
	warnx("%s has lost %llu lines so far: %s", path, total, cause);
}

/* The part of a line that still fitted would run into the first line that fits again. */
static void take_back(size_t length)
{
	struct stat status;

	if (length && !fstat(STDOUT_FILENO, &status) && S_ISREG(status.st_mode) &&
	    ftruncate(STDOUT_FILENO, status.st_size - length))
		warn("%s ends in the middle of a line", path);
}

static void give_up(const char *start, const char *at, const char *end)
{
	const char *cause = strerror(errno), *last_end = memrchr(start, '\n', at - start);
	u64 lost = 0;

	take_back(at - (last_end ? last_end + 1 : start));
	for (; at < end; at = rawmemchr(at, '\n') + 1)
		lost++;
	complain(lost, cause);
	if (write(GALED_CHANNEL, &lost, sizeof(lost)) < 0)
		warn("cannot have the lost lines counted");
}

static void write_lines(const char *start, const char *end)
{
	ssize_t written;

	for (const char *at = start; at < end; at += written) {
		written = write(STDOUT_FILENO, at, end - at);
		if (written <= 0) {
			give_up(start, at, end);
			return;
		}
	}
}

static void write_batch(const struct galed_batch *batch, bool is_json)
{
	static char text[WRITE_SIZE + GALED_LONGEST_LINE];
	char *end = text;

	for (u32 i = 0; i < batch->count; i++) {
		end = (is_json ? galed_line_json : galed_line_combined)(end, batch->entries[i]);
		if (end - text >= WRITE_SIZE || i == batch->count - 1) {
			write_lines(text, end);
			end = text;
		}
	}
	if (batch->missed)
		complain(batch->missed, "they came while galed was away or behind");
}

static void serve(bool is_json)
{
	static struct galed_batch batch;
	bool is_last;
	ssize_t size;

	do {
		is_last = is_ending;
		size = galed_batch_read(&batch, GALED_CHANNEL);
		write_batch(&batch, is_json);
	} while (size > (is_last ? GALED_BATCH_SIZE / 2 : 0));
}

pid_t galed_scribe_start(int log, int file, const char *file_path, bool is_json,
			 struct galed_user user)
{
	pid_t parent = getpid(), scribe = fork();

	if (scribe)
		return scribe;
	path = file_path;
	tzset();
	prctl(PR_SET_NAME, "galed-log");
	signal(SIGTERM, begin_ending);
	signal(SIGINT, begin_ending);
	signal(SIGXFSZ, SIG_IGN);
	if (dup2(file, STDOUT_FILENO) < 0)
		err(EXIT_FAILURE, "cannot write %s", path);
	galed_confine(log, user, parent);
	serve(is_json);
	_exit(EXIT_SUCCESS);
}
