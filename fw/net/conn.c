// SPDX-License-Identifier: GPL-2.0
#include "fw/net/budget.h"
#include "fw/net/compat.h"
#include "fw/net/conn.h"
#include "fw/net/sender.h"
#include "fw/net/socket.h"

/* Even an idle socket is looked at now and then: segments out of order call no callback. */
#define LONGEST_SLEEP (16 * MSEC_PER_SEC)

static long socket_size(const struct sock *sk)
{
	return sk->sk_prot_creator->obj_size + sizeof(struct socket_alloc);
}

static gale_flat void on_event(struct sock *sk)
{
	struct gale_conn *conn = sk->sk_user_data;

	gale_task_wake(&conn->task);
}

/* A send that finds no memory calls this at once; waking for that would spin. */
static void on_write_space(struct sock *sk)
{
	struct gale_conn *conn = sk->sk_user_data;

	if (conn->writing || !__sk_stream_is_writeable(sk, 1))
		return;
	clear_bit(SOCK_NOSPACE, &sk->sk_socket->flags);
	gale_task_wake(&conn->task);
}

struct gale_loop *gale_arrival_loop(const struct sock *sk)
{
	unsigned int cpu = READ_ONCE(sk->sk_incoming_cpu);

	return gale_loop_of(cpu < nr_cpu_ids ? cpu : raw_smp_processor_id());
}

void gale_conn_init(struct gale_conn *conn, struct socket *socket, struct gale_loop *loop,
		    void (*run)(struct gale_task *task), const struct gale_conn_ops *ops)
{
	struct sock *sk = socket->sk;

	*conn = (struct gale_conn){ .ops = ops, .sk = sk };
	gale_task_init(&conn->task, loop, run);
	gale_task_hold(&conn->task);
	gale_budget_charge(socket_size(sk));
	lock_sock(sk);
	gale_sock_set_atomic(sk);
	sk->sk_user_data = conn;
	sk->sk_data_ready = on_event;
	sk->sk_state_change = on_event;
	sk->sk_error_report = on_event;
	sk->sk_write_space = on_write_space;
	release_sock(sk);
}

static void note_acknowledged(struct gale_conn *conn)
{
	const struct tcp_sock *tp = tcp_sk(conn->sk);
	u32 unacked = tp->write_seq - tp->snd_una;

	if (unacked >= conn->unacked)
		return;
	conn->pinned = unacked ? (u64)conn->pinned * unacked / conn->unacked : 0;
	conn->unacked = unacked;
	conn->progress = conn->task.loop->now;
}

static noinline void fit(struct gale_conn *conn)
{
	struct tcp_sock *tp = tcp_sk(conn->sk);

	gale_budget_fit(conn->sk);
	conn->fitted = tp->notsent_lowat;
	if (conn->most_unsent)
		WRITE_ONCE(tp->notsent_lowat, min_t(u32, conn->fitted, conn->most_unsent));
}

bool gale_conn_lock(struct gale_conn *conn)
{
	struct sock *sk = conn->sk;

	gale_loop_assert(conn->task.loop);
	bh_lock_sock(sk);
	conn->deferred = sock_owned_by_user(sk) || gale_fault(GALE_FAULT_OWNED);
	if (unlikely(conn->deferred)) {
		/* The owner may be the task that this softirq interrupted. */
		bh_unlock_sock(sk);
		gale_task_run_soon(&conn->task);
		return false;
	}
	if (unlikely(conn->fitted != gale_window()))
		fit(conn);
	note_acknowledged(conn);
	/* sparse cannot follow a lock that a reader holds across calls; lockdep does. */
	__release(&sk->sk_lock.slock);
	return true;
}

