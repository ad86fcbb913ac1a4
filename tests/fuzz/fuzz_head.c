// SPDX-License-Identifier: GPL-2.0
/* Neither the cuts in a head nor the choice of twin changes what the parser makes of it. */
#include <assert.h>

#include "fw/http/request_alphabets.h"
#include "tests/unit/parsing.h"

/* The first bytes of an input. Digits make a useful plan, so seeds are easy to write. */
struct plan {
	u8 kind;
	u8 limits;
	u8 cuts;
};

/* Each part lacks another digit, and the general value the colon too. */
static const struct gale_request_alphabets *narrow_alphabets(void)
{
	static struct gale_request_alphabets alphabets;

	if (alphabets.of->has['/'])
		return &alphabets;
	for (u32 part = 0; part < GALE_PART_COUNT; part++) {
		gale_request_alphabets_empty(&alphabets, part);
		for (u32 byte = 0; byte <= 0xff; byte++)
			if (byte != '2' + part && (byte != ':' || part != GALE_PART_VALUE))
				gale_request_alphabets_allow(&alphabets, part, byte);
	}
	return &alphabets;
}

static struct parsed begin(const struct plan *plan)
{
	bool tight = plan->limits & 0x80;
	enum gale_head_kind kind = plan->kind % '0' % (GALE_KIND_RESPONSE_TRAILER + 1);
	struct parsed parsed = parsed_begin(kind, tight ? plan->limits % 8 : 256,
					    tight ? plan->limits & 0x7f : 65536);

	if (plan->limits & 1 && (kind == GALE_KIND_REQUEST || kind == GALE_KIND_REQUEST_TRAILER))
		parsed.parser.alphabets = narrow_alphabets();
	return parsed;
}

/* With no longest piece, it is fed whole. */
static void check_pieces(const struct plan *plan, const u8 *data, u32 length, u32 longest,
			 const struct parsed *wanted)
{
	struct parsed parsed = begin(plan);
	unsigned int seed = plan->cuts;

	for (u32 end = 0; end < length;) {
		end += longest ? 1 + rand_r(&seed) % longest : length;
		parsed_feed(&parsed,
			    longest && rand_r(&seed) % 4 == 0 ? gale_parse_scalar : gale_parse_avx2,
			    data, min(end, length));
	}
	assert(parsed_agree(&parsed, wanted));
	parsed_free(&parsed);
}

static void check_spans(const struct gale_head *head)
{
	const struct gale_field *field;
	u32 at = head->fields_start;
	struct gale_span cookie;

	assert(head->target.offset + head->target.length <= at);
	assert(head->phrase.offset + head->phrase.length <= at);
	assert(head->host.offset + head->host.length <= head->fields_end);
	gale_for_each_field(field, head) {
		assert(field->name >= at && field->name_length);
		assert(field->value.offset > field->name + field->name_length);
		assert(!(head->present & BIT(field->id)) == (field->id == GALE_FIELD_OTHER));
		assert(!field->sloppy || head->flags & GALE_HEAD_SLOPPY);
		at = field->value.offset + field->value.length;
	}
	assert(at <= head->fields_end && head->fields_end < head->length);
	if (gale_head_cookie(head, "a", &cookie))
		assert(cookie.offset + cookie.length <= at);
	assert(!gale_head_keep_alive_timeout(head) || gale_head_find(head, "keep-alive", 10));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct plan *plan = (const struct plan *)data;
	struct parsed whole;

	if (size <= sizeof(*plan))
		return 0;
	data += sizeof(*plan);
	size -= sizeof(*plan);
	whole = begin(plan);
	parsed_feed(&whole, gale_parse_scalar, data, size);
	assert(whole.result != GALE_INTERNAL);
	if (whole.result == GALE_OK)
		check_spans(&whole.parser.head);
	check_pieces(plan, data, size, 0, &whole);
	check_pieces(plan, data, size, 1 + size / 256, &whole);
	check_pieces(plan, data, size, 1 + size / 2, &whole);
	parsed_free(&whole);
	return 0;
}
