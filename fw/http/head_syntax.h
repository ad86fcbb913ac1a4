/* SPDX-License-Identifier: GPL-2.0 */
/* The small pieces that HTTP's grammar is made of: alphabets, lists and numbers. */
#ifndef GALE_HTTP_HEAD_SYNTAX_H
#define GALE_HTTP_HEAD_SYNTAX_H

#include "fw/http/head.h"
#include "lib/alphabet.h"
#include "lib/casecmp.h"

enum gale_bytes {
	GALE_TOKEN_BYTES,
	GALE_HOST_BYTES,
	GALE_DIGIT_BYTES,
	GALE_TEXT_BYTES, /* all but the control bytes; a tab is one */
	GALE_TARGET_BYTES, /* text without the space */
};

extern const struct gale_alphabet gale_alphabets[GALE_TARGET_BYTES + 1];

/* No length is larger, so that a peer with signed numbers reads it as Gale does. */
#define GALE_MAX_NUMBER (U64_MAX >> 1)

/* Some bytes of a head. */
struct gale_text {
	const u8 *at;
	const u8 *end;
};

/* Case-blind, against a constant in lower case. */
#define gale_text_is(text, lower) gale_case_is((text).at, gale_text_length(text), lower)
#define gale_text_starts(text, lower) gale_case_starts((text).at, gale_text_length(text), lower)

static inline bool gale_is(enum gale_bytes bytes, u8 byte)
{
	return gale_alphabets[bytes].has[byte];
}

static inline bool gale_is_blank(u8 byte)
{
	return byte == ' ' || byte == '\t';
}

static inline bool gale_is_digit(u8 byte)
{
	return byte >= '0' && byte <= '9';
}

static inline size_t gale_text_length(struct gale_text text)
{
	return text.end - text.at;
}

static inline struct gale_text gale_text_of(const struct gale_head *head, struct gale_span span)
{
	const u8 *at = head->data + span.offset;

	return (struct gale_text){ at, at + span.length };
}

static inline struct gale_text gale_name_of(const struct gale_head *head,
					    const struct gale_field *field)
{
	return gale_text_of(head, (struct gale_span){ field->name, field->name_length });
}

static inline struct gale_span gale_span_of(const u8 *data, const u8 *at, const u8 *end)
{
	return (struct gale_span){ at - data, end - at };
}

/* In a parsed value, the only bytes up to the space are blanks and the line ends of folds. */
static inline struct gale_text gale_text_trim(struct gale_text text)
{
	while (text.at < text.end && text.at[0] <= ' ')
		text.at++;
	while (text.at < text.end && text.end[-1] <= ' ')
		text.end--;
	return text;
}

/* False unless all of the text is a decimal number of at most GALE_MAX_NUMBER. */
static inline bool gale_text_number(struct gale_text text, u64 *number)
{
	const u8 *at = text.at;
	u64 sum = 0;

	for (; at < text.end; at++) {
		if (!gale_is_digit(*at) || sum > GALE_MAX_NUMBER / 10)
			return false;
		sum = sum * 10 + (*at - '0');
	}
	*number = sum;
	return at > text.at && sum <= GALE_MAX_NUMBER;
}

/* Take the next item, trimmed and perhaps empty, off a list. Behind the last, list->at is NULL. */
bool gale_text_next(struct gale_text *list, u8 separator, struct gale_text *item);

#endif
