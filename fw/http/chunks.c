// SPDX-License-Identifier: GPL-2.0
#include "fw/http/chunks.h"
#include "fw/http/head_syntax.h"

/* RFC 9112, section 7.1. Extensions are checked, and nothing of them is kept. */
enum state {
	AT_SIZE,
	IN_SIZE,
	BEHIND_SIZE,
	AT_NAME,
	IN_NAME,
	BEHIND_NAME,
	AT_VALUE,
	IN_VALUE,
	IN_QUOTES,
	IN_ESCAPE,
	BEHIND_QUOTES,
	BEHIND_VALUE,
	IN_LOOSE_EXTENSIONS,
	AT_LINE_FEED,
	AT_DATA_END,
	AT_DATA_LINE_FEED,
	LINE_ENDED,
	BROKEN,
};

void gale_chunks_init(struct gale_chunks *chunks, bool lenient)
{
	*chunks = (struct gale_chunks){ .state = AT_SIZE, .lenient = lenient };
}

static bool is_text(u8 byte)
{
	return gale_is(GALE_TEXT_BYTES, byte) || byte == '\t';
}

/* Behind a size or a whole extension, the line ends or an extension begins. */
static enum state behind_item(const struct gale_chunks *chunks, u8 byte)
{
	if (byte == '\r')
		return AT_LINE_FEED;
	if (byte == ';')
		return chunks->lenient ? IN_LOOSE_EXTENSIONS : AT_NAME;
	return byte == '\n' && chunks->lenient ? LINE_ENDED : BROKEN;
}

static enum state behind_size(const struct gale_chunks *chunks, u8 byte)
{
	return chunks->lenient && gale_is_blank(byte) ? BEHIND_SIZE : behind_item(chunks, byte);
}

static enum state in_size(struct gale_chunks *chunks, enum state state, u8 byte)
{
	int digit = hex_to_bin(byte);

	if (digit < 0)
		return state == AT_SIZE ? BROKEN : behind_size(chunks, byte);
	if (state == AT_SIZE)
		chunks->size = 0;
	if (chunks->size > GALE_MAX_NUMBER >> 4)
		return BROKEN;
	chunks->size = chunks->size << 4 | digit;
	return IN_SIZE;
}

static enum state in_extension(const struct gale_chunks *chunks, enum state state, u8 byte)
{
	bool token = gale_is(GALE_TOKEN_BYTES, byte), blank = gale_is_blank(byte);

	switch (state) {
	case AT_NAME:
		return token ? IN_NAME : blank ? AT_NAME : BROKEN;
	case IN_NAME:
		if (token || blank)
			return token ? IN_NAME : BEHIND_NAME;
		return byte == '=' ? AT_VALUE : behind_item(chunks, byte);
	case BEHIND_NAME:
		if (byte == '=')
			return AT_VALUE;
		fallthrough;
	case BEHIND_VALUE:
		return blank ? state : byte == ';' ? AT_NAME : BROKEN;
	case AT_VALUE:
		if (byte == '"')
			return IN_QUOTES;
		return token ? IN_VALUE : blank ? AT_VALUE : BROKEN;
	case IN_VALUE:
		if (token)
			return IN_VALUE;
		fallthrough;
	case BEHIND_QUOTES:
		return blank ? BEHIND_VALUE : behind_item(chunks, byte);
	case IN_QUOTES:
		if (byte == '"' || byte == '\\')
			return byte == '"' ? BEHIND_QUOTES : IN_ESCAPE;
		fallthrough;
	case IN_ESCAPE:
		return is_text(byte) ? IN_QUOTES : BROKEN;
	case IN_LOOSE_EXTENSIONS:
		return is_text(byte) ? state : behind_item(chunks, byte);
	default:
		return BROKEN;
	}
}

static enum state advance(struct gale_chunks *chunks, enum state state, u8 byte)
{
	switch (state) {
	case AT_SIZE:
	case IN_SIZE:
		return in_size(chunks, state, byte);
	case BEHIND_SIZE:
		return behind_size(chunks, byte);
	case AT_LINE_FEED:
		return byte == '\n' ? LINE_ENDED : BROKEN;
	case AT_DATA_END:
		if (byte == '\r')
			return AT_DATA_LINE_FEED;
		return byte == '\n' && chunks->lenient ? AT_SIZE : BROKEN;
	case AT_DATA_LINE_FEED:
		return byte == '\n' ? AT_SIZE : BROKEN;
	default:
		return in_extension(chunks, state, byte);
	}
}

/*
 * The usual framing between two chunks, all at hand: CRLF, a size other than 0, CRLF.
 * Returns its length, or 0 for any other. The kernel's hex_to_bin() is slow, to keep secrets.
 */
static u32 read_plain_line(const u8 *data, u32 length, u64 *size)
{
	u32 at, end = min(length, 12U), number = 0;

	if (length < 5 || !gale_word_is(data, "\r\n"))
		return 0;
	for (at = 2; at + 2 < end; at++) {
		u8 letter = (data[at] | 0x20) - 'a';

		if (!gale_is_digit(data[at]) && letter >= 6)
			break;
		number = number << 4 | (letter < 6 ? letter + 10 : data[at] - '0');
	}
	if (!number || !gale_word_is(data + at, "\r\n"))
		return 0;
	*size = number;
	return at + 2;
}

enum gale_chunks_result gale_chunks_parse(struct gale_chunks *chunks, const u8 *data, u32 length,
					  u32 *used)
{
	enum state state = chunks->state;
	u32 at = 0;

	if (state == AT_DATA_END && (*used = read_plain_line(data, length, &chunks->size)))
		return GALE_CHUNKS_DATA;
	while (at < length && state < LINE_ENDED) {
		state = advance(chunks, state, data[at++]);
		if (++chunks->line_length > GALE_MAX_CHUNK_LINE)
			state = BROKEN;
	}
	*used = at;
	if (state != LINE_ENDED) {
		chunks->state = state;
		return state == BROKEN ? GALE_CHUNKS_BAD : GALE_CHUNKS_MORE;
	}
	chunks->line_length = 0;
	chunks->state = chunks->size ? AT_DATA_END : BROKEN;
	return chunks->size ? GALE_CHUNKS_DATA : GALE_CHUNKS_LAST;
}
