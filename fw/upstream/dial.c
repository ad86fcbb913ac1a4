// SPDX-License-Identifier: GPL-2.0
/* The start of a link's life: the handshake, and the move to the loop on which it landed. */
#include <net/tcp.h>

#include "fw/net/budget.h"
#include "fw/net/socket.h"
#include "fw/observe/log.h"
#include "fw/upstream/health.h"
#include "fw/upstream/link.h"
#include "fw/upstream/waiters.h"
#include "tls/tls.h"

static void link_free(struct gale_conn *conn)
{
	struct gale_link *link = container_of(conn, struct gale_link, conn);
	struct gale_server *server = link->server;

	gale_budget_add_sources(-1);
	gale_free(link);
	gale_server_put(server);
}

static const struct gale_conn_ops link_ops = {
	.written = gale_link_written,
	.free = link_free,
	.rx_bytes = GALE_COUNT_SERVER_RX_BYTES,
	.tx_bytes = GALE_COUNT_SERVER_TX_BYTES,
};

/* error is 0 where the connection is no longer wanted. */
static void give_up(struct gale_server *server, struct gale_link *link, int error)
{
	u64 now = gale_now();

	spin_lock_bh(&server->group->lock);
	if (link)
		list_del(&link->member);
	server->counts[GALE_ROLE_CONNECTING]--;
	if (error)
		gale_health_connect_failed(server, error, now);
	gale_server_tend(server, now);
	spin_unlock_bh(&server->group->lock);
}

/* With nothing listening on a local port, TCP may pick that port and connect to itself. */
static bool is_self_connected(const struct sock *sk)
{
	struct gale_endpoint local, peer;

	gale_socket_ends(sk->sk_socket, &local, &peer);
	return !memcmp(&local, &peer, sizeof(local));
}

static void abandon(struct gale_link *link, int error)
{
	give_up(link->server, link, error);
	gale_conn_close(&link->conn, true);
}

static void establish(struct gale_link *link)
{
	struct gale_loop *loop = link->conn.task.loop;
	struct gale_server *server = link->server;

	if (!server->config.conns_n && !gale_budget_allow_newcomer()) {
		abandon(link, 0);
		return;
	}
	link->pool = gale_pool_of(server, loop);
	link->pool->strays = 0;
	link->since = loop->now;
	link->is_newcomer = !server->config.conns_n;
	gale_budget_add_newcomers(link->is_newcomer);
	link->conn.task.run = gale_link_run;
	gale_count(GALE_COUNT_SERVER_ESTABLISHED);
	gale_count(GALE_COUNT_SERVER_ACTIVE);
	spin_lock(&server->group->lock);
	server->counts[GALE_ROLE_CONNECTING]--;
	server->counts[GALE_ROLE_POOLED]++;
	link->role = GALE_ROLE_POOLED;
	gale_pool_shelve(link, GALE_SHELF_IDLE);
	gale_health_connected(server, loop->now);
	spin_unlock(&server->group->lock);
	gale_pool_serve(link->pool);
	gale_task_schedule(&link->conn.task);
}

static void keep_waiting(struct gale_link *link)
{
	struct gale_server *server = link->server;
	u64 deadline = link->since + READ_ONCE(server->queue.connect_timeout);

	if (READ_ONCE(server->retired) && !gale_server_has_waiters(server))
		abandon(link, 0);
	else if (link->conn.task.loop->now < deadline)
		gale_task_run_by(&link->conn.task, deadline);
	else
		abandon(link, -ETIMEDOUT);
}

static void securing_run(struct gale_task *task)
{
	struct gale_link *link = container_of(task, struct gale_link, conn.task);
	struct gale_conn *conn = &link->conn;
	struct gale_reader reader;
	enum gale_reason reason;

	if (!gale_reader_open(&reader, conn))
		return;
	gale_reader_close(&reader, GALE_ACK_PER_READ);
	reason = conn->broken == GALE_CLIENT_RESET || conn->eof ? GALE_HANDSHAKE_FAILED :
								  conn->broken;
	if (gale_link_is_outdated(link)) {
		abandon(link, 0);
	} else if (reason) {
		gale_report(reason, "server", &link->server->config.at);
		/* The server is not to blame for what this host lacks. */
		abandon(link, reason == GALE_NO_GALED || reason == GALE_NO_MEMORY ||
					      reason == GALE_TOO_MANY_HANDSHAKES ?
				      -EAGAIN :
				      -EPROTO);
	} else if (gale_tls_outcome(conn)) {
		establish(link);
	} else {
		keep_waiting(link);
	}
}

static void secure(struct gale_link *link)
{
	link->tls_id = READ_ONCE(link->server->queue.tls_id);
	if (!link->tls_id) {
		establish(link);
	} else if (gale_tls_connect(&link->conn, link->tls_id, &link->server->config.at.address)) {
		link->conn.task.run = securing_run;
		gale_task_schedule(&link->conn.task);
	} else {
		abandon(link, -ENOMEM);
	}
}

static void land(struct gale_link *link)
{
	struct gale_task *task = &link->conn.task;
	struct gale_loop *home = gale_arrival_loop(link->conn.sk);

	if (link->landed || home == task->loop) {
		secure(link);
		return;
	}
	link->landed = true;
	if (!gale_task_migrate(task, home))
		link->landed = false;
}

static void connecting_run(struct gale_task *task)
{
	struct gale_link *link = container_of(task, struct gale_link, conn.task);
	struct sock *sk = link->conn.sk;
	int state = inet_sk_state_load(sk);

	if (state == TCP_CLOSE || is_self_connected(sk))
		abandon(link, -READ_ONCE(sk->sk_err) ?: -ECONNREFUSED);
	else if (state != TCP_SYN_SENT)
		land(link);
	else
		keep_waiting(link);
}

void gale_link_dial(struct gale_server *server)
{
	struct gale_link *link = gale_fault(GALE_FAULT_LINK) ? NULL : gale_alloc(sizeof(*link));
	struct socket *socket = NULL;
	int error = link ? gale_socket_create(&server->config.at, &socket) : -ENOMEM;

	gale_count(GALE_COUNT_SERVER_DIALED);
	if (!error)
		error = gale_socket_connect(socket, &server->config.at);
	if (error) {
		if (link && socket)
			sock_release(socket);
		gale_free(link);
		give_up(server, NULL, error);
		gale_server_put(server);
		return;
	}
	gale_budget_add_sources(1);
	gale_conn_init(&link->conn, socket, gale_loop_of(raw_smp_processor_id()), connecting_run,
		       &link_ops);
	link->server = server;
	link->since = gale_now();
	link->intake.from_server = true;
	spin_lock_bh(&server->group->lock);
	list_add_tail(&link->member, &server->links);
	spin_unlock_bh(&server->group->lock);
	gale_task_let_go(&link->conn.task);
}
