// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/http/hpack.h"
#include "fw/http/huffman.h"

#define ENTRY_OVERHEAD 32
#define FIRST_STATUS 8
#define FIRST_REGULAR 15
#define FIRST_DYNAMIC 62
/* Continuation bytes of an integer. Four hold more than any length that Gale takes. */
#define INTEGER_BYTES 4

/* RFC 7541, appendix A. */
/* clang-format off */
#define ENTRY(name, value) { sizeof(name) - 1, sizeof(value) - 1, name value }
static const struct known {
	u32 name_length, value_length;
	u8 bytes[32];
} known[FIRST_DYNAMIC] = {
	{},
	ENTRY(":authority", ""), ENTRY(":method", "GET"), ENTRY(":method", "POST"),
	ENTRY(":path", "/"), ENTRY(":path", "/index.html"), ENTRY(":scheme", "http"),
	ENTRY(":scheme", "https"), ENTRY(":status", "200"), ENTRY(":status", "204"),
	ENTRY(":status", "206"), ENTRY(":status", "304"), ENTRY(":status", "400"),
	ENTRY(":status", "404"), ENTRY(":status", "500"), ENTRY("accept-charset", ""),
	ENTRY("accept-encoding", "gzip, deflate"), ENTRY("accept-language", ""),
	ENTRY("accept-ranges", ""), ENTRY("accept", ""), ENTRY("access-control-allow-origin", ""),
	ENTRY("age", ""), ENTRY("allow", ""), ENTRY("authorization", ""),
	ENTRY("cache-control", ""), ENTRY("content-disposition", ""),
	ENTRY("content-encoding", ""), ENTRY("content-language", ""), ENTRY("content-length", ""),
	ENTRY("content-location", ""), ENTRY("content-range", ""), ENTRY("content-type", ""),
	ENTRY("cookie", ""), ENTRY("date", ""), ENTRY("etag", ""), ENTRY("expect", ""),
	ENTRY("expires", ""), ENTRY("from", ""), ENTRY("host", ""), ENTRY("if-match", ""),
	ENTRY("if-modified-since", ""), ENTRY("if-none-match", ""), ENTRY("if-range", ""),
	ENTRY("if-unmodified-since", ""), ENTRY("last-modified", ""), ENTRY("link", ""),
	ENTRY("location", ""), ENTRY("max-forwards", ""), ENTRY("proxy-authenticate", ""),
	ENTRY("proxy-authorization", ""), ENTRY("range", ""), ENTRY("referer", ""),
	ENTRY("refresh", ""), ENTRY("retry-after", ""), ENTRY("server", ""),
	ENTRY("set-cookie", ""), ENTRY("strict-transport-security", ""),
	ENTRY("transfer-encoding", ""), ENTRY("user-agent", ""), ENTRY("vary", ""),
	ENTRY("via", ""), ENTRY("www-authenticate", ""),
};
/* clang-format on */

/* By a hash of a name, the index that it may have. No two known names collide. */
static u8 known_names[256];

static u8 hash_of(const u8 *name, u32 length)
{
	return length + (name[0] | 0x20) * 10 + (name[length - 1] | 0x20) * 4;
}

void gale_hpack_setup(void)
{
	gale_huffman_init();
	for (u32 index = FIRST_REGULAR; index < FIRST_DYNAMIC; index++)
		known_names[hash_of(known[index].bytes, known[index].name_length)] = index;
}

void gale_hpack_init(struct gale_hpack *table, u8 *ring)
{
	table->ring = ring;
	table->size = table->oldest = table->count = table->starts[0] = 0;
	table->max_size = GALE_HPACK_TABLE;
}

/* Entries are counted from the oldest. */
static u16 *start_of(struct gale_hpack *table, u32 entry)
{
	return &table->starts[(table->oldest + entry) % ARRAY_SIZE(table->starts)];
}

/* A record is smaller than the RFC counts it, so none fills the ring. */
static u32 length_of(struct gale_hpack *table, u32 entry)
{
	return (u32)(*start_of(table, entry + 1) - *start_of(table, entry)) % GALE_HPACK_TABLE;
}

static u32 size_for(u32 record_length)
{
	return record_length - sizeof(struct gale_record) + ENTRY_OVERHEAD;
}

static void evict_for(struct gale_hpack *table, u32 size)
{
	for (; table->count && table->size + size > table->max_size; table->count--) {
		table->size -= size_for(length_of(table, 0));
		table->oldest++;
	}
}

static void insert(struct gale_hpack *table, const u8 *record, u32 length)
{
	u32 start, part;

	evict_for(table, size_for(length));
	if (size_for(length) > table->max_size)
		return;
	start = *start_of(table, table->count);
	part = min_t(u32, length, GALE_HPACK_TABLE - start);
	memcpy(table->ring + start, record, part);
	memcpy(table->ring, record + part, length - part);
	*start_of(table, ++table->count) = (start + length) % GALE_HPACK_TABLE;
	table->size += size_for(length);
}

/* There is room for the largest record. */
static bool look_up(struct gale_hpack *table, u32 index, u8 *to)
{
	u32 entry = table->count - 1 - (index - FIRST_DYNAMIC), start, length, part;

	if (index < FIRST_DYNAMIC) {
		memcpy(to, &known[index], sizeof(*known));
		return index;
	}
	if (entry >= table->count)
		return false;
	start = *start_of(table, entry);
	length = length_of(table, entry);
	part = min_t(u32, length, GALE_HPACK_TABLE - start);
	memcpy(to, table->ring + start, part);
	if (unlikely(part < length))
		memcpy(to + part, table->ring, length - part);
	return true;
}

