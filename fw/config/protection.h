/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a configuration that say who is turned away. fw/guard/ acts on them. */
#ifndef GALE_CONFIG_PROTECTION_H
#define GALE_CONFIG_PROTECTION_H

#include <linux/siphash.h>

#include "fw/config/routing.h"
#include "lib/address.h"

/* A token bucket for each client. */
struct gale_rate {
	u64 meter; /* names the bucket, and does so alike in every configuration */
	u64 interval; /* nanoseconds for one token; 0: no limit */
	u32 burst;
};

/* A rate as written. Its two directives are inherited apart. */
struct gale_rate_limit {
	struct gale_rate rate;
	u32 count, burst;
};

struct gale_names {
	const struct gale_pattern *each;
	u32 count; /* 0: any name passes */
};

/* A frang_limits block with all that it inherits. A 0 is no limit. */
struct gale_limits {
	struct gale_rate_limit requests, connections, handshakes;
	u32 concurrent;
	u32 min_rate, grace;
	u32 uri_length, field_length;
	u64 body_length;
	struct gale_names methods, types;
	bool type_required;
	struct gale_rate errors;
	const struct gale_status_range *error_codes;
	u32 error_code_count;
	u32 block_time;
};

enum gale_access_verdict {
	GALE_ACCESS_ALLOW,
	GALE_ACCESS_DENY,
	GALE_ACCESS_ALLOW_PEER,
};

struct gale_access_line {
	enum gale_access_verdict verdict;
	struct gale_place place;
};

/* The lists of one level. Both map gale_address_spell() of a network to its line. */
struct gale_access {
	const struct gale_access *outer;
	struct gale_trie clients, peers;
	bool has_allow, has_peers;
};

/* A sticky block with all that it inherits. */
struct gale_sticky {
	const char *name; /* NULL: no cookie */
	bool enforce, challenge;
	bool pins, fails_over;
	bool has_secret;
	siphash_key_t key;
	u32 lifetime; /* 0: unlimited */
	struct gale_rate misses;
};

#define GALE_MAX_MARKS 64
#define GALE_MAX_COOKIE_NAME 64

/* What holds for all sites, and what any of them needs. */
struct gale_protection {
	bool guards; /* some site has limits, lists or a cookie */
	bool meters, blocks, paces, challenges;
	bool limits_connections;
	bool limits_heads; /* every site limits targets, or every site header lines */
	bool drops_errors, drops_attacks;
	u32 uri_length, field_length; /* the loosest of any site */
	const u32 *marks;
	u32 mark_count;
	struct gale_request_alphabets *alphabets; /* NULL: the built-in ones */
};

/* Keeps the buckets of one client apart. That of a site is added to a hash of its name. */
enum gale_meter {
	GALE_METER_BLOCK = 1,
	GALE_METER_OPEN,
	GALE_METER_CONNECTIONS,
	GALE_METER_HANDSHAKES,
	GALE_METER_REQUESTS,
	GALE_METER_ERRORS,
	GALE_METER_MISSES,
};

static inline bool gale_is_whitelisted(const struct gale_protection *protection, u32 mark)
{
	for (u32 i = 0; i < protection->mark_count; i++)
		if (protection->marks[i] == mark)
			return true;
	return false;
}

#endif
