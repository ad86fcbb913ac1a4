// SPDX-License-Identifier: GPL-2.0
#include "galed/logs.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "fw/config/bundle.h"
#include "galed/batch.h"
#include "galed/crew.h"
#include "galed/refusal.h"
#include "galed/scribe.h"

struct log {
	struct log *next;
	u64 id;
	bool is_json;
	bool is_due; /* a new scribe, with the file opened anew */
	int failure; /* of the last try; it is told only once */
	time_t tried_at;
	pid_t scribe; /* or 0 */
	char path[];
};

static struct log *logs;

/* Whoever reaps the scribe, its id is no longer that of a child. */
static bool has_scribe(struct log *log)
{
	if (log->scribe && waitpid(log->scribe, NULL, WNOHANG))
		log->scribe = 0;
	return log->scribe;
}

static void dismiss(struct log *log)
{
	if (has_scribe(log))
		kill(log->scribe, SIGTERM);
}

/* Opening a pipe that has no reader must not hold up the parent. */
static int open_file(const char *path)
{
	int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_NONBLOCK, 0640);

	if (file >= 0)
		fcntl(file, F_SETFL, O_APPEND);
	return file;
}

/* Returns 0 or an errno. After a failure the old scribe goes on with the old file. */
static int replace_scribe(struct log *log)
{
	int entries = galed_log_subscribe(log->id), file = entries < 0 ? -1 : open_file(log->path);
	pid_t scribe = file < 0 ? -1 :
				  galed_scribe_start(entries, file, log->path, log->is_json,
						     galed_settings.user);
	int failure = scribe < 0 ? errno : 0;

	close(file);
	close(entries);
	log->tried_at = time(NULL);
	log->is_due = failure;
	if (!failure) {
		dismiss(log);
		log->scribe = scribe;
	}
	return failure;
}

static struct log *find_log(u64 id)
{
	struct log *log = logs;

	while (log && log->id != id)
		log = log->next;
	return log;
}

static struct log *new_log(const struct gale_log_config *config)
{
	struct log *log = calloc(1, sizeof(*log) + strlen(config->file.path) + 1);

	if (log) {
		*log = (struct log){ .next = logs, .id = config->id, .is_json = config->is_json };
		strcpy(log->path, config->file.path);
	}
	return log;
}

static bool start(const struct gale_log_config *config, bool is_running,
		  struct gale_config_error *error)
{
	struct log *known = find_log(config->id), *log = known ?: new_log(config);
	int failure = log ? replace_scribe(log) : ENOMEM;

	if (!log || (failure && !known && !is_running)) {
		free(log);
		return galed_refuse_file(error, &config->file, "cannot open", strerror(failure));
	}
	if (!known)
		logs = log;
	return true;
}

bool galed_log_start(const struct gale_bundle *bundle, bool is_running,
		     struct gale_config_error *error)
{
	struct gale_config *config;
	bool good;

	if (!gale_bundle_has_files(bundle))
		return true;
	config = gale_config_load_bundle(bundle, error);
	good = config && (!config->log.id || start(&config->log, is_running, error));
	gale_config_free(config);
	return good;
}

void galed_logs_reopen(void)
{
	for (struct log *log = logs; log; log = log->next) {
		log->is_due = true;
		log->tried_at = 0;
	}
}

/* At most once a second. Returns false once the module has no such log any more. */
static bool tend(struct log *log)
{
	int failure;

	log->is_due |= !has_scribe(log);
	if (!log->is_due || log->tried_at == time(NULL))
		return true;
	failure = replace_scribe(log);
	if (failure == ESTALE)
		return false;
	if (failure && failure != log->failure)
		warnx("cannot open %s, and will keep trying: %s", log->path, strerror(failure));
	log->failure = failure;
	return true;
}

bool galed_logs_tend(void)
{
	bool due = false;

	for (struct log **link = &logs, *log; (log = *link);) {
		if (tend(log)) {
			due |= log->is_due;
			link = &log->next;
		} else {
			*link = log->next;
			free(log);
		}
	}
	return due;
}

void galed_logs_stop(void)
{
	for (struct log *log = logs; log; log = log->next)
		dismiss(log);
}
