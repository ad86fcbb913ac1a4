// SPDX-License-Identifier: GPL-2.0
#include "fw/config/directives.h"

#include <linux/kernel.h>
#include <linux/string.h>

#include "fw/config/access.h"
#include "fw/config/brange.h"
#include "fw/config/cache.h"
#include "fw/config/chains.h"
#include "fw/config/clients.h"
#include "fw/config/groups.h"
#include "fw/config/header_rules.h"
#include "fw/config/health.h"
#include "fw/config/limits.h"
#include "fw/config/nonidempotent.h"
#include "fw/config/observing.h"
#include "fw/config/replies.h"
#include "fw/config/sticky.h"
#include "fw/config/tls.h"
#include "fw/config/values.h"
#include "fw/config/vhosts.h"
#include "fw/http/request_alphabets.h"

#define LONGEST_NAME 32

/* clang-format off */
#define CONFIG(member) .scopes = GALE_IN_TOP, .offset = offsetof(struct gale_config, member)
#define WHOLE_GROUP .scopes = GALE_IN_TOP | GALE_IN_GROUP, .home = GALE_HOME_GROUP
#define GROUP(member) WHOLE_GROUP, .offset = offsetof(struct gale_group_draft, config.member)
#define WHOLE_HEALTH .scopes = GALE_IN_HEALTH, .home = GALE_HOME_HEALTH
#define HEALTH(member) WHOLE_HEALTH, .offset = offsetof(struct gale_health_config, member)
#define SITE .scopes = GALE_IN_TOP | GALE_IN_VHOST | GALE_IN_LOCATION, .home = GALE_HOME_SITE
#define WHOLE_CACHE .scopes = GALE_IN_TOP | GALE_IN_VHOST | GALE_IN_LOCATION, .home = GALE_HOME_CACHE
#define CACHE(member) WHOLE_CACHE, .offset = offsetof(struct gale_cache_rules, member)
#define VHOST .scopes = GALE_IN_VHOST, .home = GALE_HOME_SITE
#define TLS_SITE .scopes = GALE_IN_TOP | GALE_IN_VHOST, .home = GALE_HOME_SITE

#define ANY U32_MAX
#define TAKES(text, least, most, parser) \
	.usage = text, .min_values = least, .max_values = most, .parse = parser
#define NUMBER(least, most) TAKES("N", 1, 1, gale_parse_number), .min = least, .max = most
#define TIME(least) TAKES("TIME", 1, 1, gale_parse_time), .min = least, .max = GALE_MAX_TIME
#define HEADER_RULE(text, least, kind) \
	TAKES(text, least, 2, gale_parse_header_rule), SITE, .repeats = true, .variant = kind
#define RULE(text, count, field) \
	TAKES(text, count, count, gale_parse_rule), .scopes = GALE_IN_CHAIN, \
	.home = GALE_HOME_CHAIN, .repeats = true, .variant = GALE_RULE_##field
#define WHOLE_LIMITS .scopes = GALE_IN_LIMITS, .home = GALE_HOME_LIMITS
#define LIMIT(member) WHOLE_LIMITS, .offset = offsetof(struct gale_limits, member)
#define RATE(member, kind) \
	TAKES("N[/s|/m]", 1, 1, gale_parse_rate), LIMIT(member), .variant = GALE_LIMIT_##kind
#define BURST(member, kind) \
	NUMBER(1, GALE_MAX_RATE), LIMIT(member.burst), .variant = GALE_LIMIT_##kind
#define LENGTH(member) TAKES("SIZE", 1, 1, gale_parse_size), .max = 1 << 20, LIMIT(member)
#define ACCESS(verdict) \
	TAKES("CIDR...", 1, ANY, gale_parse_access), SITE, .repeats = true, \
	.variant = GALE_ACCESS_##verdict
#define BRANGE(part) \
	TAKES("BYTE[-BYTE]...", 1, 256, gale_parse_brange), CONFIG(protection.alphabets), \
	.variant = GALE_PART_##part
#define WHOLE_STICKY .scopes = GALE_IN_STICKY, .home = GALE_HOME_STICKY
#define STICKY(member) WHOLE_STICKY, .offset = offsetof(struct gale_sticky, member)

