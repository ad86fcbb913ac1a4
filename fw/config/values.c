// SPDX-License-Identifier: GPL-2.0
#include "fw/config/values.h"

#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

struct unit {
	const char *suffix;
	u32 factor;
};

/* Units go from the largest down; the last is that of a bare number. */
static const struct {
	const char *form;
	struct unit units[6];
} quantities[] = {
	[GALE_NUMBER] = { "a whole number", { { "", 1 } } },
	[GALE_TIME] = { "a time: a whole number and one of ms, s, m, h or d, as in 1500ms",
			{ { "d", 86400000 },
			  { "h", 3600000 },
			  { "m", 60000 },
			  { "s", 1000 },
			  { "ms", 1 },
			  { "", 1000 } } },
	[GALE_SIZE] = { "a size: a whole number, bare or with k, m or g, as in 64k",
			{ { "g", 1 << 30 }, { "m", 1 << 20 }, { "k", 1 << 10 }, { "", 1 } } },
};

bool gale_refuse_value(struct gale_loader *loader, const struct gale_entry *entry,
		       const struct gale_word *value)
{
	const struct gale_directive *directive = entry->directive;

	if (!value->quoted && gale_directive_find(value->text, gale_scope_of(entry->parent)))
		return gale_refuse(loader, &value->place, "missing \"%c\" before %s",
				   directive->opens ? '{' : ';', value->text);
	return gale_refuse(loader, &value->place, "unexpected " GALE_QUOTED "; write: %s %s",
			   value->text, directive->name, directive->usage);
}

bool gale_refuse_missing(struct gale_loader *loader, const struct gale_entry *entry)
{
	return gale_refuse(loader, &entry->place, "a value is missing; write: %s %s",
			   entry->directive->name, entry->directive->usage);
}

bool gale_word_equals(const struct gale_word *word, const char *text)
{
	return !strcmp(word->text, text);
}

bool gale_word_is_made_of(const struct gale_word *word, const char *alphabet)
{
	return word->length && strspn(word->text, alphabet) == word->length;
}

struct gale_word gale_word_behind(const struct gale_word *word, u32 length)
{
	struct gale_word rest = *word;

	rest.text += length;
	rest.length -= length;
	rest.place.column += length + word->quoted;
	rest.quoted = false;
	return rest;
}

const char *gale_keep_word(struct gale_loader *loader, const struct gale_word *word)
{
	return gale_keep_copy(loader, word->text, word->length);
}

char *gale_keep_lower_case(struct gale_loader *loader, const struct gale_word *word)
{
	char *copy = gale_keep_copy(loader, word->text, word->length);

	for (u32 i = 0; copy && i < word->length; i++)
		copy[i] = gale_ascii_lower(copy[i]);
	return copy;
}

const char *gale_quantity_format(char text[GALE_QUANTITY_TEXT], enum gale_quantity kind, u64 value)
{
	const struct unit *unit = quantities[kind].units;

	while (value % unit->factor)
		unit++;
	snprintf(text, GALE_QUANTITY_TEXT, "%llu%s", value / unit->factor,
		 value ? unit->suffix : "");
	return text;
}

bool gale_quantity_scan(const char *text, enum gale_quantity kind, u64 *value)
{
	const struct unit *unit = quantities[kind].units;
	u64 number = 0;

	if (!isdigit(*text))
		return false;
	for (; isdigit(*text); text++)
		number = number < U64_MAX / 10 ? number * 10 + (*text - '0') : U64_MAX;
	for (; strcasecmp(text, unit->suffix); unit++)
		if (!*unit->suffix)
			return false;
	*value = number <= U64_MAX / unit->factor ? number * unit->factor : U64_MAX;
	return true;
}

static bool read_large(struct gale_loader *loader, const struct gale_word *word, const char *what,
		       enum gale_quantity kind, u64 least, u64 most, u64 *value)
{
	char from[GALE_QUANTITY_TEXT], to[GALE_QUANTITY_TEXT];

	if (!gale_quantity_scan(word->text, kind, value))
		return gale_refuse(loader, &word->place, "%s " GALE_QUOTED " is not %s", what,
				   word->text, quantities[kind].form);
	if (*value < least || *value > most)
		return gale_refuse(loader, &word->place,
				   "%s " GALE_QUOTED " is out of range: %s to %s", what, word->text,
				   gale_quantity_format(from, kind, least),
				   gale_quantity_format(to, kind, most));
	return true;
}

bool gale_read_quantity(struct gale_loader *loader, const struct gale_word *word, const char *what,
			enum gale_quantity kind, u32 least, u32 most, u32 *value)
{
	u64 large;

	if (!read_large(loader, word, what, kind, least, most, &large))
		return false;
	*value = large;
	return true;
}

