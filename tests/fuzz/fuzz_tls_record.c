// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a byte of settings and then records, as if under a cipher that changes nothing.
 * A header that passes can be written again, and where text is cut into pieces changes nothing.
 */
#include <assert.h>
#include <linux/kernel.h>
#include <string.h>

#include "tls/record.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_header(struct gale_tls_suite suite, const u8 *header)
{
	static const u8 iv[GALE_TLS_NONCE];
	u8 prefix[GALE_TLS_MAX_PREFIX];
	struct gale_tls_frame frame;
	u32 length;

	assert(gale_tls_check_early(header) ||
	       gale_tls_record_length(header) <= GALE_TLS_MAX_RECORD);
	if (gale_tls_check(suite, header))
		return;
	length = gale_tls_record_length(header) - gale_tls_prefix_length(suite) - GALE_TLS_TAG;
	assert(length >= !suite.legacy && length <= GALE_TLS_MAX_TEXT + !suite.legacy);
	gale_tls_write_prefix(prefix, suite, length, header[0], length);
	assert(prefix[0] == header[0] && !memcmp(prefix + 3, header + 3, 2));
	gale_tls_frame(&frame, suite, iv, length, prefix);
	assert((u32)(frame.nonce[10] << 8 | frame.nonce[11]) == length);
}

static int take(struct gale_tls_control *control, struct gale_tls_suite suite, u8 type,
		const u8 *text, u32 length, u32 step)
{
	int alert = gale_tls_control_begin(control, suite, type, length);

	while (length && !alert && type != GALE_TLS_DATA) {
		u32 part = min(length, step);

		length -= part;
		alert = gale_tls_control_read(control, suite, type, text, part, length);
		text += part;
	}
	return alert;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u8 settings = size ? *data++ : 0;
	struct gale_tls_suite suite = { (settings >> 2) % GALE_CIPHER_COUNT, settings & 1 };
	struct gale_tls_control whole = { .from_server = settings & 2 }, cut = whole;

	for (size -= !!size; size >= GALE_TLS_HEADER;) {
		u32 length = min(gale_tls_record_length(data), size) - GALE_TLS_HEADER;
		const u8 *text = data + GALE_TLS_HEADER;
		int alert = take(&whole, suite, data[0], text, length, length);

		check_header(suite, data);
		assert(alert == take(&cut, suite, data[0], text, length, 1 + (settings >> 5)));
		if (alert)
			break;
		assert(whole.events == cut.events && whole.have == cut.have &&
		       whole.to_skip == cut.to_skip && whole.have < sizeof(whole.bytes));
		assert(!suite.legacy || !(whole.events & GALE_TLS_PEER_RENEWED));
		size -= GALE_TLS_HEADER + length;
		data = text + length;
	}
	return 0;
}
