// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <string.h>

#include "scripts/galectl/view.h"

#define CONNS "/proc/gale/conns"
#define COLUMNS "%-21s %-5s %-5s %-10s %7s %4s %8s %8s %s\n"

struct conn {
	char client[64], listener[64], protocol[16], state[16], group[80];
	json_int_t milliseconds, requests, sent, unacknowledged, cpu;
};

static bool read_conn(FILE *list, struct conn *conn)
{
	return fscanf(list, "%63s %63s %15s %15s %79s %lld %lld %lld %lld %lld", conn->client,
		      conn->listener, conn->protocol, conn->state, conn->group, &conn->milliseconds,
		      &conn->requests, &conn->sent, &conn->unacknowledged, &conn->cpu) == 10;
}

static void print_json(const struct conn *conn)
{
	galectl_print_json(
		json_pack("{ssssssssss?sIsIsIsIsI}", "client", conn->client, "listener",
			  conn->listener, "protocol", conn->protocol, "state", conn->state, "group",
			  strcmp(conn->group, "-") ? conn->group : NULL, "milliseconds",
			  conn->milliseconds, "requests", conn->requests, "bytes_sent", conn->sent,
			  "bytes_unacknowledged", conn->unacknowledged, "cpu", conn->cpu));
}

static void print_row(const struct conn *conn)
{
	char requests[24];

	sprintf(requests, "%lld", conn->requests);
	printf(COLUMNS, conn->client, strrchr(conn->listener, ':') + 1, conn->protocol, conn->state,
	       as_time(conn->milliseconds * 1e3).text, requests, as_bytes(conn->sent).text,
	       as_bytes(conn->unacknowledged).text, conn->group);
}

int galectl_conns(int argc, char **argv)
{
	struct conn conn;
	FILE *list;
	int result;

	if (argc > 1)
		return galectl_misused();
	list = fopen(CONNS, "r");
	if (!list)
		return galectl_proc_failed(CONNS);
	if (!galectl_json)
		printf(COLUMNS, "CLIENT", "PORT", "PROTO", "STATE", "FOR", "REQS", "SENT",
		       "UNACKED", "GROUP");
	while (read_conn(list, &conn))
		(galectl_json ? print_json : print_row)(&conn);
	result = ferror(list) ? galectl_proc_failed(CONNS) : EXIT_OK;
	fclose(list);
	return result;
}