bool gale_read_code(struct gale_loader *loader, const struct gale_word *word, const char *what,
		    u32 *value)
{
	struct gale_word digits;

	if (strncasecmp(word->text, "0x", 2))
		return gale_read_quantity(loader, word, what, GALE_NUMBER, 0, U32_MAX, value);
	digits = gale_word_behind(word, 2);
	if (!gale_word_is_made_of(&digits, GALE_DIGITS "abcdefABCDEF") || digits.length > 8)
		return gale_refuse(loader, &word->place,
				   "%s " GALE_QUOTED " is not 1 to 8 hexadecimal digits", what,
				   word->text);
	*value = 0;
	for (u32 i = 0; i < digits.length; i++)
		*value = *value << 4 | hex_to_bin(digits.text[i]);
	return true;
}

static bool parse_quantity(struct gale_loader *loader, const struct gale_entry *entry,
			   enum gale_quantity kind, u32 *value)
{
	const struct gale_directive *row = entry->directive;

	return gale_read_quantity(loader, entry->values, row->name, kind, row->min, row->max,
				  value);
}

bool gale_parse_number(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	return parse_quantity(loader, entry, GALE_NUMBER, field);
}

bool gale_parse_time(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	return parse_quantity(loader, entry, GALE_TIME, field);
}

bool gale_parse_size(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	return parse_quantity(loader, entry, GALE_SIZE, field);
}

bool gale_parse_large_size(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	const struct gale_directive *row = entry->directive;

	return read_large(loader, entry->values, row->name, GALE_SIZE, row->min, row->max, field);
}

bool gale_parse_switch(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	bool *on = field;

	*on = !entry->value_count || gale_word_equals(entry->values, "on");
	return *on || gale_word_equals(entry->values, "off") ||
	       gale_refuse_value(loader, entry, entry->values);
}

static bool is_option(const struct gale_word *word, const char *key)
{
	size_t length = strlen(key);

	return key[length - 1] == '=' ? !strncmp(word->text, key, length) :
					gale_word_equals(word, key);
}

bool gale_read_options(struct gale_loader *loader, const struct gale_entry *entry, u32 first,
		       struct gale_option *options, u32 count)
{
	for (u32 i = first; i < entry->value_count; i++) {
		const struct gale_word *word = &entry->values[i];
		struct gale_option *option = options;

		while (option < options + count && !is_option(word, option->key))
			option++;
		if (option == options + count)
			return gale_refuse_value(loader, entry, word);
		if (option->value.text)
			return gale_refuse_repeat(loader, &word->place, option->key,
						  &option->value.place);
		option->value = gale_word_behind(word, strlen(option->key));
	}
	return true;
}

static u16 three_digits(const char *text)
{
	return (text[0] - '0') * 100 + (text[1] - '0') * 10 + (text[2] - '0');
}

static struct gale_status_range scan_statuses(const struct gale_word *word)
{
	const char *text = word->text;
	size_t digits = strspn(text, GALE_DIGITS);
	struct gale_status_range range = {};

	if (digits == 3 && word->length == 3) {
		range.first = three_digits(text);
		range.last = range.first;
	} else if (digits == 1 && (!strcmp(text + 1, "*") || !strcasecmp(text + 1, "xx"))) {
		range.first = (text[0] - '0') * 100;
		range.last = range.first + 99;
	} else if (digits == 3 && word->length == 7 && text[3] == '-' &&
		   strspn(text + 4, GALE_DIGITS) == 3) {
		range.first = three_digits(text);
		range.last = three_digits(text + 4);
	}
	return range;
}

bool gale_read_statuses(struct gale_loader *loader, const struct gale_word *word,
			struct gale_status_range *range)
{
	*range = scan_statuses(word);
	if (range->first < 200 || range->first > range->last || range->last > 599)
		return gale_refuse(loader, &word->place,
				   GALE_QUOTED
				   " is not a status from 200 to 599, as in 503, 5* or 500-504",
				   word->text);
	return true;
}

bool gale_check_name(struct gale_loader *loader, const struct gale_word *word)
{
	if (!gale_word_is_made_of(word, GALE_ALPHANUMERIC "_-.") || word->text[0] == '.' ||
	    word->length > GALE_MAX_NAME)
		return gale_refuse(
			loader, &word->place,
			GALE_QUOTED
			" is not a name: up to %u letters, digits, \"_\", \"-\" and, after the first, \".\"",
			word->text, GALE_MAX_NAME);
	return true;
}

bool gale_check_token(struct gale_loader *loader, const struct gale_word *word, u32 longest)
{
	if (!gale_word_is_made_of(word, GALE_ALPHANUMERIC "!#$%&'*+-.^_`|~") ||
	    word->length > longest)
		return gale_refuse(
			loader, &word->place,
			GALE_QUOTED
			" is not a token: up to %u letters, digits and signs such as \"-\", with no space or \":\"",
			word->text, longest);
	return true;
}

bool gale_check_target(struct gale_loader *loader, const struct gale_word *word)
{
	if (word->text[0] != '/' || word->length > GALE_MAX_TARGET ||
	    !gale_word_is_made_of(word, GALE_ALPHANUMERIC "!$%&'()*+,-./:;=?@[]^_{|}~"))
		return gale_refuse(
			loader, &word->place,
			GALE_QUOTED
			" is not a request target: up to %u bytes that start with \"/\", with spaces and the like written as %%20",
			word->text, GALE_MAX_TARGET);
	return true;
}
