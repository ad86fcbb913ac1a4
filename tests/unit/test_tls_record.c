// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/unit.h"
#include "tls/record.h"

static const struct gale_tls_suite modern = { GALE_AES_128_GCM, false };
static const struct gale_tls_suite legacy_gcm = { GALE_AES_256_GCM, true };
static const struct gale_tls_suite legacy_chacha = { GALE_CHACHA20_POLY1305, true };

static int check(struct gale_tls_suite suite, u8 type, u32 length)
{
	return gale_tls_check(suite, (u8[]){ type, 3, 3, length >> 8, length });
}

TEST(a_header_is_judged_by_type_and_length)
{
	CHECK_EQ(check(modern, 23, 16), GALE_ALERT_BAD_RECORD_MAC);
	CHECK_EQ(check(modern, 23, 17), 0);
	CHECK_EQ(check(modern, 23, 16384 + 17), 0);
	CHECK_EQ(check(modern, 23, 16384 + 18), GALE_ALERT_RECORD_OVERFLOW);
	CHECK_EQ(check(modern, 21, 19), GALE_ALERT_UNEXPECTED_MESSAGE);
	CHECK_EQ(check(legacy_gcm, 21, 23), GALE_ALERT_BAD_RECORD_MAC);
	CHECK_EQ(check(legacy_gcm, 23, 16384 + 24), 0);
	CHECK_EQ(check(legacy_gcm, 20, 25), GALE_ALERT_UNEXPECTED_MESSAGE);
	CHECK_EQ(check(legacy_chacha, 23, 16384 + 17), GALE_ALERT_RECORD_OVERFLOW);
	CHECK_EQ(gale_tls_check_early("\x16\x03\x01\x40\x00"), 0);
	CHECK_EQ(gale_tls_check_early("\x16\x03\x01\x41\x01"), GALE_ALERT_RECORD_OVERFLOW);
	CHECK_EQ(gale_tls_check_early("\x80\x2e\x01\x00\x02"), GALE_ALERT_UNEXPECTED_MESSAGE);
}

TEST(a_frame_has_the_whole_sequence_number)
{
	static const u8 iv[GALE_TLS_NONCE] = "abcd\xff\xff\xff\xff\xff\xff\xff\xff";
	const u64 sequence = 0x0102030405060708;
	u8 prefix[GALE_TLS_MAX_PREFIX];
	struct gale_tls_frame frame;

	gale_tls_write_prefix(prefix, modern, sequence, GALE_TLS_ALERT, 3);
	gale_tls_frame(&frame, modern, iv, sequence, prefix);
	CHECK(!memcmp(frame.nonce, "abcd\xfe\xfd\xfc\xfb\xfa\xf9\xf8\xf7", 12));
	CHECK(frame.associated_length == 5 && !memcmp(frame.associated, "\x17\3\3\0\x13", 5));

	gale_tls_write_prefix(prefix, legacy_gcm, sequence, GALE_TLS_ALERT, 2);
	gale_tls_frame(&frame, legacy_gcm, iv, sequence, prefix);
	CHECK(!memcmp(prefix, "\x15\3\3\0\x1a\1\2\3\4\5\6\7\x08", 13));
	CHECK(!memcmp(frame.nonce, "abcd\1\2\3\4\5\6\7\x08", 12));
	CHECK(!memcmp(frame.associated, "\1\2\3\4\5\6\7\x08\x15\3\3\0\2", 13));
}

static struct gale_tls_control control;

static int take(struct gale_tls_suite suite, u8 type, const u8 *text, u32 length)
{
	return gale_tls_control_begin(&control, suite, type, length) ?:
		       gale_tls_control_read(&control, suite, type, text, length, 0);
}

#define FIRST(suite, type, text)                \
	(control = (struct gale_tls_control){}, \
	 take(suite, GALE_TLS_##type, text, sizeof(text) - 1))

TEST(messages_may_be_cut_anywhere_between_records)
{
	static const u8 text[] = "\4\0\0\3abc\4\0\0\0\x18\0\0\1\1";

	for (u32 cut = 1; cut < sizeof(text) - 1; cut++) {
		control = (struct gale_tls_control){ .from_server = true };
		CHECK_EQ(take(modern, GALE_TLS_HANDSHAKE, text, cut), 0);
		CHECK_EQ(control.events, 0);
		CHECK_EQ(!gale_tls_control_begin(&control, modern, GALE_TLS_DATA, 1),
			 cut == 7 || cut == 11);
		CHECK_EQ(take(modern, GALE_TLS_HANDSHAKE, text + cut, sizeof(text) - 1 - cut), 0);
		CHECK_EQ(control.events, GALE_TLS_PEER_RENEWED | GALE_TLS_PEER_ASKS);
	}
}

TEST(other_messages_are_refused)
{
	CHECK_EQ(FIRST(modern, HANDSHAKE, ""), GALE_ALERT_UNEXPECTED_MESSAGE);
	CHECK_EQ(FIRST(modern, HANDSHAKE, "\4\0\0\0"), GALE_ALERT_UNEXPECTED_MESSAGE);
	CHECK_EQ(FIRST(modern, HANDSHAKE, "\x18\0\0\2\0\0"), GALE_ALERT_DECODE_ERROR);
	CHECK_EQ(FIRST(modern, HANDSHAKE, "\x18\0\0\1\2"), GALE_ALERT_ILLEGAL_PARAMETER);
	CHECK_EQ(FIRST(modern, HANDSHAKE, "\x18\0\0\1\0\x18"), GALE_ALERT_UNEXPECTED_MESSAGE);
	CHECK_EQ(FIRST(legacy_gcm, HANDSHAKE, "\1\0\0\0"), GALE_ALERT_NO_RENEGOTIATION);
	CHECK_EQ(FIRST(modern, CHANGE_CIPHER, "\1"), GALE_ALERT_UNEXPECTED_MESSAGE);
	CHECK_EQ(FIRST(modern, ALERT, "\1"), GALE_ALERT_DECODE_ERROR);
}

TEST(alerts_close_fail_or_pass)
{
	CHECK(!FIRST(modern, ALERT, "\1\0") && control.events == GALE_TLS_PEER_CLOSED);
	CHECK(!FIRST(modern, ALERT, "\1\x5a") && !control.events);
	CHECK(!FIRST(modern, ALERT, "\1\x28") && control.events == GALE_TLS_PEER_FAILED);
	CHECK(!FIRST(legacy_gcm, ALERT, "\1\x70") && !control.events);
	CHECK(!FIRST(legacy_gcm, ALERT, "\2\x28") && control.events == GALE_TLS_PEER_FAILED);
}