const struct gale_directive gale_directives[] = {
	{ "include", TAKES("PATH", 1, 1, NULL), .scopes = GALE_ANYWHERE, .repeats = true,
	  .help = "Reads another file in this place." },

	{ "listen", TAKES("[ADDR:]PORT [proto=http|https|h2|h2c] [proxy_protocol] [name=NAME]", 1, ANY,
			  gale_parse_listen),
	  .scopes = GALE_IN_TOP, .repeats = true, .preset = "80",
	  .help = "Accepts clients. A bare port is every IPv4 and IPv6 address." },
	{ "keepalive_timeout", TIME(1), CONFIG(keepalive_timeout), .preset = "75s",
	  .help = "How long a client may be idle between requests." },
	{ "client_header_timeout", TIME(1), CONFIG(header_timeout), .preset = "30s",
	  .help = "How long a TLS handshake may take, and a whole request head; then 408." },
	{ "client_body_timeout", TIME(1), CONFIG(body_timeout), .preset = "60s",
	  .help = "How long a request body may stand still; then 408." },
	{ "client_send_timeout", TIME(1), CONFIG(send_timeout), .preset = "60s",
	  .help = "How long a client may read nothing of its response." },
	{ "client_ws_timeout", TIME(1), CONFIG(ws_timeout), .preset = "1h",
	  .help = "How long a WebSocket or other tunnel may be idle." },
	{ "http_max_header_list_size", TAKES("SIZE", 1, 1, gale_parse_size), .min = 256,
	  .max = 1 << 20, CONFIG(max_head_size), .preset = "64k",
	  .help = "The largest head. Past it a request gets 414 or 431, and a response 502." },
	{ "http_header_cnt", NUMBER(1, GALE_MAX_FIELDS), CONFIG(max_fields), .preset = "256",
	  .help = "The most headers in a head. Past it a request gets 431, and a response 502." },
	{ "max_concurrent_streams", NUMBER(1, 1024), CONFIG(max_concurrent_streams), .preset = "100",
	  .help = "The most requests in flight on one HTTP/2 connection." },
	{ "trusted_proxies", TAKES("CIDR...", 1, ANY, gale_parse_trusted_proxies),
	  .scopes = GALE_IN_TOP, .repeats = true,
	  .help = "Peers whose forwarding headers are believed, kept and extended." },
	{ "client_ip_header", TAKES("NAME", 1, 1, gale_parse_client_ip_header),
	  CONFIG(client_ip_header),
	  .help = "Where a trusted peer names the client, in place of X-Forwarded-For." },
	{ "hdr_via", TAKES("NAME", 1, 1, gale_parse_via), CONFIG(via), .preset = "gale",
	  .help = "Gale's name in the Via header: a token of up to 64 bytes." },
	{ "memory_limit", TAKES("SIZE", 1, 1, gale_parse_large_size), .min = 8 << 20,
	  .max = 1ULL << 46, CONFIG(memory_limit),
	  .help = "All the memory that Gale may hold. Without it, a quarter of RAM." },
	{ "grace_shutdown_time", TIME(0), CONFIG(grace_shutdown_time), .preset = "30s",
	  .help = "How long a stop waits for exchanges in flight." },

	{ "srv_group", TAKES("NAME", 1, 1, gale_parse_group), .declare = gale_declare_group,
	  .scopes = GALE_IN_TOP, .opens = GALE_IN_GROUP, .repeats = true,
	  .help = "Servers that share the load, and their settings." },
	{ "server",
	  TAKES("ADDR|NAME:PORT [conns_n=N] [max_conns=N] [weight=N] [backup]", 1, ANY, gale_parse_server),
	  .declare = gale_declare_server, WHOLE_GROUP, .repeats = true,
	  .help = "A server, or one for each address of a DNS name. At the top level, of the group named default." },
	{ "sched",
	  TAKES("ratio [static|dynamic] | leastconn | hash [uri|ip|hdr NAME|cookie NAME]", 1, 3,
		gale_parse_sched),
	  WHOLE_GROUP, .preset = "ratio",
	  .help = "How a request's server is chosen." },
	{ "server_queue_size", NUMBER(1, 65535), GROUP(queue.queue_size), .preset = "1",
	  .help = "Requests in flight on one connection. Above 1, Gale pipelines." },
	{ "server_connect_timeout", TIME(1), GROUP(queue.connect_timeout), .preset = "3s",
	  .help = "How long a connection may take to open." },
	{ "server_wait_timeout", TIME(1), GROUP(queue.wait_timeout), .preset = "30s",
	  .help = "How long a request may wait for a free connection; then 503." },
	{ "server_send_timeout", TIME(1), GROUP(queue.send_timeout), .preset = "60s",
	  .help = "How long a server may read nothing of a request; then 504." },
	{ "server_keepalive_timeout", TIME(0), GROUP(queue.keepalive_timeout), .preset = "1s",
	  .help = "A connection idle for longer carries only requests that can be retried." },
	{ "server_forward_timeout", TIME(1), GROUP(queue.forward_timeout), .preset = "60s",
	  .help = "From a request's end to its response's head, over all retries; then 504." },
	{ "server_read_timeout", TIME(1), GROUP(queue.read_timeout), .preset = "10m",
	  .help = "How long a response body may stand still." },
	{ "server_forward_retries", NUMBER(0, 255), GROUP(queue.forward_retries), .preset = "5",
	  .help = "How often a request is sent again after its connection failed." },
	{ "server_retry_nonidempotent", TAKES("[on|off]", 0, 1, gale_parse_switch),
	  GROUP(queue.retry_nonidempotent), .preset = "off",
	  .help = "Retries also requests that may take effect twice, such as POST." },
	{ "nonidempotent", TAKES("METHOD eq|prefix|suffix|* PATH", 2, 3, gale_parse_nonidempotent),
	  WHOLE_GROUP, .repeats = true,
	  .help = "Treats matching requests like a POST: no retry, and nothing queued behind." },
	{ "max_streams", NUMBER(1, 10000000), GROUP(queue.max_streams), .preset = "10000",
	  .help = "Tunnels and endless responses for each server; then 503." },
	{ "server_failover_http", TAKES("CODE COUNT TIME", 3, 3, gale_parse_failover),
	  WHOLE_GROUP, .repeats = true,
	  .help = "Takes a server out after COUNT responses with this status within TIME." },
	{ "server_proxy_protocol", TAKES("[v1|v2|off]", 0, 1, gale_parse_server_proxy_protocol),
	  GROUP(queue.proxy_protocol), .preset = "off",
	  .help = "Starts each connection with a PROXY header; v1 if no version is given." },
	{ "server_tls", TAKES("[name=HOST] [ca=FILE] | off", 0, 2, gale_parse_server_tls),
	  GROUP(queue.tls_id), .preset = "off",
	  .help = "Speaks TLS to the servers, and verifies their certificates." },
	{ "health", TAKES("NAME|off", 1, 1, gale_parse_health), GROUP(health), .preset = "off",
	  .help = "Probes each server with this health_check." },

	{ "health_check", TAKES("NAME", 1, 1, gale_parse_health_check),
	  .declare = gale_declare_health_check, .scopes = GALE_IN_TOP, .opens = GALE_IN_HEALTH,
	  .repeats = true,
	  .help = "Defines a probe." },
	{ "request_url", TAKES("TARGET", 1, 1, gale_parse_request_url), HEALTH(request_url),
	  .preset = "/",
	  .help = "The path and query that the probe asks for." },
	{ "host", TAKES("HOST", 1, 1, gale_parse_health_host), HEALTH(host),
	  .help = "The probe's Host header. Without it, the server's name or address, with its port." },
	{ "resp_code", TAKES("CODE...", 1, 64, gale_parse_resp_code), WHOLE_HEALTH,
	  .preset = "200-399",
	  .help = "The statuses that pass." },
	{ "interval", TIME(10), HEALTH(interval), .preset = "2s",
	  .help = "The time between probes." },
	{ "timeout", TIME(1), HEALTH(timeout), .preset = "2s",
	  .help = "How long a probe may take." },
	{ "rise", NUMBER(1, 1000), HEALTH(rise), .preset = "2",
	  .help = "Passes in a row that bring a server back." },
	{ "fall", NUMBER(1, 1000), HEALTH(fall), .preset = "3",
	  .help = "Failures in a row that take a server out." },

	{ "vhost", TAKES("NAME", 1, 1, gale_parse_vhost), .declare = gale_declare_vhost,
	  .scopes = GALE_IN_TOP, .opens = GALE_IN_VHOST, .repeats = true,
	  .help = "A site, chosen by the request's host or by a chain." },
	{ "server_name", TAKES("[HOST...]", 0, ANY, gale_parse_server_name), VHOST, .repeats = true,
	  .help = "The hosts that the vhost claims. Without this line, its own name." },
	{ "listeners", TAKES("NAME...", 1, ANY, gale_parse_listeners), VHOST,
	  .help = "Limits the vhost to the listeners of these names." },
	{ "location", TAKES("eq|prefix|suffix|* PATH", 1, 2, gale_parse_location),
	  .scopes = GALE_IN_TOP | GALE_IN_VHOST, .opens = GALE_IN_LOCATION, .home = GALE_HOME_SITE,
	  .repeats = true,
	  .help = "Settings for some paths." },
	{ "proxy_pass", TAKES("GROUP [backup=GROUP]", 1, 2, gale_parse_proxy_pass), SITE,
	  .help = "Forwards to a group, or to the backup while the first has no server up." },
	{ "return", TAKES("CODE [URL|TEXT|file=PATH]", 1, 2, gale_parse_return), SITE,
	  .help = "Answers without a server." },
	{ "rewrite_prefix", TAKES("FROM TO", 2, 2, gale_parse_rewrite_prefix), SITE,
	  .help = "Replaces the start of the path that the server gets." },
	{ "req_hdr_add", HEADER_RULE("NAME VALUE", 2, 0),
	  .help = "Adds a header to the request." },
	{ "req_hdr_set", HEADER_RULE("NAME [VALUE]", 1, GALE_HEADER_SET),
	  .help = "Replaces a header of the request. With no value, deletes it." },
	{ "resp_hdr_add", HEADER_RULE("NAME VALUE", 2, GALE_HEADER_RESPONSE),
	  .help = "Adds a header to the response." },
	{ "resp_hdr_set", HEADER_RULE("NAME [VALUE]", 1, GALE_HEADER_RESPONSE | GALE_HEADER_SET),
	  .help = "Replaces a header of the response. With no value, deletes it." },
	{ "response_body", TAKES("CODE FILE", 2, 2, gale_parse_response_body), SITE, .repeats = true,
	  .help = "The body of Gale's own responses with this status." },

	{ "frang_limits", TAKES("", 0, 0, gale_parse_limits), SITE, .opens = GALE_IN_LIMITS,
	  .is_setting = true,
	  .help = "Limits for each client. They merge, key by key, with the inherited ones." },
	{ "request_rate", RATE(requests, REQUESTS),
	  .help = "Requests a second, or a minute; then 429." },
	{ "request_burst", BURST(requests, REQUESTS),
	  .help = "Requests at once, after a pause. Without it, the rate's N." },
	{ "tcp_connection_rate", RATE(connections, CONNECTIONS),
	  .help = "New connections a second, or a minute; then 429." },
	{ "tcp_connection_burst", BURST(connections, CONNECTIONS),
	  .help = "New connections at once, after a pause. Without it, the rate's N." },
	{ "tls_connection_rate", RATE(handshakes, CONNECTIONS),
	  .help = "New TLS connections a second, or a minute; then a reset." },
	{ "concurrent_tcp_connections", NUMBER(0, 10000000), LIMIT(concurrent),
	  .variant = GALE_LIMIT_CONNECTIONS,
	  .help = "Open connections; then 429." },
	{ "client_min_rate", TAKES("SIZE [grace=TIME]", 1, 2, gale_parse_min_rate), WHOLE_LIMITS,
	  .help = "Bytes a second that a client must send or take while Gale waits for it." },
	{ "http_uri_len", LENGTH(uri_length),
	  .help = "The longest request target; then 414." },
	{ "http_hdr_len", LENGTH(field_length),
	  .help = "The longest header, from its name to its value's end; then 431." },
	{ "http_body_len", TAKES("SIZE", 1, 1, gale_parse_large_size), .max = 1ULL << 46,
	  LIMIT(body_length),
	  .help = "The longest request body; then 413." },
	{ "http_methods", TAKES("METHOD...|*", 1, 64, gale_parse_methods), LIMIT(methods),
	  .help = "The methods that pass; others get 403." },
	{ "http_ct_required", TAKES("[on|off]", 0, 1, gale_parse_switch), LIMIT(type_required),
	  .help = "A request with a body and no Content-Type gets 403." },
	{ "http_ct_vals", TAKES("TYPE...|*", 1, 64, gale_parse_content_types), LIMIT(types),
	  .help = "The media types that a body may have, as text/plain or image/*; else 403." },
	{ "http_resp_code_block",
	  TAKES("CODE... COUNT TIME | off", 1, 64, gale_parse_resp_code_block), WHOLE_LIMITS,
	  .variant = GALE_LIMIT_ERRORS,
	  .help = "After more than COUNT such responses within TIME, requests get 429." },
	{ "ip_block", TIME(0), LIMIT(block_time),
	  .help = "Blocks a client that breaks a limit, for this long." },
	{ "allow", ACCESS(ALLOW),
	  .help = "Lets these clients in. Those that no line of the level names get 403." },
	{ "deny", ACCESS(DENY),
	  .help = "These clients get 403." },
	{ "allow_peer", ACCESS(ALLOW_PEER),
	  .help = "Any other TCP peer gets 403, whichever client it speaks for." },
	{ "block_action", TAKES("error|attack reply|drop", 2, 2, gale_parse_block_action),
	  CONFIG(protection), .repeats = true,
	  .help = "With drop, a refused request gets a reset in place of its reply." },
	{ "whitelist_mark", TAKES("MARK...", 1, GALE_MAX_MARKS, gale_parse_whitelist_mark),
	  CONFIG(protection),
	  .help = "Packets with such a netfilter mark pass rates, blocks and cookie checks." },

	{ "http_uri_brange", BRANGE(TARGET),
	  .help = "The bytes of a request target." },
	{ "http_token_brange", BRANGE(NAME),
	  .help = "The bytes of a header's name." },
	{ "http_qetoken_brange", BRANGE(DIRECTIVES),
	  .help = "The bytes of Cache-Control and Pragma." },
	{ "http_ctext_vchar_brange", BRANGE(AGENT),
	  .help = "The bytes of User-Agent." },
	{ "http_xff_brange", BRANGE(HOPS),
	  .help = "The bytes of X-Forwarded-For." },
	{ "http_cookie_brange", BRANGE(COOKIES),
	  .help = "The bytes of Cookie." },
	{ "http_etag_brange", BRANGE(TAGS),
	  .help = "The bytes of If-Match and If-None-Match." },
	{ "http_nctl_brange", BRANGE(VALUE),
	  .help = "The bytes of every other header's value." },

	{ "sticky", TAKES("", 0, 0, gale_parse_sticky), SITE, .opens = GALE_IN_STICKY,
	  .is_setting = true,
	  .help = "Gives each client a signed cookie. It merges with the inherited block." },
	{ "cookie",
	  TAKES("[name=NAME] [enforce] [max_misses=N] | off", 0, 3, gale_parse_sticky_cookie),
	  WHOLE_STICKY,
	  .help = "With enforce, a request without the cookie is redirected to fetch it." },
	{ "secret", TAKES("TEXT", 1, 1, gale_parse_sticky_secret), WHOLE_STICKY,
	  .help = "At least 16 bytes. Without it, a random one that lasts until the unload." },
	{ "sess_lifetime", TIME(0), STICKY(lifetime),
	  .help = "How long a cookie is valid. With 0, or without it, for ever." },
	{ "sticky_sessions", TAKES("[allow_failover|off]", 0, 1, gale_parse_sticky_sessions),
	  WHOLE_STICKY,
	  .help = "Sends a session's requests to the server that had its first." },
	{ "js_challenge", TAKES("[on|off]", 0, 1, gale_parse_switch), STICKY(challenge),
	  .help = "Demands a cookie that only a script can set." },

	{ "cache", TAKES("0|1|2|off|on", 1, 1, gale_parse_cache_mode), CACHE(mode), .preset = "0",
	  .help = "Caches responses. 1 or on keeps one copy, and 2 a copy on each NUMA node." },
	{ "cache_size", TAKES("SIZE", 1, 1, gale_parse_large_size), .min = 1 << 20,
	  .max = 1ULL << 45, CONFIG(cache.size), .preset = "256m",
	  .help = "The memory of the cache, over all copies; half of memory_limit at most." },
	{ "cache_max_object", TAKES("SIZE", 1, 1, gale_parse_size), .min = 1, .max = 1 << 30,
	  CACHE(max_object), .preset = "64m",
	  .help = "The largest body that is stored; a quarter of one copy of the cache at most." },
	{ "cache_fulfill", TAKES("eq|prefix|suffix|* PATH...", 1, ANY, gale_parse_cache_paths),
	  WHOLE_CACHE, .repeats = true,
	  .help = "Caches only these paths. Without this line, all." },
	{ "cache_bypass", TAKES("eq|prefix|suffix|* PATH...", 1, ANY, gale_parse_cache_paths),
	  WHOLE_CACHE, .repeats = true, .variant = GALE_CACHE_BYPASSES,
	  .help = "Never caches these paths." },
	{ "cache_ttl", TIME(0), CACHE(ttl), .preset = "0",
	  .help = "The lifetime of a response that states none. With 0 it follows Last-Modified." },
	{ "cache_use_stale", TAKES("CODE...", 1, 64, gale_parse_cache_use_stale), WHOLE_CACHE,
	  .help = "Sends a stale response in place of one with such a status." },
	{ "cache_purge", TAKES("[on|off]", 0, 1, gale_parse_switch), CONFIG(cache.purges),
	  .preset = "off",
	  .help = "Answers PURGE requests." },
	{ "cache_purge_acl", TAKES("CIDR...", 1, ANY, gale_parse_cache_purge_acl),
	  .scopes = GALE_IN_TOP, .repeats = true,
	  .help = "The clients that may PURGE." },

	{ "tls_certificate", TAKES("FILE", 1, 1, gale_parse_tls_file), TLS_SITE, .repeats = true,
	  .variant = GALE_TLS_CERTIFICATE,
	  .help = "A certificate in PEM, followed by its chain." },
	{ "tls_certificate_key", TAKES("FILE", 1, 1, gale_parse_tls_file), TLS_SITE, .repeats = true,
	  .variant = GALE_TLS_KEY,
	  .help = "Its private key in PEM. Both may name one file." },
	{ "tls_client_ca", TAKES("FILE|off", 1, 1, gale_parse_tls_client_ca), TLS_SITE,
	  .help = "Demands a client certificate from one of these authorities." },
	{ "tls_tickets",
	  TAKES("on | off | [secret_file=FILE] [lifetime=TIME]", 0, 2, gale_parse_tls_tickets),
	  CONFIG(tls.tickets), .preset = "on",
	  .help = "Lets clients resume a session, for 2h unless given." },

	{ "access_log", TAKES("FILE [format=combined|json] | off", 1, 2, gale_parse_access_log),
	  CONFIG(log), .preset = "off",
	  .help = "Has galed append a line to this file for each request." },
	{ "metrics", TAKES("", 0, 0, gale_parse_metrics), SITE,
	  .help = "Answers with Gale's metrics, for Prometheus." },

	{ "http_chain", TAKES("[NAME]", 0, 1, gale_parse_chain), .declare = gale_declare_chain,
	  .scopes = GALE_IN_TOP, .opens = GALE_IN_CHAIN, .repeats = true,
	  .help = "Rules, of which the first match wins. Requests enter the chain with no name." },
	{ "uri", RULE("==|!= PATTERN -> ACTION", 4, URI),
	  .help = "Matches the normalised path." },
	{ "host", RULE("==|!= PATTERN -> ACTION", 4, HOST),
	  .help = "Matches the host, without its port and in any case." },
	{ "method", RULE("==|!= METHOD -> ACTION", 4, METHOD),
	  .help = "Matches the method, in any case." },
	{ "scheme", RULE("==|!= http|https -> ACTION", 4, SCHEME),
	  .help = "Matches the scheme that the client used." },
	{ "port", RULE("==|!= PORT -> ACTION", 4, PORT),
	  .help = "Matches the listener's port." },
	{ "ip", RULE("==|!= CIDR -> ACTION", 4, IP),
	  .help = "Matches the client's address." },
	{ "mark", RULE("==|!= N -> ACTION", 4, MARK),
	  .help = "Matches the netfilter mark, in decimal or as 0x1f." },
	{ "hdr", RULE("NAME ==|!= PATTERN -> ACTION", 5, HEADER),
	  .help = "Matches the value of any header of that name." },
	{ "cookie", RULE("NAME ==|!= PATTERN -> ACTION", 5, COOKIE),
	  .help = "Matches the value of the first cookie of that name." },
	{ "->", RULE("ACTION", 1, ALWAYS),
	  .help = "Matches every request." },
};
/* clang-format on */

