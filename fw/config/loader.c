// SPDX-License-Identifier: GPL-2.0
#include "fw/config/loader.h"

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#define MAX_WARNINGS 100
#define SHOWN_PATH 160

/* The end of a path says the most. */
static const char *path_tail(const char *path)
{
	size_t length = strlen(path);

	return length > SHOWN_PATH ? path + length - SHOWN_PATH : path;
}

/* The length of the printable UTF-8 character at text, or 0. */
static int printable_length(const u8 *text)
{
	int length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	if (text[0] < 0x80)
		return text[0] >= ' ' && text[0] != 0x7f;
	if (text[0] < 0xc2 || text[0] > 0xf4 || (text[0] == 0xc2 && text[1] < 0xa0))
		return 0;
	for (int i = 1; i < length; i++)
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	return length;
}

/* The text goes to terminals and logs, and parts of it come from the file. */
static void hide_control_bytes(char *text)
{
	while (*text) {
		int length = printable_length((const u8 *)text);

		if (length)
			text += length;
		else
			*text++ = '?';
	}
}

static __printf(4, 0) void compose(struct gale_config_error *out, const struct gale_place *place,
				   const char *label, const char *format, va_list arguments)
{
	const char *file = path_tail(place->file), *cut = file == place->file ? "" : "...";
	int length;

	if (place->line)
		length = snprintf(out->text, sizeof(out->text), "%s%s:%u:%u: %s", cut, file,
				  place->line, place->column, label);
	else
		length = snprintf(out->text, sizeof(out->text), "%s%s: %s", cut, file, label);
	vsnprintf(out->text + length, sizeof(out->text) - length, format, arguments);
	hide_control_bytes(out->text);
}

void gale_report_error(struct gale_loader *loader, const struct gale_place *place,
		       const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(loader->error, place, "", format, arguments);
	va_end(arguments);
	loader->error->code = -EINVAL;
}

bool gale_warn(struct gale_loader *loader, const struct gale_place *place, const char *format, ...)
{
	struct gale_config_error *draft = loader->error;
	struct gale_config_warning *warning;
	va_list arguments;

	if (loader->warning_count++ >= MAX_WARNINGS)
		return true;
	va_start(arguments, format);
	compose(draft, place,
		loader->warning_count == MAX_WARNINGS ? "last warning shown: " : "warning: ",
		format, arguments);
	va_end(arguments);
	warning = gale_keep(loader, sizeof(*warning) + strlen(draft->text) + 1);
	if (!warning)
		return false;
	memcpy(warning->text, draft->text, strlen(draft->text));
	*loader->warnings_end = warning;
	loader->warnings_end = &warning->next;
	return true;
}

bool gale_refuse_repeat(struct gale_loader *loader, const struct gale_place *place,
			const char *what, const struct gale_place *first)
{
	return gale_refuse(loader, place, GALE_QUOTED " is given twice; the first is at %s:%u",
			   what, path_tail(first->file), first->line);
}

void *gale_check_memory(struct gale_loader *loader, void *memory)
{
	struct gale_place file = { .file = loader->root.place.file };

	if (memory)
		return memory;
	if (loader->scratch.full || (loader->config && loader->config->arena.full)) {
		gale_report_error(loader, &file,
				  "the configuration needs more than %u MiB of memory",
				  GALE_ARENA_MAX_MIB);
		return NULL;
	}
	gale_report_error(loader, &file, "out of memory");
	loader->error->code = -ENOMEM;
	return NULL;
}

void *gale_keep(struct gale_loader *loader, size_t size)
{
	return gale_check_memory(loader, gale_arena_alloc(&loader->config->arena, size));
}

void *gale_scratch(struct gale_loader *loader, size_t size)
{
	return gale_check_memory(loader, gale_arena_alloc(&loader->scratch, size));
}

void *gale_keep_copy(struct gale_loader *loader, const void *data, size_t size)
{
	void *copy = gale_keep(loader, size + 1);

	if (copy && size)
		memcpy(copy, data, size);
	return copy;
}

void *gale_vector_push(struct gale_loader *loader, struct gale_vector *vector, size_t item_size)
{
	if (vector->count == vector->capacity) {
		u32 capacity = 2 * vector->capacity ?: 2;
		void *items = gale_scratch(loader, capacity * item_size);

		if (!items)
			return NULL;
		if (vector->count)
			memcpy(items, vector->items, vector->count * item_size);
		vector->items = items;
		vector->capacity = capacity;
	}
	return (u8 *)vector->items + vector->count++ * item_size;
}

bool gale_register(struct gale_loader *loader, struct gale_trie *map, const void *key, u32 length,
		   struct gale_entry *entry, const char *what)
{
	void **slot =
		gale_check_memory(loader, gale_trie_insert(map, &loader->scratch, key, length));
	const struct gale_entry *first;

	if (!slot)
		return false;
	first = *slot;
	if (first)
		return gale_refuse_repeat(loader, &entry->place, what, &first->place);
	*slot = entry;
	return true;
}

struct gale_entry *gale_resolve(struct gale_loader *loader, const struct gale_trie *map,
				const struct gale_word *name, const char *kind)
{
	struct gale_entry *entry = gale_trie_find(map, name->text, name->length);

	if (entry)
		entry->used = true;
	else
		gale_report_error(loader, &name->place, "there is no %s " GALE_QUOTED, kind,
				  name->text);
	return entry;
}
