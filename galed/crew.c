// SPDX-License-Identifier: GPL-2.0
#include "galed/crew.h"

#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "fw/config/bundle.h"
#include "galed/handshake.h"

struct crew {
	struct crew *next;
	u64 serial;
	struct gale_config *config;
	struct galed_keyring *keyring;
	bool dismissed; /* the module wants no more of its workers */
	time_t filled_at;
	pid_t workers[]; /* 0 for an empty place */
};

struct galed_settings galed_settings;
static struct crew *crews;

static void crew_free(struct crew *crew)
{
	galed_keyring_free(crew->keyring);
	gale_config_free(crew->config);
	free(crew);
}

static u32 size_of(const struct crew *crew)
{
	u32 count = 0;

	for (u32 i = 0; i < galed_settings.workers; i++)
		count += !!crew->workers[i];
	return count;
}

static bool fill(struct crew *crew)
{
	for (u32 i = 0; i < galed_settings.workers; i++) {
		pid_t worker = crew->workers[i] ?:
						  galed_worker_start(crew->keyring, crew->serial,
								     galed_settings.user);

		if (worker < 0) {
			crew->dismissed = errno == ESTALE;
			return false;
		}
		crew->workers[i] = worker;
	}
	return true;
}

static bool fail(struct gale_config_error *error, const char *cause)
{
	snprintf(error->text, sizeof(error->text), "galed cannot start its workers: %s", cause);
	error->code = -EINVAL;
	return false;
}

static bool equip(struct crew *crew, struct gale_config_error *error)
{
	crew->keyring = galed_keyring_load(crew->config, error);
	if (!crew->keyring)
		return false;
	if (!crew->config->tls.tickets.secret.path)
		memcpy(crew->keyring->ticket_secret, galed_settings.ticket_secret, GALED_DIGEST);
	if (!galed_settings.ciphers)
		return fail(error, "the kernel has neither AES-GCM nor ChaCha20-Poly1305");
	if (!galed_handshakes_prepare(crew->keyring, galed_settings.ciphers))
		return fail(error, "OpenSSL refuses the versions or ciphers");
	return fill(crew) || crew->dismissed || fail(error, strerror(errno));
}

bool galed_crew_start(u64 serial, const struct gale_bundle *bundle, struct gale_config_error *error)
{
	struct crew *crew;

	if (!gale_bundle_has_files(bundle))
		return true;
	crew = calloc(1, sizeof(*crew) + galed_settings.workers * sizeof(*crew->workers));
	if (!crew)
		return fail(error, strerror(errno));
	crew->serial = serial;
	crew->next = crews;
	crews = crew;
	crew->config = gale_config_load_bundle(bundle, error);
	crew->dismissed = crew->config && !gale_tls_is_used(&crew->config->tls);
	if (crew->config && (crew->dismissed || equip(crew, error)))
		return true;
	crew->dismissed = true;
	return false;
}

static void note_end(pid_t worker, int status)
{
	if (WIFSIGNALED(status))
		warnx("worker %d has died: %s", worker, strsignal(WTERMSIG(status)));
	for (struct crew *crew = crews; crew; crew = crew->next)
		for (u32 i = 0; i < galed_settings.workers; i++)
			if (crew->workers[i] == worker)
				crew->workers[i] = 0;
}

/* At most once a second, in case its workers die as soon as they start. */
static bool refill(struct crew *crew)
{
	if (crew->dismissed || size_of(crew) == galed_settings.workers)
		return true;
	if (crew->filled_at == time(NULL))
		return false;
	crew->filled_at = time(NULL);
	return fill(crew) || crew->dismissed;
}

bool galed_crews_tend(void)
{
	bool missing = false;
	pid_t worker;
	int status;

	while ((worker = waitpid(-1, &status, WNOHANG)) > 0)
		note_end(worker, status);
	for (struct crew **link = &crews, *crew; (crew = *link);) {
		missing |= !refill(crew);
		if (crew->dismissed && !size_of(crew)) {
			*link = crew->next;
			crew_free(crew);
		} else {
			link = &crew->next;
		}
	}
	return missing;
}

void galed_crews_stop(void)
{
	for (struct crew *crew = crews; crew; crew = crew->next)
		for (u32 i = 0; i < galed_settings.workers; i++)
			if (crew->workers[i])
				kill(crew->workers[i], SIGKILL);
	while (wait(NULL) > 0)
		;
}
