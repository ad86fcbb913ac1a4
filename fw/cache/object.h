/* SPDX-License-Identifier: GPL-2.0 */
/* A stored response, in one block with its key. Only its place on a shelf ever changes. */
#ifndef GALE_CACHE_OBJECT_H
#define GALE_CACHE_OBJECT_H

#include <linux/rhashtable-types.h>

#include "fw/cache/body.h"
#include "fw/cache/policy.h"
#include "fw/cache/queues.h"
#include "fw/cache/stored.h"
#include "fw/cache/url.h"

struct gale_key {
	struct gale_url url;
	u32 hash; /* of the URL alone, so that a purge finds all that is stored for it */
	u32 scope; /* the scheme, and where the request was routed */
};

struct gale_object {
	struct rhlist_head indexed;
	struct gale_item item;
	struct gale_terms terms;
	u64 length; /* of the body; it is unknown only in an object that is never shelved */
	struct gale_body *body; /* NULL: the body lies behind the head */
	u32 scope;
	refcount_t users;
	u16 status; /* 0: no response, but a note that the last one could not be stored */
	/* Where each part of bytes ends. The lines are the head without what ends it. */
	u16 host_end, target_end, selector_end, lines_end, head_end;
	struct rcu_head rcu;
	u8 bytes[];
};

/* What an object is made from. */
struct gale_object_parts {
	const struct gale_key *key;
	struct gale_terms terms;
	u16 status;
	struct gale_text selector, lines;
	u64 length;
	struct gale_body *body;
	const u8 *whole; /* the body's bytes, if it is complete and they lie in one piece */
};

void gale_keys_init(void);
u32 gale_url_hash(const struct gale_url *url);
/* Returns NULL without memory. */
struct gale_object *gale_object_new(const struct gale_object_parts *parts);
/* Takes it apart, to make another. Its body must be complete. */
struct gale_object_parts gale_object_parts_of(const struct gale_object *object,
					      const struct gale_key *key);
void gale_object_put(struct gale_object *object);

/* For one that is pinned. Returns NULL if it is on its way out. */
static inline struct gale_object *gale_object_get(struct gale_object *object)
{
	return object && refcount_inc_not_zero(&object->users) ? object : NULL;
}

static inline struct gale_text gale_object_text(const struct gale_object *object, u32 from, u32 to)
{
	return (struct gale_text){ object->bytes + from, object->bytes + to };
}

static inline struct gale_url gale_object_url(const struct gale_object *object)
{
	return (struct gale_url){ gale_object_text(object, 0, object->host_end),
				  gale_object_text(object, object->host_end, object->target_end) };
}

static inline struct gale_text gale_object_selector(const struct gale_object *object)
{
	return gale_object_text(object, object->target_end, object->selector_end);
}

static inline struct gale_text gale_object_lines(const struct gale_object *object)
{
	return gale_object_text(object, object->selector_end, object->lines_end);
}

/* The kernel's memcmp() takes the bytes behind the last whole word one by one. */
static __always_inline bool gale_text_same(struct gale_text a, struct gale_text b)
{
	size_t length = gale_text_length(a);

	if (length != gale_text_length(b))
		return false;
	if (length < 8)
		return !memcmp(a.at, b.at, length);
	for (size_t at = 0; at < length - 8; at += 8)
		if (gale_word(a.at + at, 8) != gale_word(b.at + at, 8))
			return false;
	return gale_word(a.end - 8, 8) == gale_word(b.end - 8, 8);
}

static __always_inline bool gale_key_is(const struct gale_key *key, u32 scope, struct gale_url url)
{
	return key->scope == scope && gale_text_same(key->url.target, url.target) &&
	       gale_text_same(key->url.host, url.host);
}

#endif
