// SPDX-License-Identifier: GPL-2.0
#include "fw/config/observing.h"

#include <linux/string.h>

#include "fw/config/sites.h"
#include "fw/config/source.h"
#include "fw/config/values.h"

bool gale_parse_access_log(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_option option = { .key = "format=" };
	const struct gale_word *file = entry->values, *format = &option.value;
	struct gale_log_config *log = field;

	if (gale_word_equals(file, "off"))
		return entry->value_count == 1 || gale_refuse_value(loader, entry, file + 1);
	if (!file->quoted && !strncmp(file->text, option.key, strlen(option.key)))
		return gale_refuse_value(loader, entry, file);
	if (!gale_read_options(loader, entry, 1, &option, 1))
		return false;
	log->is_json = format->text && gale_word_equals(format, "json");
	if (format->text && !log->is_json && !gale_word_equals(format, "combined"))
		return gale_refuse(loader, &format->place,
				   GALE_QUOTED " is not a format: combined or json", format->text);
	return gale_read_file_name(loader, file, &log->file);
}

void gale_access_log_finish(struct gale_config *config)
{
	struct gale_log_config *log = &config->log;

	if (log->file.path)
		log->id = gale_identify(2 * config->memory_limit + log->is_json, log->file.path);
}

bool gale_parse_metrics(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	static const struct gale_reply metrics = { .status = 200, .is_metrics = true };
	struct gale_site_draft *draft = field;

	if (!gale_site_begin_action(loader, entry, draft))
		return false;
	draft->site->reply = &metrics;
	return true;
}

bool gale_number_vhost(struct gale_loader *loader, struct gale_site *vhost)
{
	struct gale_config *config = loader->config;

	if (!config->vhosts)
		config->vhosts = gale_keep(loader, loader->vhost_count * sizeof(*config->vhosts));
	if (!config->vhosts)
		return false;
	config->vhosts[config->vhost_count] = vhost->vhost;
	vhost->vhost_number = ++config->vhost_count;
	return true;
}
