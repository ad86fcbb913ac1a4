// SPDX-License-Identifier: GPL-2.0
#include "fw/config/lexer.h"

#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#define refuse_here(lexer, ...) gale_refuse((lexer)->loader, &(lexer)->place, __VA_ARGS__)

/* What word processors and web pages put in the place of plain characters. */
static const struct {
	const char *first, *last, *cause;
} lookalikes[] = {
	{ "\xc2\xa0", "\xc2\xa0", "a no-break space; use a plain space" },
	{ "\xe2\x80\x80", "\xe2\x80\x8a", "a typographic space; use a plain space" },
	{ "\xe2\x80\x8b", "\xe2\x80\x8f", "an invisible character; remove it" },
	{ "\xe2\x80\x90", "\xe2\x80\x95", "a typographic dash; use -" },
	{ "\xe2\x80\x98", "\xe2\x80\x9f", "a curly quote; use \"" },
	{ "\xe2\x80\xa8", "\xe2\x80\xaf", "an invisible character; remove it" },
	{ "\xe3\x80\x80", "\xe3\x80\x80", "a typographic space; use a plain space" },
	{ BYTE_ORDER_MARK, BYTE_ORDER_MARK, "a byte-order mark inside a word; remove it" },
};

static bool is_line_end(u8 byte)
{
	return byte == '\n' || byte == '\r';
}

static bool is_space(u8 byte)
{
	return byte == ' ' || byte == '\t' || byte == '\f' || is_line_end(byte);
}

static bool ends_word(u8 byte)
{
	return !byte || is_space(byte) || byte == ';' || byte == '{' || byte == '}';
}

static void advance(struct gale_lexer *lexer)
{
	u8 byte = *lexer->next++;

	if (byte == '\n' || (byte == '\r' && *lexer->next != '\n')) {
		lexer->place.line++;
		lexer->place.column = 1;
		cond_resched();
	} else if ((*lexer->next & 0xc0) != 0x80) {
		lexer->place.column++;
	}
}

static bool is_wide_text(const u8 *data, size_t size)
{
	if (size < 2)
		return false;
	return !memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2) ||
	       (size >= 4 && !data[0] != !data[1] && !data[0] == !data[2] && !data[1] == !data[3]);
}

bool gale_lexer_init(struct gale_lexer *lexer, struct gale_loader *loader,
		     const struct gale_source *source, char *buffer)
{
	*lexer = (struct gale_lexer){ loader, source->data, { source->path, 1, 1 }, buffer, 0 };
	if (is_wide_text(source->data, source->size))
		return refuse_here(lexer, "the file is in UTF-16; save it as UTF-8");
	if (!memchr(source->data, '\0', source->size))
		return true;
	while (*lexer->next)
		advance(lexer);
	return refuse_here(lexer, "a NUL byte; this is not a text file");
}

/* Files that were joined have a byte-order mark at the start of each part. */
static void skip_blanks(struct gale_lexer *lexer)
{
	for (;;) {
		if (is_space(*lexer->next))
			advance(lexer);
		else if (*lexer->next == '#')
			while (*lexer->next && !is_line_end(*lexer->next))
				advance(lexer);
		else if (*lexer->next == 0xef &&
			 !strncmp((const char *)lexer->next, BYTE_ORDER_MARK, 3))
			lexer->next += 3;
		else
			return;
	}
}

/* Puts byte into the word, for the byte at next. */
static bool append(struct gale_lexer *lexer, char byte)
{
	u8 raw = *lexer->next;

	if ((raw < ' ' && raw != '\t') || raw == 0x7f)
		return refuse_here(lexer, "a control byte (0x%02x)", raw);
	if (lexer->length == GALE_MAX_WORD)
		return refuse_here(lexer, "a word is over %u bytes", GALE_MAX_WORD);
	lexer->buffer[lexer->length++] = byte;
	advance(lexer);
	return true;
}

static bool read_escape(struct gale_lexer *lexer)
{
	static const char written[] = "\"\\nrt", meant[] = "\"\\\n\r\t";
	const char *escape = lexer->next[1] ? strchr(written, lexer->next[1]) : NULL;

	if (!escape)
		return refuse_here(lexer, "an unknown escape; for a backslash, write \\\\");
	advance(lexer);
	return append(lexer, meant[escape - written]);
}

static bool read_quoted(struct gale_lexer *lexer)
{
	struct gale_place start = lexer->place;

	advance(lexer);
	while (*lexer->next != '"') {
		if (!*lexer->next || is_line_end(*lexer->next))
			return gale_refuse(lexer->loader, &start,
					   "this quote is not closed on its line");
		if (!(*lexer->next == '\\' ? read_escape(lexer) : append(lexer, *lexer->next)))
			return false;
	}
	advance(lexer);
	if (!ends_word(*lexer->next))
		return refuse_here(lexer, "text follows a closing quote; for a quote, write \\\"");
	return true;
}

static bool check_lookalikes(struct gale_lexer *lexer)
{
	const char *text = (const char *)lexer->next;

	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		size_t length = strlen(lookalikes[i].first);

		if (strncmp(text, lookalikes[i].first, length) >= 0 &&
		    strncmp(text, lookalikes[i].last, length) <= 0)
			return refuse_here(lexer, "%s", lookalikes[i].cause);
	}
	return true;
}

/* A quote may open a word, or the value of key=value. */
static bool read_word(struct gale_lexer *lexer, struct gale_word *word)
{
	while (!ends_word(*lexer->next)) {
		bool at_start = !lexer->length || lexer->buffer[lexer->length - 1] == '=';
		u8 byte = *lexer->next;

		if (byte == '"' && at_start) {
			word->quoted = !lexer->length;
			return read_quoted(lexer);
		}
		if (byte == '"')
			return refuse_here(lexer, "a quote inside a word; quote the whole word");
		if (byte == '\'' && at_start)
			return refuse_here(lexer, "a single quote; use \"");
		if (byte == '$' && lexer->next[1] == '{')
			return refuse_here(
				lexer,
				"\"${\" needs quotes, and is never taken from the environment");
		if ((byte >= 0x80 && !check_lookalikes(lexer)) || !append(lexer, byte))
			return false;
	}
	return true;
}

enum gale_token gale_lexer_next(struct gale_lexer *lexer, struct gale_word *word)
{
	char *text;

	cond_resched();
	skip_blanks(lexer);
	*word = (struct gale_word){ .place = lexer->place };
	if (!*lexer->next)
		return GALE_TOKEN_END;
	if (ends_word(*lexer->next)) {
		advance(lexer);
		return lexer->next[-1];
	}
	lexer->length = 0;
	if (!read_word(lexer, word))
		return GALE_TOKEN_ERROR;
	text = gale_scratch(lexer->loader, lexer->length + 1);
	if (!text)
		return GALE_TOKEN_ERROR;
	word->text = memcpy(text, lexer->buffer, lexer->length);
	word->length = lexer->length;
	return GALE_TOKEN_WORD;
}
