// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/rates.h"

#include <linux/kernel.h>

static const char *const counter_keys[] = {
	"client_messages_received",
	"client_connections_accepted",
	"client_rx_bytes",
	"client_tx_bytes",
	"server_messages_resent",
	"tls_handshakes_full",
	"tls_handshakes_resumed",
	"cache_hits",
	"cache_misses",
	"access_log_lines_queued",
	"access_log_lines_lost",
	NULL,
};

static const char *const server_keys[] = {
	"responses_1xx", "responses_2xx", "responses_3xx", "responses_4xx", "responses_5xx", NULL,
};

/* A counter that has fallen belongs to a new module or server, and began at 0. */
static void add_rate(json_t *rates, const char *key, const json_t *now, const json_t *before,
		     double seconds)
{
	double count = number_in(now, key), earlier = number_in(before, key);

	json_object_set_new(rates, key,
			    json_real((count - (earlier <= count ? earlier : 0)) / seconds));
}

static json_t *rates_of(const char *const *keys, const json_t *now, const json_t *before,
			double seconds)
{
	json_t *rates = json_object();

	for (; *keys; keys++)
		add_rate(rates, *keys, now, before, seconds);
	return rates;
}

static const char *identify(const json_t *server)
{
	static char key[256];

	snprintf(key, sizeof(key), "%s/%s", text_in(server, "group"), text_in(server, "address"));
	return key;
}

static void add_to_servers(const json_t *servers, const json_t *before, double seconds)
{
	json_t *earlier = json_object(), *server;
	size_t i;

	json_array_foreach(before, i, server)
		json_object_set(earlier, identify(server), server);
	json_array_foreach(servers, i, server)
		json_object_set_new(server, "rates",
				    rates_of(server_keys, server,
					     json_object_get(earlier, identify(server)), seconds));
	json_decref(earlier);
}

void rates_add(json_t *snapshot, const json_t *before, double seconds)
{
	json_t *failures = json_object_get(snapshot, "failures"), *failure_rates = json_object();
	json_t *counter_rates = rates_of(counter_keys, json_object_get(snapshot, "counters"),
					 json_object_get(before, "counters"), seconds);
	const char *reason;
	json_t *count;

	json_object_foreach(failures, reason, count)
		add_rate(failure_rates, reason, failures, json_object_get(before, "failures"),
			 seconds);
	json_object_set_new(
		snapshot, "rates",
		json_pack("{soso}", "counters", counter_rates, "failures", failure_rates));
	add_to_servers(json_object_get(snapshot, "servers"), json_object_get(before, "servers"),
		       seconds);
}
