/* SPDX-License-Identifier: GPL-2.0 */
/* A client's connection. Its requests run one at a time, so their responses are in order. */
#ifndef GALE_PROXY_CLIENT_H
#define GALE_PROXY_CLIENT_H

#include "fw/guard/pace.h"
#include "fw/net/intake.h"
#include "fw/proxy/generation.h"

#define GALE_LONGEST_HOLD_BACK (10 * MSEC_PER_SEC)

enum gale_client_phase {
	GALE_CLIENT_HEAD, /* it has no exchange */
	GALE_CLIENT_BODY, /* or the client's side of a tunnel */
	GALE_CLIENT_WAITING,
	GALE_CLIENT_CLOSING, /* what is left goes out; what comes in is dropped */
};

/* Its loop owns all of it. */
struct gale_client {
	struct gale_conn conn;
	struct gale_intake intake;
	struct gale_exchange *exchange;
	struct gale_http2 *session; /* HTTP/2, whose streams have the exchanges; or NULL */
	struct gale_attempt *kept; /* a server connection that is this client's alone */
	u64 kept_at;
	u64 began; /* the phase, or the exchange */
	u64 since; /* from when the client has owed its next bytes; 0 while Gale takes none */
	u64 held_back_since; /* for want of memory; or 0 */
	u8 phase;
	u8 failure; /* why it is being dropped */
	bool is_new, admitted;
	bool counted; /* for concurrent_tcp_connections */
	bool expelled; /* it was refused or is blocked, so its close is not waited for */

	/* Of the current request and its response. */
	bool http_1_0, last;
	bool chunked, until_close, tunnel;
	bool cut; /* the response is incomplete, and only a reset can say so */
	u32 mark;

	struct gale_pace pace;
	u32 listener_serial; /* of the generation in which the listener was found */
	struct list_head listed, held;
	const struct gale_listen_config *listener;
	struct gale_endpoint local;
	struct gale_endpoint peer, destination; /* as a PROXY header has them, if there is one */
	u8 peer_length;
	char peer_text[GALE_ADDRESS_TEXT];
};

int gale_clients_init(void);
void gale_clients_exit(void);
/* In a worker. */
void gale_client_adopt(struct socket *socket);

/* Reports why the connection must end, which is then also why its requests do. */
void gale_client_blame(struct gale_client *client, enum gale_reason reason);
/* Closes at once. Unless the client has all that it was due, that is a reset. */
void gale_client_drop(struct gale_client *client);
void gale_client_drop_for(struct gale_client *client, enum gale_reason reason);
void gale_client_drop_broken(struct gale_client *client);
/* Answers with the reason's status, if it still can, and then closes. */
void gale_client_fail(struct gale_client *client, enum gale_reason reason);
/* The task of a client that speaks HTTP/1. */
void gale_client_run(struct gale_task *task);
/* Whether Gale is stopping, and has waited long enough for a request that may be on its way. */
bool gale_client_drain_is_over(struct gale_client *client);
void gale_client_enter(struct gale_client *client, enum gale_client_phase phase);
/* Whether memory is too short for it to begin an exchange. */
bool gale_client_is_held_back(const struct gale_client *client);
/* Takes the connection back from HTTP/2, to send what is left and close it in order. */
void gale_client_wind_up(struct gale_client *client);
void gale_client_free(struct gale_conn *conn);

/* If a reload has removed it, the current request becomes the client's last. */
static inline const struct gale_listen_config *
gale_client_listener(struct gale_client *client, const struct gale_generation *generation)
{
	if (unlikely(client->listener_serial != generation->serial)) {
		client->listener = gale_generation_listener(generation, &client->local);
		if (client->listener->at.port)
			client->listener_serial = generation->serial;
		else
			client->last = true;
	}
	return client->listener;
}

static inline struct gale_loop *gale_client_loop(const struct gale_client *client)
{
	return client->conn.task.loop;
}

/* If it has not, the client runs again by then. */
static inline bool gale_client_has_passed(struct gale_client *client, u64 deadline)
{
	if (unlikely(gale_client_loop(client)->now >= deadline))
		return true;
	gale_task_run_by(&client->conn.task, deadline);
	return false;
}

/* Until it has had its turn among the writes, output says nothing about the client. */
static inline bool gale_client_send_timed_out(struct gale_client *client,
					      const struct gale_config *config)
{
	struct gale_conn *conn = &client->conn;

	return (conn->unacked || conn->blocked) && !conn->broken &&
	       gale_client_has_passed(client,
				      max(conn->progress, conn->unacked ? 0 : client->began) +
					      config->send_timeout) &&
	       gale_conn_stands_still(conn);
}

#endif
