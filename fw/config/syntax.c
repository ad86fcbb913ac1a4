// SPDX-License-Identifier: GPL-2.0
#include "fw/config/syntax.h"

#include <linux/kernel.h>
#include <linux/string.h>

#include "fw/config/directives.h"
#include "fw/config/lexer.h"
#include "fw/config/values.h"

struct open_file {
	struct gale_source source;
	struct gale_lexer lexer;
	const struct gale_entry *block; /* that it began in, and must end in */
};

struct reader {
	struct gale_loader *loader;
	struct gale_entry *block;
	struct gale_vector values; /* of the entry being read */
	bool after_block; /* "};" is a habit from C, and harmless */
	u32 depth;
	struct open_file files[GALE_MAX_INCLUDE_DEPTH + 1];
	char buffer[GALE_MAX_WORD];
};

static struct open_file *innermost(struct reader *reader)
{
	return &reader->files[reader->depth - 1];
}

static bool enter_file(struct reader *reader, const struct gale_word *name)
{
	struct open_file *file = reader->files + reader->depth;

	if (reader->depth == ARRAY_SIZE(reader->files))
		return gale_refuse(reader->loader, &name->place,
				   "includes are nested more than %u deep", GALE_MAX_INCLUDE_DEPTH);
	if (!gale_source_read(reader->loader, name, &file->source))
		return false;
	for (const struct open_file *outer = reader->files; outer < file; outer++)
		if (outer->source.device == file->source.device &&
		    outer->source.inode == file->source.inode)
			return gale_refuse(reader->loader, &name->place,
					   "a cycle of includes: " GALE_QUOTED
					   " is already being read",
					   name->text);
	file->block = reader->block;
	reader->depth++;
	return gale_lexer_init(&file->lexer, reader->loader, &file->source, reader->buffer);
}

static bool leave_file(struct reader *reader)
{
	if (reader->block != innermost(reader)->block)
		return gale_refuse(reader->loader, &reader->block->place,
				   "missing \"}\": this %s is never closed",
				   reader->block->directive->name);
	reader->depth--;
	return true;
}

static bool leave_block(struct reader *reader, const struct gale_place *place)
{
	if (reader->block == innermost(reader)->block)
		return gale_refuse(reader->loader, place, "this \"}\" closes no block");
	reader->block = reader->block->parent;
	return true;
}

static const struct gale_directive *find_directive(struct reader *reader,
						   const struct gale_word *name)
{
	u32 scope = gale_scope_of(reader->block);
	const struct gale_directive *directive = gale_directive_find(name->text, scope);
	const struct gale_directive *outer = reader->block->directive;
	char scopes[GALE_SCOPES_TEXT];

	if (directive)
		return directive;
	directive = gale_directive_find(name->text, GALE_ANYWHERE);
	if (directive)
		gale_report_error(reader->loader, &name->place,
				  "%s cannot stand %s%s; its place is: %s", directive->name,
				  outer ? "in " : "at the top level", outer ? outer->name : "",
				  gale_scopes_format(scopes, directive->scopes));
	else if (!strncmp(name->text, "//", 2) || !strncmp(name->text, "/*", 2))
		gale_report_error(reader->loader, &name->place, "a comment starts with #");
	else
		gale_report_error(reader->loader, &name->place,
				  "unknown directive " GALE_QUOTED "; the nearest is \"%s\"",
				  name->text, gale_directive_nearest(name->text, scope)->name);
	return NULL;
}

static bool refuse_unended(struct reader *reader, const struct gale_entry *entry,
			   const struct gale_place *end)
{
	return gale_refuse(reader->loader, end, "missing \"%c\" after %s",
			   entry->directive->opens ? '{' : ';', entry->directive->name);
}

/* Values may go on over lines, but a directive's name on a new line is no value, but for "->". */
static bool starts_entry(const struct gale_entry *entry, const struct gale_word *word,
			 const struct gale_place *previous_end)
{
	return word->place.line > previous_end->line && !word->quoted &&
	       !gale_word_equals(word, "->") &&
	       gale_directive_find(word->text, gale_scope_of(entry->parent));
}

