// SPDX-License-Identifier: GPL-2.0
#include <net/ipv6.h>
#include <net/tcp_states.h>

#include "fw/control/listeners.h"
#include "fw/net/listener.h"
#include "fw/proxy/client.h"

/* Between prepare and commit, those that are left in active are to be closed. */
static LIST_HEAD(active);
static LIST_HEAD(staying);
static LIST_HEAD(coming);

/* A bare port stands for two endpoints, with IPv4 first. */
static struct gale_endpoint endpoint_of(const struct gale_listen_config *listen, int index)
{
	struct gale_endpoint at = listen->at;

	if (listen->any) {
		memset(&at.address, 0, sizeof(at.address));
		if (!index)
			at.address.bytes[10] = at.address.bytes[11] = 0xff;
	}
	return at;
}

static struct gale_listener *find(struct list_head *list, const struct gale_endpoint *at)
{
	struct gale_listener *listener;

	list_for_each_entry(listener, list, link)
		if (!memcmp(&listener->at, at, sizeof(*at)))
			return listener;
	return NULL;
}

static int keep_open(const struct gale_listen_config *listen, int index,
		     struct gale_config_error *error)
{
	struct gale_endpoint at = endpoint_of(listen, index);
	struct gale_listener *listener = find(&active, &at);

	/* One that was destroyed from outside, as by ss -K, is opened anew. */
	if (listener && READ_ONCE(listener->socket->sk->sk_state) == TCP_LISTEN)
		list_move(&listener->link, &staying);
	return 0;
}

static const char *cause_of(int code)
{
	if (code == -EADDRINUSE)
		return "the address is in use";
	if (code == -EADDRNOTAVAIL)
		return "this host has no such address";
	return code == -ENOMEM ? "out of memory" : "the kernel refuses";
}

static int open_new(const struct gale_listen_config *listen, int index,
		    struct gale_config_error *error)
{
	struct gale_endpoint at = endpoint_of(listen, index);
	struct gale_listener *listener;
	char text[GALE_ENDPOINT_TEXT];

	if (find(&staying, &at) || find(&coming, &at))
		return 0;
	listener = gale_listener_open(&at, &active);
	if (!IS_ERR(listener)) {
		list_add(&listener->link, &coming);
		return 0;
	}
	if (index && PTR_ERR(listener) == -EAFNOSUPPORT)
		return 0;
	gale_endpoint_format(text, &at);
	snprintf(error->text, sizeof(error->text), "%.300s:%u:%u: cannot listen on %s: %s (%pe)",
		 listen->file, listen->line, listen->column, text, cause_of(PTR_ERR(listener)),
		 listener);
	return error->code = PTR_ERR(listener);
}

/* One that shares a port takes clients from the old one, and a failure after it loses those. */
static int open_on_new_port(const struct gale_listen_config *listen, int index,
			    struct gale_config_error *error)
{
	struct gale_listener *listener;

	list_for_each_entry(listener, &active, link)
		if (listener->at.port == listen->at.port)
			return 0;
	return open_new(listen, index, error);
}

static int for_each_endpoint(const struct gale_config *config, struct gale_config_error *error,
			     int (*step)(const struct gale_listen_config *, int,
					 struct gale_config_error *))
{
	const struct gale_listen_config *listen;
	int index, code = 0;

	for (listen = config->listens; listen < config->listens + config->listen_count; listen++)
		for (index = 0; index <= listen->any && !code; index++)
			code = step(listen, index, error);
	return code;
}

int gale_listeners_prepare(const struct gale_config *config, struct gale_config_error *error)
{
	int code = for_each_endpoint(config, error, keep_open)		      ?:
			   for_each_endpoint(config, error, open_on_new_port) ?:
			   for_each_endpoint(config, error, open_new);

	if (code) {
		gale_listeners_close(&coming);
		list_splice_init(&staying, &active);
	}
	return code;
}

void gale_listeners_commit(void)
{
	struct gale_listener *listener;

	list_for_each_entry(listener, &coming, link)
		gale_listener_start(listener, gale_client_adopt);
	gale_listeners_close(&active);
	list_splice_init(&staying, &active);
	list_splice_init(&coming, &active);
}

void gale_listeners_stop(void)
{
	gale_listeners_close(&active);
}