const u32 gale_directive_count = ARRAY_SIZE(gale_directives);

u32 gale_scope_of(const struct gale_entry *block)
{
	return block->directive ? block->directive->opens : GALE_IN_TOP;
}

const struct gale_directive *gale_directive_find(const char *name, u32 scopes)
{
	for (u32 i = 0; i < gale_directive_count; i++)
		if (gale_directives[i].scopes & scopes && !strcmp(gale_directives[i].name, name))
			return &gale_directives[i];
	return NULL;
}

const struct gale_entry *gale_latest_entry(const struct gale_loader *loader, const char *name)
{
	return loader->latest[gale_directive_find(name, GALE_IN_TOP) - gale_directives];
}

/* The number of bytes to insert, remove or change, without regard to case. */
static u32 edit_distance(const char *typed, const char *known)
{
	u32 typed_length = strnlen(typed, LONGEST_NAME);
	u8 row[LONGEST_NAME + 1];

	for (u32 i = 0; i <= typed_length; i++)
		row[i] = i;
	for (; *known; known++) {
		u8 diagonal = row[0]++;

		for (u32 i = 1; i <= typed_length; i++) {
			u8 changed = diagonal + (gale_ascii_lower(typed[i - 1]) != *known);
			u8 moved = min(row[i], row[i - 1]) + 1;

			diagonal = row[i];
			row[i] = min(changed, moved);
		}
	}
	return row[typed_length];
}

const struct gale_directive *gale_directive_nearest(const char *name, u32 scopes)
{
	const struct gale_directive *nearest = NULL;
	u32 least = U32_MAX;

	for (u32 i = 0; i < gale_directive_count; i++) {
		const char *known = gale_directives[i].name;
		/* As a share of the length, or short names would be near to everything. */
		u32 distance = 1000 * edit_distance(name, known) /
			       max_t(u32, strlen(known), strnlen(name, LONGEST_NAME));

		if (gale_directives[i].scopes & scopes && distance < least) {
			least = distance;
			nearest = &gale_directives[i];
		}
	}
	return nearest;
}

const char *gale_scopes_format(char text[GALE_SCOPES_TEXT], u32 scopes)
{
	int length = 0;

	if (scopes == GALE_ANYWHERE)
		return "anywhere";
	if (scopes & GALE_IN_TOP)
		length = snprintf(text, GALE_SCOPES_TEXT, "top level");
	for (u32 i = 0; i < gale_directive_count; i++)
		if (scopes & gale_directives[i].opens)
			length += snprintf(text + length, GALE_SCOPES_TEXT - length, "%s%s",
					   length ? ", " : "", gale_directives[i].name);
	return text;
}
