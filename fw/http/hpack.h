/* SPDX-License-Identifier: GPL-2.0 */
/*
 * HPACK, RFC 7541. The encoder uses no dynamic table: its blocks can be sent in any order, and
 * their size tells nothing about what other responses held.
 */
#ifndef GALE_HTTP_HPACK_H
#define GALE_HTTP_HPACK_H

#include "fw/http/head_syntax.h"
#include "fw/http/parser.h"

#define GALE_HPACK_TABLE 4096
#define GALE_HPACK_ENTRIES (GALE_HPACK_TABLE / 32)
/* The most that the encoder adds to a name and its value. */
#define GALE_HPACK_OVERHEAD 11
/* A dynamic table size update to 0. */
#define GALE_HPACK_NO_TABLE 0x20

/* A decoded field. A list is a row of these with nothing between them. */
struct gale_record {
	u32 name_length, value_length;
	u8 bytes[];
} __attribute__((__packed__));

struct gale_list {
	u8 *records;
	u32 length;
};

/* The dynamic table: records in a ring of bytes. */
struct gale_hpack {
	u8 *ring; /* GALE_HPACK_TABLE bytes */
	u16 size, max_size; /* as the RFC counts them */
	u16 oldest, count;
	u16 starts[GALE_HPACK_ENTRIES * 2]; /* by entry, and one more for the end */
};

/* Once, before anything else here. */
void gale_hpack_setup(void);
void gale_hpack_init(struct gale_hpack *table, u8 *ring);
/*
 * Takes fields off a whole block and appends them to a list that has *size bytes. Returns GALE_OK,
 * GALE_HTTP2_COMPRESSION, or GALE_PARSE_MORE: then call again with a list as large as *size says.
 */
int gale_hpack_decode(struct gale_hpack *table, struct gale_text *block, struct gale_list *list,
		      u32 *size);

/* Each returns the end of what it wrote. The name is a token, and goes out in lower case. */
u8 *gale_hpack_write_status(u8 *to, u32 status);
u8 *gale_hpack_write_name(u8 *to, struct gale_text name);
u8 *gale_hpack_write_length(u8 *to, u32 length);

static inline struct gale_text gale_record_name(const struct gale_record *record)
{
	return (struct gale_text){ record->bytes, record->bytes + record->name_length };
}

static inline struct gale_text gale_record_value(const struct gale_record *record)
{
	const u8 *at = record->bytes + record->name_length;

	return (struct gale_text){ at, at + record->value_length };
}

#define gale_for_each_record(record, list)                          \
	for (record = (const void *)(list)->records;                \
	     (const u8 *)record - (list)->records < (list)->length; \
	     record = (const void *)gale_record_value(record).end)

#endif
