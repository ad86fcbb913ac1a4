// SPDX-License-Identifier: GPL-2.0
#include "fw/config/trie.h"

#include <linux/kernel.h>

static struct gale_trie *find_child(const struct gale_trie *node, u8 first)
{
	struct gale_trie *child = node->child;

	while (child && child->first != first)
		child = child->sibling;
	return child;
}

static u32 common_length(const struct gale_trie *node, const u8 *key, u32 length, long step)
{
	u32 most = min(node->length, length), common = 1;

	while (common < most && node->label[common] == key[common * step])
		common++;
	return common;
}

static struct gale_trie *new_node(struct gale_arena *arena, const u8 *label, u32 length)
{
	struct gale_trie *node = gale_arena_alloc(arena, sizeof(*node));

	if (node) {
		node->label = label;
		node->length = length;
		node->first = *label;
	}
	return node;
}

static bool split(struct gale_trie *node, struct gale_arena *arena, u32 length)
{
	struct gale_trie *rest = new_node(arena, node->label + length, node->length - length);

	if (!rest)
		return false;
	rest->child = node->child;
	rest->value = node->value;
	node->child = rest;
	node->value = NULL;
	node->length = length;
	return true;
}

void **gale_trie_insert(struct gale_trie *node, struct gale_arena *arena, const void *key,
			u32 length)
{
	const u8 *rest = key;

	while (length) {
		struct gale_trie *child = find_child(node, *rest);
		u32 common;

		if (!child) {
			child = new_node(arena, rest, length);
			if (!child)
				return NULL;
			child->sibling = node->child;
			node->child = child;
		}
		common = common_length(child, rest, length, 1);
		if (common < child->length && !split(child, arena, common))
			return NULL;
		node = child;
		rest += common;
		length -= common;
	}
	return &node->value;
}

void *gale_trie_longest(const struct gale_trie *node, const u8 *text, u32 *length, bool backwards)
{
	u32 whole = *length, done = 0;
	void *value = node->value;

	*length = 0;
	while (done < whole) {
		const u8 *next = text + (backwards ? whole - 1 - done : done);

		node = find_child(node, *next);
		if (!node ||
		    common_length(node, next, whole - done, backwards ? -1 : 1) < node->length)
			break;
		done += node->length;
		if (node->value) {
			value = node->value;
			*length = done;
		}
	}
	return value;
}

void *gale_trie_find(const struct gale_trie *trie, const void *key, u32 length)
{
	u32 found = length;
	void *value = gale_trie_longest(trie, key, &found, false);

	return found == length ? value : NULL;
}
