/* SPDX-License-Identifier: GPL-2.0 */
/* The directives of the cache. */
#ifndef GALE_CONFIG_CACHE_H
#define GALE_CONFIG_CACHE_H

#include "fw/config/directives.h"

#define GALE_MAX_CACHE_PATHS 256
#define GALE_MAX_SCOPE_BYTES (16U << 20)
#define GALE_CACHE_BYPASSES 1 /* the variant of cache_bypass */

gale_parse_fn gale_parse_cache_mode, gale_parse_cache_paths, gale_parse_cache_use_stale;
gale_parse_fn gale_parse_cache_purge_acl;

/* Once all sites and groups are complete. */
bool gale_cache_finish(struct gale_loader *loader);

#endif
