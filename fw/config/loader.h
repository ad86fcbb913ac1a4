/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of one load. Files are first read into a tree of entries, and then the directives'
 * parsers turn the tree into a configuration. A function that returns false or NULL has put the
 * cause into the loader's error, and the load ends there.
 */
#ifndef GALE_CONFIG_LOADER_H
#define GALE_CONFIG_LOADER_H

#include <linux/compiler.h>

#include "fw/config/config.h"
#include "fw/config/trie.h"

struct gale_word {
	struct gale_place place; /* its file's name lives as long as the configuration */
	const char *text; /* without quotes and escapes; ends with its only NUL */
	u32 length;
	bool quoted;
};

/* A directive as it stands in a file. The tree's root has no directive. */
struct gale_entry {
	const struct gale_directive *directive;
	struct gale_place place;
	const struct gale_word *values;
	u32 value_count;
	bool used; /* another entry refers to it */
	bool named; /* a vhost that claims some host */
	struct gale_entry *parent, *children, *last_child, *next;
	void *object; /* what it defines */
};

#define gale_for_each_entry(entry, block) \
	for (entry = (block)->children; entry; entry = entry->next)

/* A growing array in scratch memory. */
struct gale_vector {
	void *items;
	u32 count, capacity;
};

struct gale_loader {
	struct gale_config *config;
	struct gale_config_error *error;
	struct gale_arena scratch; /* ends with the load, as does all below */
	struct gale_entry root;
	const struct gale_entry **latest; /* for each directive, to find repeats */
	size_t bytes_read;
	struct gale_vector files; /* the bytes of each that was read */
	struct gale_bundle given; /* what is left of it, if a bundle stands in for the files */
	const struct gale_config_warning **warnings_end;
	u32 warning_count;
	struct gale_vector listens, trusted_proxies, groups;
	struct gale_vector sites, purgers;
	size_t scope_bytes;
	struct gale_trie group_names, health_names, listener_names, pages;
	struct gale_trie block_actions;
	struct gale_trie dns_names;
	struct gale_trie destinations; /* vhosts and chains, by name */
	u32 listener_name_count, step_count, vhost_count;
	struct gale_entry *main_chain;
	bool chain_decides_all; /* so no request gets as far as the server names */
	struct gale_group_draft *top_group; /* what every group inherits */
};

/* Words may be long, and a message must keep room for its cause. */
#define GALE_QUOTED "\"%.64s\""

__printf(3, 4) void gale_report_error(struct gale_loader *loader, const struct gale_place *place,
				      const char *format, ...);
/* A macro, so that compilers see the false. */
#define gale_refuse(loader, place, ...) (gale_report_error(loader, place, __VA_ARGS__), false)
__printf(3, 4) bool gale_warn(struct gale_loader *loader, const struct gale_place *place,
			      const char *format, ...);
bool gale_refuse_repeat(struct gale_loader *loader, const struct gale_place *place,
			const char *what, const struct gale_place *first);

/* Passes on what an allocation returned, and reports a NULL. */
void *gale_check_memory(struct gale_loader *loader, void *memory);
/* Zeroed memory that lives as long as the configuration, or as the load. */
void *gale_keep(struct gale_loader *loader, size_t size);
void *gale_scratch(struct gale_loader *loader, size_t size);
/* A copy in the configuration, with a NUL behind it. */
void *gale_keep_copy(struct gale_loader *loader, const void *data, size_t size);
/* Returns the new last item. The items may move, but their old copies stay valid. */
void *gale_vector_push(struct gale_loader *loader, struct gale_vector *vector, size_t item_size);
/* Enters an entry under a key in a scratch map; a second one is refused as a repeat of what. */
bool gale_register(struct gale_loader *loader, struct gale_trie *map, const void *key, u32 length,
		   struct gale_entry *entry, const char *what);
/* Finds the entry that was registered under a name, and marks it as used. */
struct gale_entry *gale_resolve(struct gale_loader *loader, const struct gale_trie *map,
				const struct gale_word *name, const char *kind);

#endif
