// SPDX-License-Identifier: GPL-2.0
#include "galed/lookup.h"

#include <linux/kernel.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

/* The second try waits twice as long, so a silent DNS server is given up after 3 s. */
#define TIMEOUT_MILLISECONDS 1000
#define TRIES 2
#define LONGEST_TTL 3600
#define WITHOUT_TTL 2 /* for the hosts file, and for a name that gave no address */

enum outcome {
	ASKED,
	FOUND,
	ABSENT,
	UNANSWERED,
};

/* Asked for both families at once, c-ares would not tell a time-out of one from its absence. */
struct query {
	struct galed_lookup *lookup;
	enum outcome outcome;
};

struct galed_lookup {
	ares_channel channel;
	struct query v4, v6;
	struct gale_resolution found;
	int ttl;
	struct pollfd *events;
	u32 event_count;
};

static void add_node(struct galed_lookup *lookup, const struct ares_addrinfo_node *node)
{
	struct gale_address address = { { [10] = 0xff, [11] = 0xff } };

	if (node->ai_family == AF_INET)
		memcpy(address.bytes + 12, &((struct sockaddr_in *)node->ai_addr)->sin_addr, 4);
	else
		memcpy(address.bytes, &((struct sockaddr_in6 *)node->ai_addr)->sin6_addr, 16);
	gale_resolution_add(&lookup->found, &address);
	lookup->ttl = min(lookup->ttl, node->ai_ttl);
}

static void take_answer(void *context, int status, int timeouts, struct ares_addrinfo *answer)
{
	struct query *query = context;
	struct galed_lookup *lookup = query->lookup;

	if (status != ARES_SUCCESS) {
		query->outcome =
			status == ARES_ENOTFOUND || status == ARES_ENODATA ? ABSENT : UNANSWERED;
		return;
	}
	query->outcome = answer->nodes ? FOUND : ABSENT;
	for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next)
		add_node(lookup, node);
	for (const struct ares_addrinfo_cname *alias = answer->cnames; alias; alias = alias->next)
		lookup->ttl = min(lookup->ttl, alias->ttl);
	ares_freeaddrinfo(answer);
}

static bool open_channel(struct galed_lookup *lookup, char *sources)
{
	struct ares_options options = { .timeout = TIMEOUT_MILLISECONDS,
					.tries = TRIES,
					.lookups = sources };

	if (lookup->channel)
		ares_destroy(lookup->channel);
	lookup->channel = NULL;
	return ares_init_options(&lookup->channel, &options,
				 ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS) ==
	       ARES_SUCCESS;
}

static void ask(struct query *query, const char *name, int family)
{
	struct ares_addrinfo_hints hints = { .ai_flags = ARES_AI_NOSORT, .ai_family = family };

	query->outcome = ASKED;
	ares_getaddrinfo(query->lookup->channel, name, NULL, &hints, take_answer, query);
}

/* A name in the hosts file gets no address of the other family from DNS. */
static bool begin(struct galed_lookup *lookup, const char *name)
{
	if (!open_channel(lookup, "f"))
		return false;
	ask(&lookup->v4, name, AF_UNSPEC);
	if (lookup->v4.outcome == FOUND) {
		lookup->v6.outcome = FOUND;
		lookup->ttl = WITHOUT_TTL;
		return true;
	}
	if (!open_channel(lookup, "b"))
		return false;
	ask(&lookup->v4, name, AF_INET);
	ask(&lookup->v6, name, AF_INET6);
	return true;
}

struct galed_lookup *galed_lookup_start(const char *name)
{
	struct galed_lookup *lookup = calloc(1, sizeof(*lookup));

	if (!lookup)
		return NULL;
	lookup->v4.lookup = lookup->v6.lookup = lookup;
	lookup->ttl = LONGEST_TTL;
	if (begin(lookup, name))
		return lookup;
	galed_lookup_free(lookup);
	return NULL;
}

void galed_lookup_free(struct galed_lookup *lookup)
{
	if (lookup && lookup->channel)
		ares_destroy(lookup->channel);
	free(lookup);
}

u32 galed_lookup_watch(struct galed_lookup *lookup, struct pollfd *events)
{
	ares_socket_t sockets[GALED_LOOKUP_SOCKETS];
	u32 bits = ares_getsock(lookup->channel, sockets, GALED_LOOKUP_SOCKETS);

	lookup->events = events;
	for (u32 i = 0; i < GALED_LOOKUP_SOCKETS; i++) {
		short wanted = (bits & BIT(i) ? POLLIN : 0) |
			       (bits & BIT(i + GALED_LOOKUP_SOCKETS) ? POLLOUT : 0);

		if (wanted)
			*events++ = (struct pollfd){ sockets[i], wanted };
	}
	return lookup->event_count = events - lookup->events;
}

void galed_lookup_advance(struct galed_lookup *lookup)
{
	for (u32 i = 0; i < lookup->event_count; i++) {
		const struct pollfd *event = &lookup->events[i];

		if (event->revents)
			ares_process_fd(lookup->channel,
					event->revents & ~POLLOUT ? event->fd : ARES_SOCKET_BAD,
					event->revents & POLLOUT ? event->fd : ARES_SOCKET_BAD);
	}
	ares_process_fd(lookup->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

static bool has(const struct galed_lookup *lookup, enum outcome outcome)
{
	return lookup->v4.outcome == outcome || lookup->v6.outcome == outcome;
}

bool galed_lookup_is_done(const struct galed_lookup *lookup)
{
	return !has(lookup, ASKED);
}

/* A name that moves to the other family must not be without addresses in between. */
bool galed_lookup_result(const struct galed_lookup *lookup, const struct gale_resolution *last,
			 struct gale_resolution *result)
{
	if (!galed_lookup_is_done(lookup) && !lookup->found.count)
		return false;
	*result = lookup->found;
	strcpy(result->name, last->name);
	result->state = result->count		? GALE_NAME_RESOLVED :
			has(lookup, UNANSWERED) ? GALE_NAME_FAILING :
						  GALE_NAME_MISSING;
	for (u32 i = 0; i < last->count; i++) {
		const struct gale_address *address = &last->addresses[i];
		const struct query *query = gale_address_is_v4(address) ? &lookup->v4 : &lookup->v6;

		if (query->outcome == ASKED || query->outcome == UNANSWERED)
			gale_resolution_add(result, address);
	}
	return result->state != last->state || !gale_resolution_same_addresses(result, last);
}

u32 galed_lookup_lifetime(const struct galed_lookup *lookup)
{
	return lookup->found.count ? max(lookup->ttl, 1) : WITHOUT_TTL;
}
