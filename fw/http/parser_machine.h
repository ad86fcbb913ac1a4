/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine that cuts a head into its start line and fields. It is compiled twice. The
 * file that includes it first defines these searches:
 *
 *	skip(): the first byte that is not in an alphabet, or end.
 *	skip_own(): the same for an alphabet of the operator's.
 *	skip_name(): the same for a token, but it gives up after 32 bytes.
 *	skip_line(): the same for a line's text. Lines come in order, so it may keep what it has
 *	seen of the next lines in a struct window.
 *
 * Where these take an alphabet, it stands in for the built-in one unless it is NULL. With one,
 * skip_line() may also stop at a byte that is in it.
 *
 * Each state is a label. Where the bytes run out, the state and the place are saved, and the next
 * call goes on from there. A CR stays unread until the byte behind it has come.
 */
#ifndef GALE_HTTP_PARSER_MACHINE_H
#define GALE_HTTP_PARSER_MACHINE_H

#include "fw/http/head_syntax.h"
#include "fw/http/parser_host.h"
#include "fw/http/parser_names.h"
#include "fw/http/parser_verdict.h"
#include "fw/http/request_alphabets.h"

enum state {
	AT_START,
	AT_EMPTY_LINES,
	IN_METHOD,
	IN_TARGET,
	IN_VERSION,
	AT_REQUEST_LINE_END,
	IN_STATUS,
	AT_PHRASE,
	IN_PHRASE,
	AT_FIELD,
	IN_NAME,
	BEFORE_COLON,
	IN_VALUE,
	IN_FOLD,
};

/* A 0 stands for any digit. */
#define STATUS_PATTERN "HTTP/0.0 000"
#define STATUS_LENGTH 12
#define VERSION_LENGTH 8

#define SUSPEND(where)                 \
	do {                           \
		parser->state = where; \
		goto suspend;          \
	} while (0)

/* Sets step to the length of the line end at p, or leaves the machine. */
#define NEED_LINE_END(where, otherwise)                     \
	do {                                                \
		step = line_end(parser, p, end, otherwise); \
		if (step < 0)                               \
			return -step;                       \
		if (!step)                                  \
			SUSPEND(where);                     \
	} while (0)

static __always_inline bool is_lenient(const struct gale_parser *parser)
{
	return parser->kind != GALE_KIND_REQUEST && parser->kind != GALE_KIND_REQUEST_TRAILER;
}

static __always_inline bool at_crlf(const u8 *at, const u8 *end)
{
	return at + 1 < end && gale_word_is(at, "\r\n");
}

/* Its length, 0 if more must come, or a negated reason. */
static __always_inline int line_end(struct gale_parser *parser, const u8 *at, const u8 *end,
				    enum gale_reason otherwise)
{
	if (likely(at_crlf(at, end)))
		return 2;
	if (at == end)
		return 0;
	if (*at == '\r')
		return at + 1 == end ? 0 : -GALE_BAD_LINE_END;
	if (*at != '\n')
		return -(int)otherwise;
	if (!is_lenient(parser))
		return -GALE_BAD_LINE_END;
	parser->head.flags |= GALE_HEAD_SLOPPY;
	return 1;
}

static __always_inline const struct gale_alphabet *own_for(const struct gale_request_alphabets *own,
							   enum gale_request_part part)
{
	return own ? &own->of[part] : NULL;
}

static __always_inline const u8 *skip_either(const struct gale_alphabet *own, enum gale_bytes bytes,
					     const u8 *at, const u8 *end)
{
	return own ? skip_own(own, at, end) : skip(bytes, at, end);
}

/* Stops at the end of a plain line's value, or else anywhere that is not past a forbidden byte. */
static __always_inline const u8 *skip_value(const struct gale_request_alphabets *own,
					    struct window *window, const u8 *line, const u8 *colon,
					    const u8 *end)
{
	enum gale_request_part part;

	if (!own)
		return skip_line(NULL, window, line, colon, end);
	if (unlikely(colon == end || *colon != ':'))
		return colon;
	part = gale_part_of_value(line, colon - line);
	if (part == GALE_PART_VALUE) {
		/* Most alphabets have all that a name has, so this need not wait for the colon. */
		const u8 *stop = skip_line(&own->of[GALE_PART_VALUE], window, line, colon, end);

		if (likely(stop > colon))
			return stop;
	}
	return skip_own(&own->of[part], colon + 1, end);
}

