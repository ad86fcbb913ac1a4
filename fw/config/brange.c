// SPDX-License-Identifier: GPL-2.0
#include "fw/config/brange.h"

#include <linux/string.h>

#include "fw/config/values.h"
#include "fw/http/request_alphabets.h"

static bool read_byte(struct gale_loader *loader, struct gale_word word, u32 length, u32 *byte)
{
	word.length = length;
	word.text = gale_keep_word(loader, &word);
	if (!word.text || !gale_read_code(loader, &word, "byte", byte))
		return false;
	return *byte <= 0xff ||
	       gale_refuse(loader, &word.place, GALE_QUOTED " is not a byte", word.text);
}

static bool add_range(struct gale_loader *loader, const struct gale_word *word,
		      struct gale_request_alphabets *alphabets, enum gale_request_part part)
{
	u32 dash = strcspn(word->text, "-"), first, last;
	struct gale_word end = gale_word_behind(word, dash < word->length ? dash + 1 : 0);

	if (!read_byte(loader, *word, dash, &first) || !read_byte(loader, end, end.length, &last))
		return false;
	if (first > last)
		return gale_refuse(loader, &word->place, GALE_QUOTED " runs backwards", word->text);
	for (u32 byte = first; byte <= last; byte++)
		if (!gale_request_alphabets_allow(alphabets, part, byte))
			return gale_refuse(
				loader, &word->place,
				"0x%02x can never be allowed here: a server could take it for the end of the field",
				byte);
	return true;
}

bool gale_parse_brange(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	enum gale_request_part part = entry->directive->variant;
	struct gale_request_alphabets **alphabets = field;

	if (!*alphabets) {
		*alphabets = gale_keep(loader, sizeof(**alphabets));
		if (!*alphabets)
			return false;
		gale_request_alphabets_init(*alphabets);
	}
	gale_request_alphabets_empty(*alphabets, part);
	for (u32 i = 0; i < entry->value_count; i++)
		if (!add_range(loader, &entry->values[i], *alphabets, part))
			return false;
	return true;
}
