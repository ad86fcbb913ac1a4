/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of values that directives share. */
#ifndef GALE_CONFIG_VALUES_H
#define GALE_CONFIG_VALUES_H

#include "fw/config/directives.h"

/* Any time in milliseconds fits an s32. */
#define GALE_MAX_TIME (24U * 24 * 60 * 60 * 1000)
#define GALE_MAX_NAME 64
#define GALE_QUANTITY_TEXT 24

#define GALE_DIGITS "0123456789"
#define GALE_ALPHANUMERIC GALE_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum gale_quantity {
	GALE_NUMBER,
	GALE_TIME,
	GALE_SIZE,
};

/* An option of a directive: a key that ends with '=', or a bare word. */
struct gale_option {
	const char *key;
	struct gale_word value; /* its text is NULL where the option is not given */
};

/* Parsers for the table. All fill a u32, but the switch a bool and the large size a u64. */
gale_parse_fn gale_parse_number, gale_parse_time, gale_parse_size, gale_parse_large_size;
gale_parse_fn gale_parse_switch;

/* Both show how the directive is written. */
bool gale_refuse_value(struct gale_loader *loader, const struct gale_entry *entry,
		       const struct gale_word *value);
bool gale_refuse_missing(struct gale_loader *loader, const struct gale_entry *entry);

bool gale_word_equals(const struct gale_word *word, const char *text);
/* Whether it has bytes, and only such as are in the alphabet. */
bool gale_word_is_made_of(const struct gale_word *word, const char *alphabet);
/* What is left of it behind its first length bytes. */
struct gale_word gale_word_behind(const struct gale_word *word, u32 length);
const char *gale_keep_word(struct gale_loader *loader, const struct gale_word *word);
char *gale_keep_lower_case(struct gale_loader *loader, const struct gale_word *word);
/* In the largest unit that divides it. */
const char *gale_quantity_format(char text[GALE_QUANTITY_TEXT], enum gale_quantity kind, u64 value);

/* A value that is too large becomes U64_MAX, which no range has. */
bool gale_quantity_scan(const char *text, enum gale_quantity kind, u64 *value);

/* what names the value in a message. */
bool gale_read_quantity(struct gale_loader *loader, const struct gale_word *word, const char *what,
			enum gale_quantity kind, u32 least, u32 most, u32 *value);
/* In decimal, or as 0x1f. */
bool gale_read_code(struct gale_loader *loader, const struct gale_word *word, const char *what,
		    u32 *value);
/* Takes the entry's values, from first on, as options. */
bool gale_read_options(struct gale_loader *loader, const struct gale_entry *entry, u32 first,
		       struct gale_option *options, u32 count);
/* 503, 5*, 5xx or 500-504 */
bool gale_read_statuses(struct gale_loader *loader, const struct gale_word *word,
			struct gale_status_range *range);
/* A name that the file defines. It is safe as a file's name and as a metric's label. */
bool gale_check_name(struct gale_loader *loader, const struct gale_word *word);
/* A path, perhaps with a query, that can stand in a request line. */
bool gale_check_target(struct gale_loader *loader, const struct gale_word *word);
/* An HTTP token, as the name of a header or cookie is. */
bool gale_check_token(struct gale_loader *loader, const struct gale_word *word, u32 longest);

#endif
