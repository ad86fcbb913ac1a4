/* SPDX-License-Identifier: GPL-2.0 */
/* A configuration as read from its file. It never changes. Times are in milliseconds. */
#ifndef GALE_CONFIG_H
#define GALE_CONFIG_H

#include <linux/types.h>

#include "fw/config/certificates.h"
#include "fw/config/protection.h"
#include "fw/config/routing.h"
#include "fw/http/head.h"
#include "lib/address.h"

#define GALE_MAX_FIELDS 4096
#define GALE_MAX_WEIGHT 256
#define GALE_MAX_SERVERS 4096 /* in one group */
#define GALE_MAX_FAILOVERS 8

/* No two overlap, given that [::] takes IPv6 only. */
struct gale_listen_config {
	struct gale_endpoint at;
	bool any; /* a bare port: IPv4 and, where the host has it, IPv6 */
	bool proxy_protocol;
	bool tls;
	u32 protocols; /* the bit of each enum gale_protocol that it speaks */
	const char *name; /* or NULL; several may share one */
	u64 name_bit; /* one for each name; 0 without a name */
	const char *file;
	u32 line, column;
};

struct gale_health_config {
	const char *name;
	const char *request_url;
	const char *host; /* NULL: the server's name or address, and its port */
	const struct gale_status_range *codes;
	u32 code_count;
	u32 interval, timeout, rise, fall;
};

struct gale_failover_config {
	struct gale_status_range codes;
	u32 count, time;
};

/* What a group's connections obey. It holds no pointer, so a copy outlives its configuration. */
struct gale_queue_config {
	u32 queue_size;
	u32 connect_timeout, wait_timeout, send_timeout, keepalive_timeout;
	u32 forward_timeout, read_timeout;
	u32 forward_retries;
	u32 max_streams;
	bool retry_nonidempotent;
	u8 proxy_protocol; /* the version to send, or 0 */
	u64 tls_id; /* of its server_tls, or 0 */
	u32 failover_count;
	struct gale_failover_config failovers[GALE_MAX_FAILOVERS];
};

struct gale_server_config {
	struct gale_endpoint at; /* with a name, only its port */
	const char *dns_name; /* in lower case; or NULL */
	const char *host; /* the same without a last dot */
	u64 tls_id; /* in place of its group's, to expect the host in a certificate; or 0 */
	u32 conns_n; /* 0: the pool follows the load */
	u32 max_conns;
	u32 weight;
	bool backup;
};

enum gale_sched_kind {
	GALE_SCHED_STATIC,
	GALE_SCHED_DYNAMIC,
	GALE_SCHED_LEASTCONN,
	GALE_SCHED_HASH,
};

enum gale_hash_key {
	GALE_HASH_URI,
	GALE_HASH_IP,
	GALE_HASH_HEADER,
	GALE_HASH_COOKIE,
};

struct gale_group_config {
	const char *name;
	const struct gale_server_config *servers;
	u32 server_count; /* at least one, and no address or name twice */
	struct gale_queue_config queue;
	enum gale_sched_kind sched;
	enum gale_hash_key hash_key;
	const char *hash_name; /* a header's is in lower case */
	const struct gale_health_config *health; /* or NULL */
	const struct gale_nonidempotent *nonidempotent;
	u32 nonidempotent_count;
};

/* "FILE:LINE:COLUMN: warning: cause", for what is valid but has no effect. */
struct gale_config_warning {
	const struct gale_config_warning *next;
	char text[];
};

struct gale_log_config {
	struct gale_file_name file; /* only galed opens it */
	bool is_json;
	u64 id; /* the same for the same file, format and memory_limit; 0 without a log */
};

/* See bundle.h. */
struct gale_bundle {
	const u8 *bytes;
	size_t size;
};

struct gale_config {
	const struct gale_listen_config *listens;
	u32 listen_count;
	const struct gale_group_config *groups;
	u32 group_count;
	u32 dns_name_count; /* different ones, among all servers */
	u32 keepalive_timeout, header_timeout, body_timeout, send_timeout, ws_timeout;
	u32 grace_shutdown_time;
	u32 max_head_size, max_fields;
	u32 max_concurrent_streams;
	u64 memory_limit; /* 0: a quarter of RAM */
	struct gale_cidr_set trusted_proxies;
	const char *client_ip_header; /* in lower case; NULL: X-Forwarded-For */
	const char *via;
	struct gale_cache_config cache;
	struct gale_site top; /* serves what no vhost claims */
	struct gale_pattern_set server_names; /* of struct gale_claim */
	const struct gale_rule_chain *main_chain; /* or NULL */
	bool routed; /* false: every request goes to top.group as it is */
	bool uses_request_id;
	const char **vhosts; /* their names, in the order of their numbers */
	u32 vhost_count;
	struct gale_log_config log;
	struct gale_tls_config tls;
	struct gale_bundle bundle;
	struct gale_protection protection;
	const struct gale_config_warning *warnings;
	struct gale_arena arena; /* holds all of the above */
};

/* "FILE:LINE:COLUMN: cause" */
struct gale_config_error {
	char text[512];
	int code; /* -ENOMEM, -EINVAL, or why a file could not be read */
};

/* Reads and checks a file; may sleep. Returns NULL and fills error if it is refused. */
struct gale_config *gale_config_load(const char *path, struct gale_config_error *error);
/* The same from another configuration's bundle. It opens no file. */
struct gale_config *gale_config_load_bundle(const struct gale_bundle *bundle,
					    struct gale_config_error *error);
void gale_config_free(struct gale_config *config);
/* The bytes of memory that it holds. */
size_t gale_config_size(const struct gale_config *config);

/* The line that takes connections to local, or NULL. */
const struct gale_listen_config *gale_config_listener(const struct gale_config *config,
						      const struct gale_endpoint *local);

static inline bool gale_is_trusted(const struct gale_config *config,
				   const struct gale_address *address)
{
	return config->trusted_proxies.count &&
	       gale_cidr_set_has(&config->trusted_proxies, address);
}

/* Whether a nonidempotent rule of the group matches the request. */
bool gale_group_config_is_nonidempotent(const struct gale_group_config *group,
					const struct gale_head *request);

#endif
