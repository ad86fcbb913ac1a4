// SPDX-License-Identifier: GPL-2.0
#include "fw/guard/cookie.h"

#include <linux/kernel.h>
#include <linux/string.h>

#define WORD_DIGITS 16
#define FIXED_WORDS (offsetof(struct gale_session, pins) / sizeof(u64))

/* A cookie is its signature, and then the session up to its last pin. */
union cookie {
	struct {
		u64 signature;
		struct gale_session session;
	};
	u64 words[GALE_COOKIE_TEXT / WORD_DIGITS];
};

union pin {
	struct gale_pin parts;
	u64 word;
};

/* A signature is over a longer text, so no holder or tag is ever one. */
u64 gale_cookie_holder(const siphash_key_t *key, u64 client)
{
	return siphash(&client, sizeof(client), key);
}

u64 gale_cookie_group_tag(const siphash_key_t *key, const char *name)
{
	return siphash_2u64(siphash(name, strlen(name), key), 0, key);
}

u32 gale_cookie_write(const siphash_key_t *key, const struct gale_session *session,
		      char text[GALE_COOKIE_TEXT])
{
	union cookie cookie = { { siphash(session, sizeof(*session), key), *session } };
	u32 words = 1 + FIXED_WORDS;

	while (words < ARRAY_SIZE(cookie.words) && cookie.words[words])
		words++;
	return bin2hex(text, cookie.words, words * sizeof(u64)) - text;
}

bool gale_cookie_read(const siphash_key_t *key, const u8 *text, u32 length,
		      struct gale_session *session)
{
	union cookie cookie = {};

	if (length > GALE_COOKIE_TEXT || length % WORD_DIGITS ||
	    length < (1 + FIXED_WORDS) * WORD_DIGITS ||
	    hex2bin((u8 *)cookie.words, (const char *)text, length / 2))
		return false;
	*session = cookie.session;
	return cookie.signature == siphash(session, sizeof(*session), key);
}

/* The last one stands in if the group has none. */
static u32 index_of(const struct gale_session *session, u16 group)
{
	u32 index = 0;

	while (index < GALE_SESSION_PINS - 1 &&
	       (union pin){ .word = session->pins[index] }.parts.group != group)
		index++;
	return index;
}

bool gale_session_find_pin(const struct gale_session *session, struct gale_pin *pin)
{
	union pin found = { .word = session->pins[index_of(session, pin->group)] };

	if (found.parts.group != pin->group)
		return false;
	*pin = found.parts;
	return true;
}

bool gale_session_pin(struct gale_session *session, struct gale_pin pin)
{
	u32 index = index_of(session, pin.group);
	u64 word = (union pin){ pin }.word;

	if (session->pins[index] == word)
		return false;
	memmove(session->pins + 1, session->pins, index * sizeof(word));
	session->pins[0] = word;
	return true;
}