static __always_inline const u8 *skip_text_and_tabs(const struct gale_alphabet *own, const u8 *at,
						    const u8 *end)
{
	for (;; at++) {
		at = skip_either(own, GALE_TEXT_BYTES, at, end);
		if (at == end || *at != '\t')
			return at;
	}
}

/* Goes on comparing the length bytes at start with STATUS_PATTERN. */
static __always_inline const u8 *skip_pattern(const u8 *start, u32 length, const u8 *at,
					      const u8 *end)
{
	for (; at < end && at - start < length; at++) {
		u8 wanted = STATUS_PATTERN[at - start];

		if (wanted == '0' ? !gale_is_digit(*at) : *at != wanted)
			break;
	}
	return at;
}

static __always_inline bool read_version(struct gale_head *head, const u8 *version)
{
	if (version[7] == '0')
		head->flags |= GALE_HEAD_HTTP_1_0;
	else if (version[7] != '1')
		head->flags |= GALE_HEAD_SLOPPY;
	return version[5] == '1';
}

static __always_inline u32 status_of(const u8 *line)
{
	return line[9] * 100 + line[10] * 10 + line[11] - '0' * 111;
}

static __always_inline void add_field(struct gale_parser *parser, const u8 *data,
				      struct gale_field *field, const u8 *name, u32 name_length,
				      struct gale_span value)
{
	enum gale_field_id id;

	field->name = name - data;
	field->value = value;
	field->tail = name_length;
	if (likely(!gale_field_may_be_known(name, name_length)))
		return;
	id = gale_field_named(name, name_length);
	field->id = id;
	parser->last[id] = field - parser->head.fields;
	gale_head_note(&parser->head, id);
}

/* Any field line but the plain kind. Its places are in the parser, and its value ends at end. */
static noinline void add_odd_field(struct gale_parser *parser, struct gale_field *field,
				   const u8 *end)
{
	const u8 *data = parser->head.data;
	struct gale_text value = gale_text_trim((struct gale_text){ data + parser->value, end });

	add_field(parser, data, field, data + parser->line, parser->name_end - parser->line,
		  gale_span_of(data, value.at, value.end));
	field->sloppy = *end == '\n' || parser->value != parser->name_end + 1;
	/* Blanks behind a length are legal, but parsers differ on them. */
	field->sloppy |= field->id == GALE_FIELD_CONTENT_LENGTH && value.end != end;
	if (field->sloppy)
		parser->head.flags |= GALE_HEAD_SLOPPY;
}

static noinline void add_fold(const u8 *data, struct gale_field *field, struct gale_text line)
{
	line = gale_text_trim(line);
	field->sloppy = true;
	if (line.at == line.end)
		return;
	if (!field->value.length)
		field->value.offset = line.at - data;
	field->value.length = line.end - data - field->value.offset;
}

static __always_inline enum gale_reason finish_request(struct gale_parser *parser, const u8 *end)
{
	enum gale_reason reason;

	if (unlikely(parser->head.method == GALE_METHOD_CONNECT))
		return GALE_CONNECT_METHOD;
	reason = read_host(parser, end);
	if (reason || !gale_request_needs_verdict(&parser->head))
		return reason;
	return gale_judge_request(parser);
}

static __always_inline int out_of_bytes(const struct gale_parser *parser, u32 length)
{
	if (likely(length < parser->max_length))
		return GALE_PARSE_MORE;
	if (parser->kind == GALE_KIND_REQUEST && parser->state < AT_FIELD)
		return GALE_TARGET_TOO_LONG;
	return GALE_HEAD_TOO_LARGE;
}

