// SPDX-License-Identifier: GPL-2.0
/* Follows the module's log through rings of its own, whether or not there is an access_log. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "fw/config/addresses.h"
#include "fw/config/values.h"
#include "galed/batch.h"
#include "galed/line.h"
#include "scripts/galectl/galectl.h"

/* An entry is shown if it passes all that is set. */
struct filter {
	struct gale_status_range statuses;
	struct gale_cidr client;
	struct gale_endpoint server;
	const char *vhost, *path;
	bool has_client, failed;
	u32 slower; /* milliseconds */
	u32 count; /* 0: no end */
};

static const struct option options[] = {
	{ "status", required_argument, NULL, 's' },
	{ "client", required_argument, NULL, 'c' },
	{ "server", required_argument, NULL, 'e' },
	{ "vhost", required_argument, NULL, 'v' },
	{ "path", required_argument, NULL, 'p' },
	{ "slower", required_argument, NULL, 'l' },
	{ "failed", no_argument, NULL, 'f' },
	{ "count", required_argument, NULL, 'n' },
	{},
};

static bool read_value(struct gale_loader *loader, struct filter *filter, int option,
		       const char *text)
{
	struct gale_word word = { { "galectl" }, text, strlen(text) };

	switch (option) {
	case 's':
		return gale_read_statuses(loader, &word, &filter->statuses);
	case 'c':
		filter->has_client = true;
		return gale_read_network(loader, &word, &filter->client);
	case 'e':
		return gale_read_endpoint(loader, &word, &filter->server);
	case 'l':
		return gale_read_quantity(loader, &word, "--slower", GALE_TIME, 0, GALE_MAX_TIME,
					  &filter->slower);
	case 'n':
		return gale_read_quantity(loader, &word, "--count", GALE_NUMBER, 1, U32_MAX,
					  &filter->count);
	default:
		*(option == 'v' ? &filter->vhost : &filter->path) = text;
		return true;
	}
}

static int read_filter(struct filter *filter, int argc, char **argv)
{
	struct gale_config_error error;
	struct gale_loader loader = { .error = &error };
	int option;

	while ((option = getopt_long(argc, argv, "n:", options, NULL)) != -1) {
		if (option == '?')
			return galectl_misused();
		if (option == 'f') {
			filter->failed = true;
		} else if (!read_value(&loader, filter, option, optarg)) {
			fprintf(stderr, "%s\n", error.text);
			return EXIT_USAGE;
		}
	}
	return optind == argc ? EXIT_OK : galectl_misused();
}

static bool starts_with(const struct gale_log_entry *entry, enum gale_entry_text which,
			const char *text)
{
	return entry->lengths[which] >= strlen(text) &&
	       !memcmp(galed_entry_text(entry, which), text, strlen(text));
}

static bool passes(const struct filter *filter, const struct gale_log_entry *entry)
{
	u32 status = galed_entry_status(entry);

	return status >= filter->statuses.first && status <= filter->statuses.last &&
	       entry->duration >= filter->slower * 1000ULL && (!filter->failed || entry->reason) &&
	       (!filter->has_client || gale_cidr_has(&filter->client, &entry->client)) &&
	       (!filter->server.port ||
		!memcmp(&filter->server, &entry->server, sizeof(entry->server))) &&
	       (!filter->path || starts_with(entry, GALE_TEXT_TARGET, filter->path)) &&
	       (!filter->vhost || (entry->lengths[GALE_TEXT_VHOST] == strlen(filter->vhost) &&
				   starts_with(entry, GALE_TEXT_VHOST, filter->vhost)));
}

/* Returns false once it has shown as many as were asked for. */
static bool show(const struct galed_batch *batch, struct filter *filter)
{
	static char line[GALED_LONGEST_LINE];

	if (batch->missed)
		warnx("%u requests were missed: this output is read too slowly", batch->missed);
	for (u32 i = 0; i < batch->count; i++) {
		const struct gale_log_entry *entry = batch->entries[i];

		if (!passes(filter, entry))
			continue;
		fwrite(line, 1,
		       (galectl_json ? galed_line_json : galed_line_combined)(line, entry) - line,
		       stdout);
		if (filter->count && !--filter->count)
			return false;
	}
	return true;
}

static const char *obstacle(int code)
{
	switch (code) {
	case ENOENT:
		return "Gale is not loaded; start it first";
	case EACCES:
		return "only root may read the log; use sudo";
	case EPROTO:
		return "the running module is of another version; run galectl upgrade";
	case EUSERS:
		return "too many others follow the log; end one of them";
	default:
		return strerror(code);
	}
}

int galectl_log(int argc, char **argv)
{
	static struct galed_batch batch;
	struct filter filter = { .statuses.last = U16_MAX };
	int result = read_filter(&filter, argc, argv), log;
	bool goes_on = true;

	if (result != EXIT_OK)
		return result;
	log = galed_log_subscribe(0);
	if (log < 0)
		errx(EXIT_REFUSED, "%s", obstacle(errno));
	while (goes_on) {
		if (galed_batch_read(&batch, log) <= 0)
			errx(EXIT_REFUSED, "Gale was unloaded");
		goes_on = show(&batch, &filter);
		if (fflush(stdout) || ferror(stdout))
			err(EXIT_REFUSED, "cannot write");
	}
	close(log);
	return EXIT_OK;
}
