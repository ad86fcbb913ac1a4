// SPDX-License-Identifier: GPL-2.0
#include "lib/resolution.h"

#include <linux/kernel.h>
#include <linux/string.h>

const char *const gale_name_states[GALE_NAME_STATE_COUNT] = {
	[GALE_NAME_PENDING] = "pending",
	[GALE_NAME_RESOLVED] = "resolved",
	[GALE_NAME_MISSING] = "missing",
	[GALE_NAME_FAILING] = "failing",
};

void gale_resolution_add(struct gale_resolution *resolution, const struct gale_address *address)
{
	struct gale_address *all = resolution->addresses;
	u32 place = resolution->count;
	int order = 1;

	while (place && (order = memcmp(&all[place - 1], address, sizeof(*address))) > 0)
		place--;
	if (!order || place == GALE_MAX_NAME_ADDRESSES || gale_address_is_unspecified(address))
		return;
	if (resolution->count < GALE_MAX_NAME_ADDRESSES)
		resolution->count++;
	memmove(&all[place + 1], &all[place], (resolution->count - 1 - place) * sizeof(*all));
	all[place] = *address;
}

bool gale_resolution_same_addresses(const struct gale_resolution *one,
				    const struct gale_resolution *other)
{
	return one->count == other->count &&
	       !memcmp(one->addresses, other->addresses, one->count * sizeof(*one->addresses));
}

/* Moves *word on from one of this length to the next, and returns that one's. */
static size_t next_word(const char **word, size_t length)
{
	*word += length;
	*word += strspn(*word, " \n");
	return strcspn(*word, " \n");
}

static u8 state_named(const char *word, size_t length)
{
	u8 state = 0;

	while (state < GALE_NAME_STATE_COUNT && (strlen(gale_name_states[state]) != length ||
						 memcmp(gale_name_states[state], word, length)))
		state++;
	return state;
}

bool gale_resolution_parse(struct gale_resolution *resolution, const char *line)
{
	size_t length = next_word(&line, 0);
	struct gale_address address;

	if (length >= sizeof(resolution->name))
		return false;
	memcpy(resolution->name, line, length);
	resolution->name[length] = '\0';
	length = next_word(&line, length);
	resolution->state = state_named(line, length);
	resolution->count = 0;
	while ((length = next_word(&line, length))) {
		if (!gale_address_parse(&address, line, length))
			return false;
		gale_resolution_add(resolution, &address);
	}
	return resolution->state < GALE_NAME_STATE_COUNT;
}

int gale_resolution_format(char line[GALE_RESOLUTION_TEXT],
			   const struct gale_resolution *resolution)
{
	int length = sprintf(line, "%s %s", resolution->name, gale_name_states[resolution->state]);

	for (u32 i = 0; i < resolution->count; i++) {
		line[length++] = ' ';
		length += gale_address_format(line + length, &resolution->addresses[i]);
	}
	return length + sprintf(line + length, "\n");
}