/* Pinned pages count against the budget, but TCP knows only of the bytes in them. */
static void charge(struct gale_conn *conn, u32 received, u32 sent, u32 pinned)
{
	struct gale_loop *loop = conn->task.loop;
	u32 queued = received + sent, charged = received + max(sent, pinned);
	long change = (long)charged - conn->charged;

	loop->store.charged += change;
	loop->socket_charge += change;
	loop->socket_bytes += (long)queued - conn->queued;
	conn->charged = charged;
	conn->queued = queued;
}

/* Acknowledgements call no callback either, so a timer looks for them, sooner if much is due. */
static u64 next_look(const struct gale_conn *conn, u64 now)
{
	if (!conn->unacked)
		return now + LONGEST_SLEEP;
	if (conn->pinned < SZ_64K)
		return now + MSEC_PER_SEC;
	return now + clamp_t(u64, now - conn->progress, 2 * GALE_WHEEL_TICK, MSEC_PER_SEC);
}

/* Turns what is known of the socket into what holds for the plain text. */
static noinline void look_through_layer(struct gale_conn *conn)
{
	const struct gale_layer *layer = conn->layer;
	/* Bytes that have to wait are no reason to run, but they do come before an end. */
	bool due = !layer->waiting || conn->eof || conn->broken;

	conn->layer_sends = gale_layer_has_output(layer);
	if (unlikely(!layer->ready)) {
		conn->eof &= !conn->unread && !layer->waiting;
		conn->unread = false;
		return;
	}
	conn->unread = layer->plain.bytes || (conn->unread && due);
	conn->eof |= layer->ended;
}

static void unlock(struct sock *sk)
{
	__acquire(&sk->sk_lock.slock);
	bh_unlock_sock(sk);
}

void gale_conn_unlock(struct gale_conn *conn)
{
	struct sock *sk = conn->sk;
	const struct tcp_sock *tp = tcp_sk(sk);

	conn->eof = sock_flag(sk, SOCK_DONE);
	conn->unread = tp->rcv_nxt - tp->copied_seq > conn->eof;
	/* TCP hides an urgent byte from one reader and not from another: framing is in doubt. */
	if (unlikely(tp->urg_data))
		conn->broken = GALE_URGENT_DATA;
	else if (unlikely(sk->sk_state == TCP_CLOSE))
		conn->broken = conn->broken ?: GALE_CLIENT_RESET;
	if (unlikely(conn->layer))
		look_through_layer(conn);
	if (unlikely(conn->broken) && conn->broken != GALE_CLIENT_RESET)
		conn->unread = conn->eof = false;
	charge(conn, atomic_read(&sk->sk_rmem_alloc), sk->sk_wmem_queued, conn->pinned);
	unlock(sk);
	gale_task_run_by(&conn->task, next_look(conn, conn->task.loop->now));
}

static bool peer_spoke(const struct sock *sk)
{
	return tcp_sk(sk)->rcv_nxt != tcp_sk(sk)->copied_seq || sock_flag(sk, SOCK_DONE);
}

static void destroy(struct gale_task *task)
{
	struct gale_conn *conn = container_of(task, struct gale_conn, task);
	struct socket *socket = conn->sk->sk_socket;
	long size = socket_size(conn->sk);

	/* Callbacks run under the socket's lock, so none is running after this. */
	gale_socket_detach(socket);
	if (conn->reset || !conn->shut) {
		lock_sock(conn->sk);
		gale_sock_seal(conn->sk, conn->reset);
		release_sock(conn->sk);
	}
	sock_release(socket);
	gale_budget_charge(-size);
	gale_budget_add_leaving(-size);
	if (conn->layer)
		conn->layer->ops->free(conn->layer);
	conn->ops->free(conn);
}

void gale_conn_write(struct gale_conn *conn)
{
	conn->write_queued = false;
	if (unlikely(conn->closed)) {
		gale_task_retire(&conn->task, destroy);
		return;
	}
	if (gale_conn_has_output(conn) && !conn->blocked && !conn->broken && gale_conn_lock(conn)) {
		if (unlikely(conn->expect_silence && peer_spoke(conn->sk))) {
			gale_task_schedule(&conn->task);
		} else {
			gale_conn_send(conn);
			conn->expect_silence = false;
		}
		gale_conn_unlock(conn);
	}
	if (unlikely(conn->out.bytes))
		gale_loop_tighten(conn->task.loop, &conn->out, 1, 64);
	conn->ops->written(conn);
}

