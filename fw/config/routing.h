/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a configuration that say what becomes of a request. fw/route/ acts on them. */
#ifndef GALE_CONFIG_ROUTING_H
#define GALE_CONFIG_ROUTING_H

#include <linux/kernel.h>

#include "fw/config/caching.h"
#include "fw/config/trie.h"

#define GALE_NO_GROUP U32_MAX
#define GALE_MAX_HOST 255
#define GALE_MAX_TARGET 1024 /* that a file may give */

/* Line 0 stands for the file as a whole. */
struct gale_place {
	const char *file;
	u32 line, column;
};

/* Status codes from first to last. */
struct gale_status_range {
	u16 first, last;
};

enum gale_match {
	GALE_MATCH_EQUAL,
	GALE_MATCH_PREFIX,
	GALE_MATCH_SUFFIX,
	GALE_MATCH_COUNT
};

struct gale_pattern {
	const u8 *bytes;
	u32 length;
	enum gale_match match;
};

/* A map from patterns to pointers. Suffixes are kept reversed. */
struct gale_pattern_set {
	struct gale_trie of[GALE_MATCH_COUNT];
};

enum gale_variable {
	GALE_VARIABLE_NONE,
	GALE_VARIABLE_HOST,
	GALE_VARIABLE_REQUEST_URI,
	GALE_VARIABLE_REMOTE_ADDR,
	GALE_VARIABLE_SCHEME,
	GALE_VARIABLE_REQUEST_ID,
	GALE_VARIABLE_COUNT
};

/* Text with variables: a list of parts, each some text and then perhaps a variable. */
struct gale_template {
	const struct gale_template *next;
	const char *text;
	u32 length;
	enum gale_variable variable;
};

struct gale_header_rule {
	const char *name;
	u32 name_length;
	bool replaces; /* the message's own fields of that name are left out */
	const struct gale_template *value; /* NULL: no field is added */
	const struct gale_site *site;
	struct gale_place place;
};

/* Those of all levels, outermost first, without any that a later one replaces. */
struct gale_header_rules {
	const struct gale_header_rule *const *rules;
	u32 count;
	u64 replaced_lengths; /* bit name_length % 64 of each rule that replaces */
};

/* A file's content, to be sent as it is. */
struct gale_page {
	const char *type; /* for Content-Type */
	const u8 *data;
	u32 length;
};

/* A response_body line. A site's list runs on into those of the outer levels. */
struct gale_error_page {
	const struct gale_error_page *next;
	struct gale_status_range codes;
	const struct gale_page *page;
	const struct gale_site *site;
	struct gale_place place;
};

/* A response of Gale's own. At most one of its pointers is set. */
struct gale_reply {
	u16 status;
	bool is_metrics;
	const struct gale_template *location;
	const struct gale_template *text; /* a body of GALE_TEXT_TYPE */
	const struct gale_page *page;
};

#define GALE_TEXT_TYPE "text/plain; charset=utf-8"

struct gale_rewrite {
	struct gale_pattern from;
	const char *to;
	u32 to_length;
};

/* The top level, a vhost or a location, with all that it inherits. */
struct gale_site {
	/* reply if there is one, else group; with neither, 404. Both are indexes into groups. */
	const struct gale_reply *reply;
	u32 group, backup_group;
	const struct gale_rewrite *rewrite;
	struct gale_header_rules request_rules, response_rules;
	const struct gale_error_page *error_pages;
	const struct gale_limits *limits; /* each of these three may be NULL */
	const struct gale_access *access;
	const struct gale_sticky *sticky;
	struct gale_cache_rules cache;
	const struct gale_pattern_set *locations; /* its own, or NULL */
	const struct gale_site_tls *tls; /* or NULL */
	u64 listeners; /* the name_bit of each that it is limited to, or 0 */
	const char *vhost; /* its name; NULL outside any */
	u32 vhost_number; /* from 1; 0 outside any */
	const char *location; /* as in "prefix /api/"; NULL outside any */
	struct gale_place place;
};

/* A vhost's claim to a server name. Those that are limited to some listeners come first. */
struct gale_claim {
	struct gale_claim *next;
	const struct gale_site *vhost;
	const char *name;
	struct gale_place place;
};

enum gale_rule_field {
	GALE_RULE_ALWAYS,
	GALE_RULE_URI,
	GALE_RULE_HOST,
	GALE_RULE_METHOD, /* in lower case */
	GALE_RULE_SCHEME,
	GALE_RULE_PORT, /* the bytes of a u32 */
	GALE_RULE_IP, /* gale_address_spell(), so a network is a prefix */
	GALE_RULE_MARK, /* the bytes of a u32 */
	GALE_RULE_HEADER,
	GALE_RULE_COOKIE,
};

/* A rule of an http_chain. At most one of its pointers is set; with none it blocks. */
struct gale_rule {
	u32 order;
	bool disables_cache; /* and does nothing else */
	const struct gale_site *vhost;
	const struct gale_rule_chain *chain;
	const struct gale_reply *redirect;
	struct gale_place place;
};

/*
 * One rule, or neighbouring == rules on one field, which so cost one look-up together. A rule
 * that an earlier one covers is left out, so of two that match alike the longer is the earlier.
 */
struct gale_rule_step {
	const struct gale_rule_step *next;
	enum gale_rule_field field;
	const char *name; /* of a cookie, or of a header in lower case */
	u32 name_length;
	struct gale_pattern_set rules;
	const struct gale_rule *otherwise; /* of != and of a rule with no condition */
	struct gale_pattern pattern; /* of its first rule */
};

/* Chains form no cycle. */
struct gale_rule_chain {
	const struct gale_rule_step *steps;
	const struct gale_rule_chain *uncached; /* its cache_disable rules, or NULL */
};

static inline u8 gale_ascii_lower(u8 byte)
{
	return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

/* Many servers read "_" in a name as "-", so a rule for the one must hold for the other. */
static inline bool gale_field_names_alike(const char *a, const char *b, u32 length)
{
	for (u32 i = 0; i < length; i++)
		if (gale_ascii_lower(a[i] == '_' ? '-' : a[i]) !=
		    gale_ascii_lower(b[i] == '_' ? '-' : b[i]))
			return false;
	return true;
}

/* The value of the longest pattern of one kind that matches; *length becomes that pattern's. */
static inline void *gale_pattern_set_longest(const struct gale_pattern_set *set,
					     enum gale_match match, const u8 *text, u32 *length)
{
	u32 whole = *length;
	void *value = gale_trie_longest(&set->of[match], text, length, match == GALE_MATCH_SUFFIX);

	return match != GALE_MATCH_EQUAL || *length == whole ? value : NULL;
}

static inline void *gale_pattern_set_find(const struct gale_pattern_set *set, enum gale_match match,
					  const u8 *text, u32 length)
{
	return gale_pattern_set_longest(set, match, text, &length);
}

#endif
