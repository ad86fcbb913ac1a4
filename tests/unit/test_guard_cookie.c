// SPDX-License-Identifier: GPL-2.0
#include "fw/guard/cookie.h"
#include "tests/unit/unit.h"

static const siphash_key_t key = { { 1, 2 } }, other_key = { { 1, 3 } };

TEST(a_cookie_reads_back_and_no_change_to_it_does)
{
	struct gale_session session = { .began = 1700000000000, .holder = 7 }, read;
	char text[GALE_COOKIE_TEXT];

	for (u16 group = 1; group <= GALE_SESSION_PINS + 1; group++) {
		u32 length = gale_cookie_write(&key, &session, text);

		CHECK(gale_cookie_read(&key, text, length, &read));
		CHECK(!memcmp(&read, &session, sizeof(read)));
		CHECK(!gale_cookie_read(&other_key, text, length, &read));
		for (u32 at = 0; at < length; at++) {
			char digit = text[at];

			CHECK(!gale_cookie_read(&key, text, at, &read));
			text[at] = digit == '0' ? '8' : '0';
			CHECK(!gale_cookie_read(&key, text, length, &read));
			text[at] = digit;
		}
		gale_session_pin(&session, (struct gale_pin){ group, 1, 2 });
	}
}

TEST(a_session_has_one_pin_for_each_of_its_latest_groups)
{
	struct gale_session session = {};

	for (u16 group = 1; group <= GALE_SESSION_PINS + 1; group++)
		CHECK(gale_session_pin(&session, (struct gale_pin){ group, 0, 10 * group }));
	CHECK(!gale_session_pin(&session, (struct gale_pin){ 3, 0, 30 }));
	CHECK(gale_session_pin(&session, (struct gale_pin){ 4, 0, 44 }));
	for (u16 group = 1; group <= GALE_SESSION_PINS + 1; group++) {
		struct gale_pin pin = { .group = group };

		CHECK_EQ(gale_session_find_pin(&session, &pin), group > 1);
		CHECK_EQ(pin.server, group == 1 ? 0 : group == 4 ? 44 : 10 * group);
	}
}