/* Returns whether the layer has said that nothing more follows. */
static noinline bool end_layer(struct gale_conn *conn)
{
	struct gale_layer *layer = conn->layer;

	layer->owes |= !layer->closing && !layer->failed;
	layer->closing = true;
	gale_conn_send(conn);
	return !gale_layer_has_output(layer);
}

noinline void gale_conn_shutdown(struct gale_conn *conn)
{
	struct sock *sk = conn->sk;
	u32 before;

	if (conn->shut || gale_conn_has_output(conn) || !gale_conn_lock(conn))
		return;
	if (unlikely(conn->layer) && !end_layer(conn)) {
		gale_conn_unlock(conn);
		return;
	}
	before = tcp_sk(sk)->write_seq;
	conn->shut = gale_sock_send_fin(sk);
	if (unlikely(!conn->shut))
		gale_task_run_soon(&conn->task);
	else if (!conn->unacked)
		conn->progress = conn->task.loop->now;
	conn->unacked += tcp_sk(sk)->write_seq - before;
	gale_conn_unlock(conn);
}

bool gale_conn_has_advanced(const struct gale_conn *conn)
{
	const struct tcp_sock *tp = tcp_sk(conn->sk);

	return READ_ONCE(tp->write_seq) - READ_ONCE(tp->snd_una) < conn->unacked;
}

noinline bool gale_conn_stands_still(struct gale_conn *conn)
{
	if (!gale_conn_has_advanced(conn))
		return true;
	gale_task_run_soon(&conn->task);
	return false;
}

bool gale_conn_is_choked(const struct gale_conn *conn)
{
	const struct tcp_sock *tp = tcp_sk(conn->sk);

	return conn->unacked && !READ_ONCE(tp->packets_out) &&
	       READ_ONCE(tp->snd_wnd) < min(conn->unacked, READ_ONCE(tp->mss_cache));
}

static void ignore(struct gale_task *task)
{
}

/* An alert says all that a reset would, and a reset could overtake it. Returns reset. */
static noinline bool close_layer(struct gale_conn *conn, bool reset)
{
	struct gale_store *store = &conn->task.loop->store;
	struct gale_layer *layer = conn->layer;

	gale_chain_clear(store, &conn->out);
	conn->farewell = NULL;
	if (!conn->shut && (!reset || layer->failed) && gale_conn_lock(conn)) {
		bool alerts = layer->failed && (layer->owes || !layer->ready);

		if (end_layer(conn) && alerts && conn->unacked < GALE_SMALLEST_WINDOW)
			reset = false;
		unlock(conn->sk);
	}
	gale_chain_clear(store, &layer->partial);
	gale_chain_clear(store, &layer->plain);
	gale_chain_clear(store, &layer->wire);
	return reset;
}

void gale_conn_close(struct gale_conn *conn, bool reset)
{
	struct sock *sk = conn->sk;

	conn->closed = true;
	if (unlikely(conn->layer))
		reset = close_layer(conn, reset);
	/* Its memory is freed now, and not when the worker comes to it. */
	if ((reset || gale_pressure()) && gale_conn_lock(conn)) {
		gale_sock_seal(sk, reset);
		unlock(sk);
		conn->shut = true;
		reset = false;
	}
	conn->reset = reset;
	gale_budget_add_leaving(socket_size(sk));
	charge(conn, 0, 0, 0);
	gale_chain_clear(&conn->task.loop->store, &conn->out);
	/* Its last turn among the writes retires it, so that no queue holds it by then. */
	conn->task.run = ignore;
	gale_conn_flush(conn);
}
