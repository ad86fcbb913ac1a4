/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a file into words and punctuation. */
#ifndef GALE_CONFIG_LEXER_H
#define GALE_CONFIG_LEXER_H

#include "fw/config/source.h"

#define GALE_MAX_WORD 4096

enum gale_token {
	GALE_TOKEN_ERROR,
	GALE_TOKEN_END,
	GALE_TOKEN_WORD,
	GALE_TOKEN_SEMICOLON = ';',
	GALE_TOKEN_OPEN = '{',
	GALE_TOKEN_CLOSE = '}',
};

struct gale_lexer {
	struct gale_loader *loader;
	const u8 *next; /* the text ends with its only NUL */
	struct gale_place place; /* of next; columns count characters */
	char *buffer; /* for GALE_MAX_WORD bytes; lexers may share it */
	u32 length;
};

/* Refuses a file that is not plain text. */
bool gale_lexer_init(struct gale_lexer *lexer, struct gale_loader *loader,
		     const struct gale_source *source, char *buffer);
/* Fills in the word's place for every token, and the rest for a word. */
enum gale_token gale_lexer_next(struct gale_lexer *lexer, struct gale_word *word);

#endif
