/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of a DNS name, and the line "NAME STATE ADDR..." in which that is passed on. */
#ifndef GALE_RESOLUTION_H
#define GALE_RESOLUTION_H

#include "lib/address.h"

#define GALE_NAMES_FILE "/proc/gale/names"
#define GALE_DNS_NAME_TEXT 255 /* with a last dot and a NUL */
#define GALE_MAX_NAME_ADDRESSES 256
#define GALE_RESOLUTION_TEXT (GALE_DNS_NAME_TEXT + 16 + GALE_MAX_NAME_ADDRESSES * GALE_ADDRESS_TEXT)

enum gale_name_state {
	GALE_NAME_PENDING, /* nobody has asked for it yet */
	GALE_NAME_RESOLVED,
	GALE_NAME_MISSING, /* it does not exist, or has no address */
	GALE_NAME_FAILING, /* DNS gives no answer, so the addresses are those of the last one */
	GALE_NAME_STATE_COUNT,
};

struct gale_resolution {
	char name[GALE_DNS_NAME_TEXT];
	u8 state;
	u32 count;
	struct gale_address addresses[GALE_MAX_NAME_ADDRESSES]; /* sorted */
};

extern const char *const gale_name_states[GALE_NAME_STATE_COUNT];

/*
 * The set does not depend on the order of the calls: past the limit, the lowest addresses stay.
 * 0.0.0.0 and ::, with which DNS filters deny a name, are left out.
 */
void gale_resolution_add(struct gale_resolution *resolution, const struct gale_address *address);
bool gale_resolution_same_addresses(const struct gale_resolution *one,
				    const struct gale_resolution *other);
bool gale_resolution_parse(struct gale_resolution *resolution, const char *line);
/* Returns the length, with the newline. */
int gale_resolution_format(char line[GALE_RESOLUTION_TEXT],
			   const struct gale_resolution *resolution);

#endif
