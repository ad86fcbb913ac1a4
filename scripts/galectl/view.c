// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/view.h"

#include <linux/kernel.h>
#include <string.h>

#include "lib/reason.h"

#define LABEL "%-10s"

/* An object of counters, and what of them is shown as flow: themselves, or their rates. */
struct source {
	const json_t *levels, *flows;
	const char *unit;
};

static __printf(1, 2) struct figure figure(const char *format, ...)
{
	struct figure result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

static int decimals(double value)
{
	return value < 10 && value != (int)value;
}

struct figure as_bytes(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB" };
	size_t unit = 0;

	for (; bytes >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes /= 1024;
	return figure("%.*f %s", decimals(bytes), bytes, units[unit]);
}

struct figure as_time(double microseconds)
{
	double value = microseconds / (microseconds < 1e6 ? 1e3 : 1e6);

	return figure("%.*f %s", value && value < 1 ? 2 : decimals(value), value,
		      microseconds < 1e6 ? "ms" : "s");
}

static struct figure as_count(double count)
{
	return figure("%.*f", decimals(count), count);
}

static struct source source_of(const json_t *owner, const char *key)
{
	const json_t *rates = json_object_get(owner, "rates");
	const json_t *levels = key ? json_object_get(owner, key) : owner;

	if (!rates)
		return (struct source){ levels, levels, "" };
	return (struct source){ levels, key ? json_object_get(rates, key) : rates, "/s" };
}

static struct figure level(const struct source *source, const char *key)
{
	return as_count(number_in(source->levels, key));
}

static struct figure flow(const struct source *source, const char *key)
{
	return figure("%s%s", as_count(number_in(source->flows, key)).text, source->unit);
}

static struct figure byte_flow(const struct source *source, const char *key)
{
	return figure("%s%s", as_bytes(number_in(source->flows, key)).text, source->unit);
}

static struct figure response_time(const json_t *object, int percent)
{
	double time = number_in(object, figure("response_time_%d", percent).text);

	return time ? as_time(time) : figure("-");
}

static void write_state(FILE *out, const json_t *snapshot)
{
	const char *state = text_in(snapshot, "state"), *error = text_in(snapshot, "error");

	fprintf(out, LABEL "%s%s\n", "gale", state,
		!strcmp(state, "stopped") ? "; \"galectl start\" starts it" :
		!strcmp(state, "unknown") ? "; it serves in another network namespace" :
					    "");
	if (*error)
		fprintf(out, LABEL "the last start or reload was refused: %s\n", "error", error);
}

static void write_traffic(FILE *out, const struct source *counters)
{
	fprintf(out, LABEL "%s received, %s in flight, %s resent\n", "requests",
		flow(counters, "client_messages_received").text,
		level(counters, "exchanges_active").text,
		flow(counters, "server_messages_resent").text);
	fprintf(out, LABEL "%s connected, %s accepted, %s in, %s out\n", "clients",
		level(counters, "client_connections_active").text,
		flow(counters, "client_connections_accepted").text,
		byte_flow(counters, "client_rx_bytes").text,
		byte_flow(counters, "client_tx_bytes").text);
	fprintf(out, LABEL "50%% %s, 90%% %s, 99%% %s\n", "latency",
		response_time(counters->levels, 50).text, response_time(counters->levels, 90).text,
		response_time(counters->levels, 99).text);
	if (number_in(counters->levels, "tls_handshakes_full"))
		fprintf(out, LABEL "%s full handshakes, %s resumed, %s pending\n", "tls",
			flow(counters, "tls_handshakes_full").text,
			flow(counters, "tls_handshakes_resumed").text,
			level(counters, "tls_handshakes_pending").text);
}

static void write_memory(FILE *out, const struct source *counters)
{
	const json_t *levels = counters->levels;

	if (number_in(levels, "cache_hits") || number_in(levels, "cache_misses"))
		fprintf(out, LABEL "%s hits, %s misses, %s objects in %s\n", "cache",
			flow(counters, "cache_hits").text, flow(counters, "cache_misses").text,
			level(counters, "cache_objects").text,
			as_bytes(number_in(levels, "cache_bytes")).text);
	fprintf(out, LABEL "%s of %s%s\n", "memory",
		as_bytes(number_in(levels, "memory_used")).text,
		as_bytes(number_in(levels, "memory_limit")).text,
		number_in(levels, "memory_pressure") ? "; load is shed: raise memory_limit" : "");
}

/* A loss stays in sight after it has ended. */
static void write_log(FILE *out, const struct source *counters)
{
	double lost = number_in(counters->levels, "access_log_lines_lost");

	if (lost || number_in(counters->levels, "access_log_lines_queued"))
		fprintf(out, LABEL "%s lines, %s lost so far%s\n", "log",
			flow(counters, "access_log_lines_queued").text, as_count(lost).text,
			lost ? "; is galed running, and has its disk room?" : "");
}

static void write_failures(FILE *out, const struct source *failures)
{
	const char *label = "failures";

	for (int i = GALE_OK + 1; i < GALE_REASON_COUNT; i++) {
		const struct gale_reason_info *reason = &gale_reasons[i];

		if (!number_in(failures->flows, reason->name))
			continue;
		fprintf(out, LABEL "%s %s: %s\n", label, flow(failures, reason->name).text,
			reason->name, reason->text);
		label = "";
	}
	if (*label)
		fprintf(out, LABEL "none\n", label);
}

/* Those that are resolved show among the servers. */
static void write_names(FILE *out, const json_t *names)
{
	const char *label = "names";
	const json_t *name;
	size_t i;

	json_array_foreach(names, i, name) {
		const char *state = text_in(name, "state");

		if (!strcmp(state, "resolved"))
			continue;
		fprintf(out, LABEL "%s %s\n", label, text_in(name, "name"),
			!strcmp(state, "pending") ?
				"is not resolved yet; is galed running?" :
			!strcmp(state, "missing") ?
				"does not exist, or has no address" :
				"gets no answer from DNS; check /etc/resolv.conf");
		label = "";
	}
}

static void write_server(FILE *out, const json_t *server, int width)
{
	struct source source = source_of(server, NULL);
	const char *group = text_in(server, "group"), *cause = text_in(server, "cause");
	const char *name = text_in(server, "name");
	double responses = 0;

	for (int class = 1; class <= 5; class ++)
		responses += number_in(source.flows, figure("responses_%dxx", class).text);
	fprintf(out, "%s/%-*s %-8s %5s %5s %9s %6s %7s %7s", group, width - (int)strlen(group) - 1,
		text_in(server, "address"), text_in(server, "state"),
		level(&source, "connections").text, level(&source, "waiting_requests").text,
		as_count(responses).text, as_count(number_in(source.flows, "responses_5xx")).text,
		response_time(server, 50).text, response_time(server, 99).text);
	fprintf(out, "%s%s\n", *name ? "  " : "", name);
	if (*cause)
		fprintf(out, "  %s\n", cause);
}

/* Those that are not up come first, since a screen may not hold all. */
static void write_servers(FILE *out, const json_t *servers, const char *unit)
{
	size_t i, width = strlen("SERVER");
	const json_t *server;

	if (!json_array_size(servers))
		return;
	json_array_foreach(servers, i, server)
		width = max(width, strlen(text_in(server, "group")) + 1 +
					   strlen(text_in(server, "address")));
	fprintf(out, "\n%-*s %-8s %5s %5s %9s %6s %7s %7s\n", (int)width, "SERVER", "STATE",
		"CONNS", "QUEUE", figure("REPLIES%s", unit).text, figure("5XX%s", unit).text, "50%",
		"99%");
	for (int up = 0; up < 2; up++)
		json_array_foreach(servers, i, server)
			if (up == !strcmp(text_in(server, "state"), "up"))
				write_server(out, server, width);
}

void view_write(FILE *out, const json_t *snapshot)
{
	struct source counters = source_of(snapshot, "counters");
	struct source failures = source_of(snapshot, "failures");

	write_state(out, snapshot);
	if (!counters.levels)
		return;
	write_traffic(out, &counters);
	write_memory(out, &counters);
	write_log(out, &counters);
	write_names(out, json_object_get(snapshot, "names"));
	write_failures(out, &failures);
	write_servers(out, json_object_get(snapshot, "servers"), counters.unit);
}
