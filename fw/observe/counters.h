/* SPDX-License-Identifier: GPL-2.0 */
/* Per-CPU counters. They last from the module's load to its unload. */
#ifndef GALE_OBSERVE_COUNTERS_H
#define GALE_OBSERVE_COUNTERS_H

#include <linux/percpu.h>

#include "lib/reason.h"

/* Each counter's constant, and its label in perfstat. */
/* clang-format off */
#define GALE_COUNTERS(X) \
	X(CLIENT_MESSAGES, "Client messages received") \
	X(CLIENT_ACCEPTED, "Client connections accepted") \
	X(CLIENT_ACTIVE, "Client connections active") \
	X(CLIENT_RX_BYTES, "Client RX bytes") \
	X(CLIENT_TX_BYTES, "Client TX bytes") \
	X(SERVER_FORWARDED, "Server messages sent") \
	X(SERVER_MESSAGES, "Server messages received") \
	X(SERVER_RETRIES, "Server messages resent") \
	X(SERVER_DIALED, "Server connection attempts") \
	X(SERVER_ESTABLISHED, "Server connections established") \
	X(SERVER_ACTIVE, "Server connections active") \
	X(SERVER_RX_BYTES, "Server RX bytes") \
	X(SERVER_TX_BYTES, "Server TX bytes") \
	X(EXCHANGES, "Exchanges active") \
	X(ATTEMPTS, "Attempts active") \
	X(TUNNELS, "Tunnels opened") \
	X(TLS_HANDSHAKES, "TLS handshakes full") \
	X(TLS_RESUMED, "TLS handshakes resumed") \
	X(TLS_PENDING, "TLS handshakes pending") \
	X(TLS_KEY_UPDATES, "TLS key updates") \
	X(BLOCKS, "Blocks added") \
	X(FILTER, "Packet filter attached") \
	X(PACKETS_DROPPED, "Blocked packets dropped") \
	X(COOKIES, "Sticky cookies set") \
	X(CHALLENGES, "JavaScript challenges sent") \
	X(CACHE_HITS, "Cache hits") \
	X(CACHE_MISSES, "Cache misses") \
	X(CACHE_COLLAPSED, "Cache misses collapsed") \
	X(CACHE_REVALIDATIONS, "Cache revalidations") \
	X(CACHE_STORES, "Cache stores") \
	X(CACHE_EVICTIONS, "Cache evictions") \
	X(CACHE_PURGED, "Cache objects purged") \
	X(CACHE_OBJECTS, "Cache objects") \
	X(CACHE_BYTES, "Cache bytes") \
	X(CACHE_FILLS, "Cache fills active") \
	X(HTTP2_ACTIVE, "HTTP/2 connections active") \
	X(HTTP2_STREAMS, "HTTP/2 streams opened") \
	X(LOG_LINES, "Access log lines queued") \
	X(LOG_LOST, "Access log lines lost") \
	X(LOG_FOLLOWERS, "Log followers active") \
	X(RING_MESSAGES, "Ring messages") \
	X(RING_FULL, "Ring full") \
	X(INTERRUPTS, "Cross-CPU interrupts") \
	X(YIELDS, "Loop yields") \
	X(PARSE_AVX2, "Parser runs with AVX2") \
	X(PARSE_SCALAR, "Parser runs without AVX2") \
	X(HEADS_GATHERED, "Heads gathered") \
	X(BYTES_SHARED, "Body bytes forwarded by reference") \
	X(BYTES_COPIED, "Body bytes copied") \
	X(WRITES, "Socket writes") \
	X(IDLE_SHED, "Idle connections closed for memory")

enum gale_counter {
#define GALE_COUNTER_CONSTANT(constant, label) GALE_COUNT_##constant,
	GALE_COUNTERS(GALE_COUNTER_CONSTANT)
	GALE_COUNTER_COUNT
};
/* clang-format on */

struct gale_counters {
	long values[GALE_COUNTER_COUNT];
	long failures[GALE_REASON_COUNT];
};

DECLARE_PER_CPU(struct gale_counters, gale_counters);

static inline void gale_count_add(enum gale_counter counter, long amount)
{
	this_cpu_add(gale_counters.values[counter], amount);
}

static inline void gale_count(enum gale_counter counter)
{
	gale_count_add(counter, 1);
}

static inline void gale_count_failure(enum gale_reason reason)
{
	this_cpu_inc(gale_counters.failures[reason]);
}

struct seq_file;

long gale_counter_read(enum gale_counter counter);
long gale_failures_read(enum gale_reason reason);
const char *gale_counter_label(enum gale_counter counter);
/* Whether it can fall again. */
bool gale_counter_is_level(enum gale_counter counter);
void gale_counters_show(struct seq_file *file);
/* One "Label<tabs>: value" line. */
__printf(3, 4) void gale_show(struct seq_file *file, const char *label, const char *format, ...);

#endif
