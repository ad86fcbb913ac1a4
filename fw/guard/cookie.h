/* SPDX-License-Identifier: GPL-2.0 */
/* The sticky cookie. It holds all of a session, under a SipHash, so Gale holds none of it. */
#ifndef GALE_GUARD_COOKIE_H
#define GALE_GUARD_COOKIE_H

#include <linux/siphash.h>
#include <linux/types.h>

#define GALE_SESSION_PINS 4

struct gale_session {
	u64 began : 63; /* Unix milliseconds */
	u64 by_script : 1; /* only the page of the challenge gave it out */
	u64 holder; /* gale_cookie_holder() of the client that it was given to */
	u64 pins[GALE_SESSION_PINS]; /* the latest first; 0: none */
};

/* A server of a group. The group's tag and the place in its list make the look-up short. */
struct gale_pin {
	u16 group, place;
	u32 server;
};

#define GALE_COOKIE_TEXT (2 * (sizeof(struct gale_session) + sizeof(u64)))

u64 gale_cookie_holder(const siphash_key_t *key, u64 client);
u64 gale_cookie_group_tag(const siphash_key_t *key, const char *name);
/* Returns the length, in hexadecimal digits. */
u32 gale_cookie_write(const siphash_key_t *key, const struct gale_session *session,
		      char text[GALE_COOKIE_TEXT]);
/* False unless gale_cookie_write() has made the text with this key. */
bool gale_cookie_read(const siphash_key_t *key, const u8 *text, u32 length,
		      struct gale_session *session);

/* Fills in the rest of a pin from its group, which is not 0. */
bool gale_session_find_pin(const struct gale_session *session, struct gale_pin *pin);
/* It replaces the group's pin, or else the oldest. Returns whether that changes anything. */
bool gale_session_pin(struct gale_session *session, struct gale_pin pin);

#endif
