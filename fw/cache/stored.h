/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The head of a stored response, as text: an HTTP/1.1 status line and "Name: value" lines that
 * each end with CRLF. It has a Date, and no framing, Age or field of one hop.
 */
#ifndef GALE_CACHE_STORED_H
#define GALE_CACHE_STORED_H

#include "fw/http/head_syntax.h"

#define GALE_LONGEST_STORED_HEAD 16384
/* No text that is made from a stored head is longer by more than this. */
#define GALE_STORED_SLACK 192
#define GALE_LENGTH_UNKNOWN U64_MAX

/* What a request gets of a stored response. */
struct gale_cut {
	u16 status; /* 206, 304 or 416; 0 for the response as it is */
	u64 first, end; /* of the body */
};

/* Both return the length, or -1 if it is too long. date is now, in Unix seconds. */
int gale_stored_write(u8 out[GALE_LONGEST_STORED_HEAD], const struct gale_head *response, s64 date);
int gale_stored_update(u8 out[GALE_LONGEST_STORED_HEAD], struct gale_text stored,
		       const struct gale_head *not_modified, s64 date);
/* Writes what ends a head: the framing of a body of that length, and the empty line. */
u32 gale_stored_end(u8 *out, u16 status, u64 length);
/* Writes the whole head for a cut with a status. */
u32 gale_stored_cut(u8 *out, struct gale_text stored, const struct gale_cut *cut, u64 length);
/* The first value of that name; its at is NULL if there is none. */
struct gale_text gale_stored_find(struct gale_text stored, const char *lower_name);

#endif