/* Reads up to and including the entry's ';' or '{'. */
static bool read_values(struct reader *reader, struct gale_entry *entry)
{
	struct gale_lexer *lexer = &innermost(reader)->lexer;
	const struct gale_directive *directive = entry->directive;

	for (reader->values.count = 0;;) {
		struct gale_place end = lexer->place;
		struct gale_word word, *value;
		enum gale_token token = gale_lexer_next(lexer, &word);

		if (token == GALE_TOKEN_ERROR)
			return false;
		if (token == (directive->opens ? GALE_TOKEN_OPEN : GALE_TOKEN_SEMICOLON))
			return true;
		if (token == GALE_TOKEN_OPEN)
			return gale_refuse(reader->loader, &word.place,
					   "%s takes no block; write: %s %s;", directive->name,
					   directive->name, directive->usage);
		if (token != GALE_TOKEN_WORD || starts_entry(entry, &word, &end))
			return refuse_unended(reader, entry, &end);
		if (!word.quoted && !strcmp(word.text, "=") && !reader->values.count)
			return gale_refuse_value(reader->loader, entry, &word);
		if (reader->values.count == directive->max_values)
			return word.place.line > end.line ?
				       refuse_unended(reader, entry, &end) :
				       gale_refuse_value(reader->loader, entry, &word);
		value = gale_vector_push(reader->loader, &reader->values, sizeof(*value));
		if (!value)
			return false;
		*value = word;
	}
}

static bool add_entry(struct reader *reader, const struct gale_entry *draft)
{
	size_t values_size = reader->values.count * sizeof(struct gale_word);
	struct gale_entry *entry = gale_scratch(reader->loader, sizeof(*entry) + values_size);
	struct gale_entry *block = reader->block;

	if (!entry)
		return false;
	*entry = *draft;
	entry->value_count = reader->values.count;
	if (values_size)
		entry->values = memcpy(entry + 1, reader->values.items, values_size);
	if (block->last_child)
		block->last_child->next = entry;
	else
		block->children = entry;
	block->last_child = entry;
	if (entry->directive->opens)
		reader->block = entry;
	return true;
}

static bool read_entry(struct reader *reader, const struct gale_word *name)
{
	struct gale_entry entry = { .directive = find_directive(reader, name),
				    .place = name->place,
				    .parent = reader->block };

	if (!entry.directive || !read_values(reader, &entry))
		return false;
	if (reader->values.count < entry.directive->min_values)
		return gale_refuse_missing(reader->loader, &entry);
	if (!strcmp(entry.directive->name, "include"))
		return enter_file(reader, reader->values.items);
	return add_entry(reader, &entry);
}

static bool read_next(struct reader *reader)
{
	bool after_block = reader->after_block;
	struct gale_word word;
	enum gale_token token = gale_lexer_next(&innermost(reader)->lexer, &word);

	reader->after_block = token == GALE_TOKEN_CLOSE;
	switch (token) {
	case GALE_TOKEN_ERROR:
		return false;
	case GALE_TOKEN_END:
		return leave_file(reader);
	case GALE_TOKEN_WORD:
		return read_entry(reader, &word);
	case GALE_TOKEN_CLOSE:
		return leave_block(reader, &word.place);
	default:
		return (token == GALE_TOKEN_SEMICOLON && after_block) ||
		       gale_refuse(reader->loader, &word.place, "this \"%c\" follows no directive",
				   token);
	}
}

bool gale_syntax_read(struct gale_loader *loader, const char *path)
{
	struct gale_word name = { .place.file = path, .text = path, .length = strlen(path) };
	struct reader *reader = gale_scratch(loader, sizeof(*reader));

	if (!reader)
		return false;
	reader->loader = loader;
	reader->block = &loader->root;
	if (!enter_file(reader, &name))
		return false;
	while (reader->depth)
		if (!read_next(reader))
			return false;
	return loader->root.children ||
	       gale_refuse(loader, &loader->root.place, "the file is empty: it has no directive");
}
