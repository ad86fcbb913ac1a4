// SPDX-License-Identifier: GPL-2.0
#include "fw/config/bundle.h"

#include <linux/string.h>

bool gale_bundle_has_files(const struct gale_bundle *bundle)
{
	return bundle->size > strlen((const char *)bundle->bytes) + 1;
}

bool gale_bundle_add(struct gale_loader *loader, const struct gale_source *source)
{
	struct gale_bundle *file = gale_vector_push(loader, &loader->files, sizeof(*file));

	if (file)
		*file = (struct gale_bundle){ source->data, source->size };
	return file;
}

static u8 *put(u8 *to, const void *bytes, size_t size)
{
	memcpy(to, bytes, size);
	return to + size;
}

bool gale_bundle_finish(struct gale_loader *loader)
{
	const struct gale_config *config = loader->config;
	u32 count =
		gale_tls_is_used(&config->tls) || config->log.file.path ? loader->files.count : 0;
	const struct gale_bundle *files = loader->files.items;
	struct gale_bundle *bundle = &loader->config->bundle;
	const char *path = loader->root.place.file;
	u8 *to;

	bundle->size = strlen(path) + 1;
	for (u32 i = 0; i < count; i++)
		bundle->size += sizeof(files[i].size) + files[i].size;
	bundle->bytes = to = gale_keep(loader, bundle->size);
	if (!to)
		return false;
	to = put(to, path, strlen(path) + 1);
	for (u32 i = 0; i < count; i++) {
		to = put(to, &files[i].size, sizeof(files[i].size));
		to = put(to, files[i].bytes, files[i].size);
	}
	return true;
}

bool gale_bundle_take(struct gale_loader *loader, const struct gale_word *name,
		      struct gale_source *source)
{
	struct gale_bundle *rest = &loader->given;
	size_t size = rest->size;
	u8 *data;

	if (rest->size >= sizeof(size))
		memcpy(&size, rest->bytes, sizeof(size));
	if (rest->size < sizeof(size) || size > rest->size - sizeof(size))
		return gale_refuse(loader, &name->place, "the module has not read this file");
	data = gale_scratch(loader, size + 1);
	if (!data)
		return false;
	*source = (struct gale_source){ source->path, data, size, .inode = rest->size };
	memcpy(data, rest->bytes + sizeof(size), size);
	rest->bytes += sizeof(size) + size;
	rest->size -= sizeof(size) + size;
	return true;
}
