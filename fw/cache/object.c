// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/siphash.h>

#include "fw/cache/memory.h"
#include "fw/cache/object.h"
#include "fw/cache/vary.h"

/* The index has between one and three pointers for each object. */
#define INDEX_SHARE 16

static_assert(GALE_LONGEST_URL + GALE_LONGEST_SELECTOR + GALE_LONGEST_STORED_HEAD +
		      GALE_STORED_SLACK <=
	      U16_MAX);

static hsiphash_key_t secret __read_mostly;

void gale_keys_init(void)
{
	get_random_bytes(&secret, sizeof(secret));
}

/* The host, in any case, becomes a part of the key under which the target is hashed. */
u32 gale_url_hash(const struct gale_url *url)
{
	u64 mixed = secret.key[0], factor = secret.key[1] | 1;
	const u8 *at = url->host.at;

	for (; url->host.end - at >= 4; at += 4)
		mixed = (mixed + (gale_word(at, 4) | 0x20202020)) * factor;
	for (; at < url->host.end; at++)
		mixed = (mixed + (*at | 0x20)) * factor;
	return hsiphash(url->target.at, gale_text_length(url->target),
			&(hsiphash_key_t){ { mixed, secret.key[1] } });
}

static u16 append(struct gale_object *object, u16 at, struct gale_text text)
{
	if (text.at)
		memcpy(object->bytes + at, text.at, gale_text_length(text));
	return at + gale_text_length(text);
}

static void write_bytes(struct gale_object *object, const struct gale_object_parts *parts,
			struct gale_text ending)
{
	object->host_end = append(object, 0, parts->key->url.host);
	object->target_end = append(object, object->host_end, parts->key->url.target);
	object->selector_end = append(object, object->target_end, parts->selector);
	object->lines_end = append(object, object->selector_end, parts->lines);
	object->head_end = append(object, object->lines_end, ending);
	if (!object->body && parts->length)
		memcpy(object->bytes + object->head_end, parts->whole, parts->length);
}

struct gale_object *gale_object_new(const struct gale_object_parts *parts)
{
	u8 ending[48];
	u32 ending_length =
		parts->status ? gale_stored_end(ending, parts->status, parts->length) : 0;
	size_t size = sizeof(struct gale_object) + gale_url_length(&parts->key->url) +
		      gale_text_length(parts->selector) + gale_text_length(parts->lines) +
		      ending_length;
	bool packs = !parts->body || (parts->whole && size + parts->length <= GALE_LARGEST_PACKED);
	struct gale_object *object;

	size += packs ? parts->length : 0;
	object = gale_cache_alloc(size);
	if (!object)
		return NULL;
	*object = (struct gale_object){
		.item = { .size = gale_cache_block_size(size) + INDEX_SHARE,
			  .hash = parts->key->hash,
			  .queue = GALE_QUEUE_NONE },
		.terms = parts->terms,
		.length = parts->length,
		.body = packs ? NULL : gale_body_get(parts->body),
		.scope = parts->key->scope,
		.users = REFCOUNT_INIT(1),
		.status = parts->status,
	};
	if (!packs)
		object->item.size += gale_body_size(parts->body);
	write_bytes(object, parts, (struct gale_text){ ending, ending + ending_length });
	return object;
}

struct gale_object_parts gale_object_parts_of(const struct gale_object *object,
					      const struct gale_key *key)
{
	struct gale_object_parts parts = {
		.key = key,
		.terms = object->terms,
		.status = object->status,
		.selector = gale_object_selector(object),
		.lines = gale_object_lines(object),
		.length = object->body ? object->body->length : object->length,
		.body = object->body,
	};

	if (!parts.body || !parts.length)
		parts.whole = object->bytes + object->head_end;
	else if (parts.length <= PAGE_SIZE)
		parts.whole = page_address((struct page *)xa_load(&parts.body->pages, 0));
	return parts;
}

static void destroy(struct rcu_head *rcu)
{
	struct gale_object *object = container_of(rcu, struct gale_object, rcu);

	gale_body_put(object->body);
	gale_cache_free(object,
			sizeof(*object) + object->head_end + (object->body ? 0 : object->length));
}

void gale_object_put(struct gale_object *object)
{
	if (object && refcount_dec_and_test(&object->users))
		call_srcu(&gale_cache_readers, &object->rcu, destroy);
}