static __always_inline bool read_integer(struct gale_text *block, u32 mask, u32 *value)
{
	if (block->at == block->end)
		return false;
	*value = *block->at++ & mask;
	if (likely(*value < mask))
		return true;
	for (u32 shift = 0; shift < 7 * INTEGER_BYTES && block->at < block->end; shift += 7) {
		u8 byte = *block->at++;

		*value += (byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* Appends to the bytes up to *used. If they might outgrow *size, it says what they need. */
static int read_string(struct gale_text *block, u8 *bytes, u32 *used, u32 *size)
{
	const u8 *first = block->at;
	u8 *to = bytes + *used, *end;
	u32 length;

	if (!read_integer(block, 0x7f, &length) || length > gale_text_length(*block))
		return GALE_HTTP2_COMPRESSION;
	if (GALE_HUFFMAN_ROOM(length) > *size - *used) {
		*size = *used + GALE_HUFFMAN_ROOM(length);
		return GALE_PARSE_MORE;
	}
	end = *first & 0x80 ? gale_huffman_decode(to, block->at, length) :
			      (u8 *)memcpy(to, block->at, length) + length;
	if (!end)
		return GALE_HTTP2_COMPRESSION;
	block->at += length;
	*used = end - bytes;
	return GALE_OK;
}

static int read_literal(struct gale_hpack *table, struct gale_text *block, struct gale_list *list,
			u32 *size)
{
	struct gale_record *record = (void *)(list->records + list->length);
	u32 name = list->length + sizeof(*record), used = name, index;
	bool indexed = *block->at & 0x40;
	int result = GALE_OK;

	if (!read_integer(block, indexed ? 0x3f : 0x0f, &index) ||
	    (index && !look_up(table, index, (u8 *)record)))
		return GALE_HTTP2_COMPRESSION;
	if (index)
		used += record->name_length;
	else
		result = read_string(block, list->records, &used, size);
	record->name_length = used - name;
	result = result ?: read_string(block, list->records, &used, size);
	if (result)
		return result;
	record->value_length = used - name - record->name_length;
	if (indexed)
		insert(table, (u8 *)record, used - list->length);
	list->length = used;
	return GALE_OK;
}

static int read_field(struct gale_hpack *table, struct gale_text *block, struct gale_list *list,
		      u32 *size)
{
	struct gale_record *record = (void *)(list->records + list->length);
	u32 number;

	if (*block->at & 0x80) {
		if (!read_integer(block, 0x7f, &number) || !look_up(table, number, (u8 *)record))
			return GALE_HTTP2_COMPRESSION;
		list->length += sizeof(*record) + record->name_length + record->value_length;
		return GALE_OK;
	}
	if ((*block->at & 0xe0) != GALE_HPACK_NO_TABLE)
		return read_literal(table, block, list, size);
	if (list->length || !read_integer(block, 0x1f, &number) || number > GALE_HPACK_TABLE)
		return GALE_HTTP2_COMPRESSION;
	table->max_size = number;
	evict_for(table, 0);
	return GALE_OK;
}

int gale_hpack_decode(struct gale_hpack *table, struct gale_text *block, struct gale_list *list,
		      u32 *size)
{
	while (block->at < block->end) {
		struct gale_text rest = *block;
		int result;

		if (unlikely(*size - list->length < GALE_HPACK_TABLE)) {
			*size = list->length + GALE_HPACK_TABLE;
			return GALE_PARSE_MORE;
		}
		result = read_field(table, &rest, list, size);
		if (unlikely(result))
			return result;
		block->at = rest.at;
	}
	return GALE_OK;
}

static __always_inline u8 *write_integer(u8 *to, u32 mask, u32 value)
{
	*to++ = min(value, mask);
	if (value < mask)
		return to;
	for (value -= mask; value >= 0x80; value >>= 7)
		*to++ = value | 0x80;
	*to++ = value;
	return to;
}

u8 *gale_hpack_write_length(u8 *to, u32 length)
{
	return write_integer(to, 0x7f, length);
}

u8 *gale_hpack_write_status(u8 *to, u32 status)
{
	if (likely(status == 200)) {
		*to++ = 0x80 | FIRST_STATUS;
		return to;
	}
	*to++ = FIRST_STATUS;
	*to++ = 3;
	*to++ = '0' + status / 100;
	*to++ = '0' + status / 10 % 10;
	*to++ = '0' + status % 10;
	return to;
}

static __always_inline bool agree(const u8 *name, const u8 *lower, u32 at, u32 size)
{
	u64 case_bits = GALE_EACH_BYTE(0x20) >> (64 - 8 * size);

	return (gale_word(name + at, size) | case_bits) == gale_word(lower + at, size);
}

/* Known names have 3 or more letters and hyphens, and the case bit makes no token a hyphen. */
static __always_inline bool is_named(const u8 *name, const u8 *lower, u32 length)
{
	if (length < 4)
		return agree(name, lower, 0, 2) && agree(name, lower, 1, 2);
	if (length < 8)
		return agree(name, lower, 0, 4) && agree(name, lower, length - 4, 4);
	for (u32 at = 0; at + 8 < length; at += 8)
		if (!agree(name, lower, at, 8))
			return false;
	return agree(name, lower, length - 8, 8);
}

u8 *gale_hpack_write_name(u8 *to, struct gale_text name)
{
	u32 length = gale_text_length(name), index = known_names[hash_of(name.at, length)];

	if (known[index].name_length == length && is_named(name.at, known[index].bytes, length))
		return write_integer(to, 0x0f, index);
	*to++ = 0;
	to = gale_hpack_write_length(to, length);
	for (; name.at < name.end; name.at++)
		*to++ = *name.at >= 'A' && *name.at <= 'Z' ? *name.at | 0x20 : *name.at;
	return to;
}
