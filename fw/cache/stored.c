// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/cache/stored.h"
#include "fw/http/status.h"

struct line {
	struct gale_text all, name;
};

struct draft {
	u8 *start, *at, *end;
	bool overflowed;
};

static void add(struct draft *draft, const void *data, size_t length)
{
	draft->overflowed |= length > draft->end - draft->at;
	if (!draft->overflowed)
		draft->at = memcpy(draft->at, data, length) + length;
}

static void add_text(struct draft *draft, struct gale_text text)
{
	add(draft, text.at, gale_text_length(text));
}

static struct gale_text take_line(struct gale_text *rest)
{
	const u8 *start = rest->at;

	rest->at = (const u8 *)memchr(start, '\n', gale_text_length(*rest)) + 1;
	return (struct gale_text){ start, rest->at };
}

static bool next_field(struct gale_text *rest, struct line *line)
{
	if (rest->at == rest->end)
		return false;
	line->all = take_line(rest);
	line->name.at = line->all.at;
	line->name.end = memchr(line->all.at, ':', gale_text_length(line->all));
	return true;
}

static bool is_named(struct gale_text name, const void *other, size_t length)
{
	return gale_text_length(name) == length && !strncasecmp(name.at, other, length);
}

struct gale_text gale_stored_find(struct gale_text stored, const char *lower_name)
{
	struct line line;

	take_line(&stored);
	while (next_field(&stored, &line))
		if (is_named(line.name, lower_name, strlen(lower_name)))
			return (struct gale_text){ line.name.end + 2, line.all.end - 2 };
	return (struct gale_text){};
}

/* RFC 9111, sections 3.1 and 3.2. A 304 cannot change what describes the stored bytes. */
static bool is_kept(const struct gale_head *head, const struct gale_field *field)
{
	const u32 dropped = BIT(GALE_FIELD_CONTENT_LENGTH) | BIT(GALE_FIELD_TRANSFER_ENCODING) |
			    BIT(GALE_FIELD_CONNECTION) | BIT(GALE_FIELD_KEEP_ALIVE) |
			    BIT(GALE_FIELD_TE) | BIT(GALE_FIELD_UPGRADE) | BIT(GALE_FIELD_HOP);
	struct gale_text name = gale_name_of(head, field);

	if (dropped & BIT(field->id) || gale_text_is(name, "age") ||
	    gale_text_starts(name, "proxy-auth"))
		return false;
	return head->status != 304 ||
	       !(gale_text_is(name, "content-encoding") || gale_text_is(name, "content-range") ||
		 gale_text_is(name, "content-md5") || gale_text_is(name, "etag"));
}

static void add_field(struct draft *draft, const struct gale_head *head,
		      const struct gale_field *field)
{
	u8 *value;

	add_text(draft, gale_name_of(head, field));
	add(draft, ": ", 2);
	value = draft->at;
	add_text(draft, gale_text_of(head, field->value));
	for (; field->sloppy && value < draft->at; value++)
		if (*value == '\r' || *value == '\n')
			*value = ' ';
	add(draft, "\r\n", 2);
}

static int add_fields(struct draft *draft, const struct gale_head *head, s64 date)
{
	const struct gale_field *field;
	char text[GALE_DATE_TEXT];
	bool dated = false;

	gale_for_each_field(field, head) {
		if (!is_kept(head, field))
			continue;
		add_field(draft, head, field);
		dated |= gale_text_is(gale_name_of(head, field), "date");
	}
	if (!dated) {
		gale_date_format(text, date);
		add(draft, "Date: ", 6);
		add(draft, text, strlen(text));
		add(draft, "\r\n", 2);
	}
	return draft->overflowed ? -1 : draft->at - draft->start;
}

int gale_stored_write(u8 out[GALE_LONGEST_STORED_HEAD], const struct gale_head *response, s64 date)
{
	struct draft draft = { out, out, out + GALE_LONGEST_STORED_HEAD, false };

	draft.at += sprintf(out, "HTTP/1.1 %03u ", response->status);
	add_text(&draft, gale_text_of(response, response->phrase));
	add(&draft, "\r\n", 2);
	return add_fields(&draft, response, date);
}

static bool replaces(const struct gale_head *head, struct gale_text name)
{
	const struct gale_field *field;

	gale_for_each_field(field, head)
		if (is_named(name, head->data + field->name, field->name_length) &&
		    is_kept(head, field))
			return true;
	return gale_text_is(name, "date");
}

int gale_stored_update(u8 out[GALE_LONGEST_STORED_HEAD], struct gale_text stored,
		       const struct gale_head *not_modified, s64 date)
{
	struct draft draft = { out, out, out + GALE_LONGEST_STORED_HEAD, false };
	struct line line;

	add_text(&draft, take_line(&stored));
	while (next_field(&stored, &line))
		if (!replaces(not_modified, line.name))
			add_text(&draft, line.all);
	return add_fields(&draft, not_modified, date);
}

u32 gale_stored_end(u8 *out, u16 status, u64 length)
{
	if (status == 204 || status == 304)
		return sprintf(out, "\r\n");
	if (length == GALE_LENGTH_UNKNOWN)
		return sprintf(out, "Transfer-Encoding: chunked\r\n\r\n");
	return sprintf(out, "Content-Length: %llu\r\n\r\n", length);
}

/* RFC 9110, section 15.4.5: a 304 leaves out what describes the body. */
static bool belongs_in(u16 status, struct gale_text name)
{
	if (status == 416)
		return gale_text_is(name, "date");
	if (status == 206)
		return !gale_text_is(name, "content-range");
	return !gale_text_starts(name, "content-") || gale_text_is(name, "content-location") ||
	       gale_text_starts(name, "content-security-");
}

u32 gale_stored_cut(u8 *out, struct gale_text stored, const struct gale_cut *cut, u64 length)
{
	struct draft draft = { out, out, out + gale_text_length(stored) + GALE_STORED_SLACK,
			       false };
	struct line line;

	take_line(&stored);
	draft.at +=
		sprintf(out, "HTTP/1.1 %u %s\r\n", cut->status, gale_status_phrase(cut->status));
	while (next_field(&stored, &line))
		if (belongs_in(cut->status, line.name))
			add_text(&draft, line.all);
	if (cut->status == 206)
		draft.at += sprintf(draft.at, "Content-Range: bytes %llu-%llu/%llu\r\n", cut->first,
				    cut->end - 1, length);
	else if (cut->status == 416)
		draft.at += sprintf(draft.at, "Content-Range: bytes */%llu\r\n", length);
	return draft.at - out + gale_stored_end(draft.at, cut->status, cut->end - cut->first);
}