/* length is at most max_length. own is the parser's alphabets: a constant NULL costs nothing. */
static __always_inline int run_machine(struct gale_parser *parser,
				       const struct gale_request_alphabets *own, const u8 *data,
				       u32 length)
{
	struct gale_head *head = &parser->head;
	struct gale_field *field = head->fields + head->field_count;
	const struct gale_field *fields_limit = head->fields + parser->max_fields;
	const u8 *p = data + parser->position, *end = data + length;
	/* Two bytes can be read wherever a search that is bound by this stops. */
	const u8 *plain_end = length < 2 ? data : end - 2;
	struct window window = {};
	const u8 *line, *colon;
	int step;

	head->data = data;
	if (unlikely(parser->state != AT_START))
		goto resume;
	if (parser->kind == GALE_KIND_REQUEST)
		goto request;
	if (parser->kind >= GALE_KIND_REQUEST_TRAILER)
		goto field;

	/* The usual start lines, by whole words. */
	if (unlikely(length < 17 || !gale_word_is(p, "HTTP/1.1") ||
		     !gale_word_is(p + 8, " 200 OK\r") || p[16] != '\n'))
		goto status;
	head->status = 200;
	head->phrase = (struct gale_span){ 13, 2 };
	p += 17;
	goto fields;

request:
	if (likely(length >= 4 && gale_word_is(p, "GET "))) {
		head->method_name.length = 3;
	} else if (length >= 5 && gale_word_is(p, "POST") && p[4] == ' ') {
		head->method = GALE_METHOD_POST;
		head->method_name.length = 4;
	} else {
		goto empty_lines;
	}
	p += head->method_name.length + 1;
target_start:
	head->target.offset = p - data;
target:
	p = skip_either(own_for(own, GALE_PART_TARGET), GALE_TARGET_BYTES, p, end);
	head->target.length = p - data - head->target.offset;
	if (unlikely(end - p < 11 || !gale_word_is(p, " HTTP/1.") ||
		     !gale_word_is(p + 7, ".1\r\n") || !head->target.length))
		goto target_end;
	p += 11;
fields:
	head->fields_start = p - data;

	/* A plain field line: "Name: value" and CRLF, with all of it at hand. */
field:
	while (likely(p < plain_end && field != fields_limit)) {
		line = p;
		colon = skip_name(own_for(own, GALE_PART_NAME), line, plain_end);
		if (colon == line)
			break;
		p = skip_value(own, &window, line, colon, plain_end);
		if (unlikely(!gale_word_is(p, "\r\n") || !gale_word_is(colon, ": ") ||
			     colon[2] <= ' ' || p[-1] == ' '))
			goto odd_field;
		add_field(parser, data, field++, line, colon - line,
			  gale_span_of(data, colon + 2, p));
		p += 2;
	}
	if (unlikely(!at_crlf(p, end)) && p < end && *p != '\r' && *p != '\n')
		goto field_start;
	NEED_LINE_END(AT_FIELD, GALE_BAD_FIELD_NAME);
	head->field_count = field - head->fields;
	head->fields_end = p - data;
	head->length = p - data + step;
	if (parser->kind == GALE_KIND_REQUEST)
		return finish_request(parser, end);
	return parser->kind >= GALE_KIND_REQUEST_TRAILER ? GALE_OK : gale_judge_response(parser);

	/* Any other field line. */
field_start:
	if (gale_is_blank(*p))
		goto fold_start;
	if (own ? !own->of[GALE_PART_NAME].has[*p] : !gale_is(GALE_TOKEN_BYTES, *p))
		return GALE_BAD_FIELD_NAME;
	if (field == fields_limit)
		return GALE_TOO_MANY_FIELDS;
	parser->line = p - data;
	goto name;
odd_field:
	parser->line = line - data;
	if (*colon == ':') {
		parser->name_end = colon - data;
		parser->value = parser->name_end + 1;
		p = max(p, colon + 1);
		goto value;
	}
	p = colon;
name:
	p = skip_either(own_for(own, GALE_PART_NAME), GALE_TOKEN_BYTES, p, end);
	if (p == end)
		SUSPEND(IN_NAME);
	parser->name_end = p - data;
	if (parser->name_end - parser->line > U16_MAX)
		return GALE_HEAD_TOO_LARGE;
before_colon:
	while (p < end && gale_is_blank(*p))
		p++;
	if (p == end)
		SUSPEND(BEFORE_COLON);
	if (*p != ':')
		return GALE_BAD_FIELD_NAME;
	if (p != data + parser->name_end && !is_lenient(parser))
		return GALE_SPACE_BEFORE_COLON;
	parser->value = ++p - data;
value:
	p = skip_text_and_tabs(own ? &own->of[gale_part_of_value(data + parser->line,
								 parser->name_end - parser->line)] :
				     NULL,
			       p, end);
	NEED_LINE_END(IN_VALUE, GALE_BAD_FIELD_VALUE);
	add_odd_field(parser, field++, p);
	p += step;
	goto field;

fold_start:
	if (!is_lenient(parser) || field == head->fields)
		return GALE_FOLDED_FIELD;
	head->flags |= GALE_HEAD_SLOPPY;
	parser->line = p - data;
fold:
	p = skip_text_and_tabs(NULL, p, end);
	NEED_LINE_END(IN_FOLD, GALE_BAD_FIELD_VALUE);
	add_fold(data, field - 1, (struct gale_text){ data + parser->line, p });
	p += step;
	goto field;

	/* Any other request line. */
empty_lines:
	while (p == end || *p == '\r' || *p == '\n') {
		NEED_LINE_END(AT_EMPTY_LINES, GALE_BAD_METHOD);
		p += step;
		if (p - data > 2 * GALE_MAX_EMPTY_LINES)
			return GALE_EMPTY_LINES;
	}
	head->method_name.offset = p - data;
method:
	p = skip(GALE_TOKEN_BYTES, p, end);
	if (p == end)
		SUSPEND(IN_METHOD);
	head->method_name.length = p - data - head->method_name.offset;
	if (*p++ != ' ' || !head->method_name.length)
		return GALE_BAD_METHOD;
	head->method = gale_method_named(data + head->method_name.offset, head->method_name.length);
	goto target_start;

target_end:
	if (p == end)
		SUSPEND(IN_TARGET);
	if (*p++ != ' ' || !head->target.length)
		return GALE_BAD_TARGET;
	parser->line = p - data;
version:
	line = data + parser->line;
	p = skip_pattern(line, VERSION_LENGTH, p, end);
	if (p - line < VERSION_LENGTH) {
		if (p < end)
			return GALE_BAD_VERSION;
		SUSPEND(IN_VERSION);
	}
	if (!read_version(head, line))
		return GALE_UNSUPPORTED_VERSION;
request_line_end:
	NEED_LINE_END(AT_REQUEST_LINE_END, GALE_BAD_VERSION);
	p += step;
	goto fields;

	/* Any other status line. */
status:
	if (p == data && length >= STATUS_LENGTH && gale_word_is(p, "HTTP/1.1"))
		p += VERSION_LENGTH;
	p = skip_pattern(data, STATUS_LENGTH, p, end);
	if (p - data < STATUS_LENGTH) {
		if (p < end)
			return GALE_BAD_STATUS;
		SUSPEND(IN_STATUS);
	}
	if (!read_version(head, data))
		return GALE_UNSUPPORTED_VERSION;
	head->status = status_of(data);
	if (head->status < 100)
		return GALE_BAD_STATUS;
phrase_start:
	if (p == end)
		SUSPEND(AT_PHRASE);
	if (*p == ' ')
		p++;
	else if (*p == '\r' || *p == '\n')
		head->flags |= GALE_HEAD_SLOPPY;
	else
		return GALE_BAD_STATUS;
	head->phrase.offset = p - data;
phrase:
	p = skip_text_and_tabs(NULL, p, end);
	NEED_LINE_END(IN_PHRASE, GALE_BAD_STATUS);
	head->phrase.length = p - data - head->phrase.offset;
	p += step;
	goto fields;

suspend:
	parser->position = p - data;
	head->field_count = field - head->fields;
	return out_of_bytes(parser, length);

resume:
	switch (parser->state) {
	case AT_EMPTY_LINES:
		goto empty_lines;
	case IN_METHOD:
		goto method;
	case IN_TARGET:
		goto target;
	case IN_VERSION:
		goto version;
	case AT_REQUEST_LINE_END:
		goto request_line_end;
	case IN_STATUS:
		goto status;
	case AT_PHRASE:
		goto phrase_start;
	case IN_PHRASE:
		goto phrase;
	case AT_FIELD:
		goto field;
	case IN_NAME:
		goto name;
	case BEFORE_COLON:
		goto before_colon;
	case IN_VALUE:
		goto value;
	case IN_FOLD:
		goto fold;
	}
	return GALE_INTERNAL;
}

#endif
