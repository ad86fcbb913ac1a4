// SPDX-License-Identifier: GPL-2.0
#include "fw/config/config.h"

#include <linux/string.h>

#include "fw/config/bundle.h"
#include "fw/config/cache.h"
#include "fw/config/chains.h"
#include "fw/config/clients.h"
#include "fw/config/groups.h"
#include "fw/config/health.h"
#include "fw/config/limits.h"
#include "fw/config/observing.h"
#include "fw/config/syntax.h"
#include "fw/config/tls.h"
#include "fw/config/vhosts.h"

static bool begin(struct gale_loader *loader)
{
	const char *path = loader->root.place.file;
	struct gale_arena arena = {};

	loader->config =
		gale_check_memory(loader, gale_arena_alloc(&arena, sizeof(*loader->config)));
	if (!loader->config)
		return false;
	loader->config->arena = arena;
	path = gale_keep_copy(loader, path, strlen(path));
	if (!path)
		return false;
	loader->root.place.file = path;
	loader->warnings_end = &loader->config->warnings;
	loader->latest = gale_scratch(loader, gale_directive_count * sizeof(*loader->latest));
	loader->top_group = gale_scratch(loader, sizeof(*loader->top_group));
	return loader->latest && loader->top_group;
}

static bool build(struct gale_loader *loader)
{
	struct gale_site_draft top = { .site = &loader->config->top };
	struct gale_homes homes = { {
		[GALE_HOME_CONFIG] = loader->config,
		[GALE_HOME_GROUP] = loader->top_group,
		[GALE_HOME_SITE] = &top,
		[GALE_HOME_CACHE] = &top.site->cache,
	} };

	top.site->group = GALE_NO_GROUP;
	top.site->backup_group = GALE_NO_GROUP;
	top.site->place = loader->root.place;
	return gale_block_preset(loader, &homes) &&
	       gale_block_parse(loader, &loader->root, &homes) &&
	       gale_clients_finish(loader, &homes) && gale_chains_finish(loader) &&
	       gale_vhosts_finish(loader, &top) && gale_groups_finish(loader) &&
	       gale_health_checks_finish(loader) && gale_cache_finish(loader) &&
	       gale_tls_finish(loader) && gale_bundle_finish(loader);
}

static struct gale_config *load(const char *path, struct gale_bundle given,
				struct gale_config_error *error)
{
	struct gale_loader loader = { .error = error,
				      .root.place = { path, 1, 1 },
				      .given = given };
	bool loaded = begin(&loader) && gale_syntax_read(&loader, path) && build(&loader);

	gale_arena_free(&loader.scratch);
	if (!loaded) {
		gale_config_free(loader.config);
		return NULL;
	}
	gale_limits_finish(loader.config);
	gale_access_log_finish(loader.config);
	error->text[0] = '\0';
	error->code = 0;
	return loader.config;
}

struct gale_config *gale_config_load(const char *path, struct gale_config_error *error)
{
	return load(path, (struct gale_bundle){}, error);
}

struct gale_config *gale_config_load_bundle(const struct gale_bundle *bundle,
					    struct gale_config_error *error)
{
	const char *path = (const char *)bundle->bytes;
	size_t taken = strlen(path) + 1;

	return load(path, (struct gale_bundle){ bundle->bytes + taken, bundle->size - taken },
		    error);
}

void gale_config_free(struct gale_config *config)
{
	if (config)
		gale_arena_free(&config->arena);
}

size_t gale_config_size(const struct gale_config *config)
{
	return config->arena.size;
}
