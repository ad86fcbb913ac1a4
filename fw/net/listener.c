// SPDX-License-Identifier: GPL-2.0
#include <net/tcp.h>

#include "fw/net/budget.h"
#include "fw/net/listener.h"
#include "fw/net/socket.h"

#define ACCEPT_BATCH 64
#define ACCEPT_BACK_OFF (HZ / 50)

/* One for each CPU, so that a connection is usually accepted where it arrived. */
struct gale_acceptor {
	struct delayed_work work;
	struct gale_listener *listener;
};

/* It runs without a lock, on many CPUs, and also for children that are not yet accepted. */
static void on_connection(struct sock *sk)
{
	struct gale_listener *listener;

	rcu_read_lock();
	listener = rcu_dereference_sk_user_data(sk);
	if (listener)
		queue_delayed_work(gale_workers, &raw_cpu_ptr(listener->acceptors)->work, 0);
	rcu_read_unlock();
}

static int backlog(void)
{
	return min_t(u32, READ_ONCE(gale_net->core.sysctl_somaxconn), gale_budget_backlog());
}

/* Returns 0 if the batch was full. */
static int accept_batch(struct gale_listener *listener, int count)
{
	struct sock *sk = listener->socket->sk;

	while (count--) {
		struct socket *socket;
		int error;

		if (reqsk_queue_empty(&inet_csk(sk)->icsk_accept_queue))
			return -EAGAIN;
		if (gale_pressure() >= GALE_PRESSURE_TIGHT || gale_fault(GALE_FAULT_ACCEPT))
			return -ENOMEM;
		error = kernel_accept(listener->socket, &socket, O_NONBLOCK);
		if (error)
			return error;
		listener->adopt(socket);
		cond_resched();
	}
	return 0;
}

static void accept_work(struct work_struct *work)
{
	struct gale_acceptor *acceptor = container_of(work, struct gale_acceptor, work.work);
	int error = accept_batch(acceptor->listener, ACCEPT_BATCH);

	/* A reload may have changed memory_limit. */
	WRITE_ONCE(acceptor->listener->socket->sk->sk_max_ack_backlog, backlog());
	if (error != -EAGAIN)
		queue_delayed_work(gale_workers, &acceptor->work, error ? ACCEPT_BACK_OFF : 0);
}

/* Moving from one address to all, or back, needs both sockets on the port for a moment. */
static bool share_port(struct list_head *leaving, u16 port, bool share)
{
	struct gale_listener *old;
	bool any = false;

	list_for_each_entry(old, leaving, link) {
		if (old->at.port != port)
			continue;
		lock_sock(old->socket->sk);
		old->socket->sk->sk_reuseport = share;
		release_sock(old->socket->sk);
		any = true;
	}
	return any;
}

static int bind_and_listen(struct gale_listener *listener, struct list_head *leaving)
{
	struct sock *sk = listener->socket->sk;
	int error;

	gale_budget_narrow(sk, GALE_SMALLEST_WINDOW);
	sk->sk_reuseport = share_port(leaving, listener->at.port, true);
	error = gale_socket_bind(listener->socket, &listener->at);
	if (!error)
		error = kernel_listen(listener->socket, backlog());
	share_port(leaving, listener->at.port, false);
	lock_sock(sk);
	/* Connections inherit it, and acknowledge their first request with its response. */
	inet_csk_enter_pingpong_mode(sk);
	sk->sk_reuseport = false;
	release_sock(sk);
	return error;
}

static void listener_free(struct gale_listener *listener)
{
	if (listener->socket)
		sock_release(listener->socket);
	free_percpu(listener->acceptors);
	gale_free(listener);
}

struct gale_listener *gale_listener_open(const struct gale_endpoint *at, struct list_head *leaving)
{
	struct gale_listener *listener = gale_alloc(sizeof(*listener));
	int cpu, error;

	if (!listener)
		return ERR_PTR(-ENOMEM);
	listener->at = *at;
	listener->acceptors = alloc_percpu(struct gale_acceptor);
	error = listener->acceptors ? gale_socket_create(at, &listener->socket) : -ENOMEM;
	if (!error)
		error = bind_and_listen(listener, leaving);
	if (error) {
		listener_free(listener);
		return ERR_PTR(error);
	}
	for_each_possible_cpu(cpu) {
		struct gale_acceptor *acceptor = per_cpu_ptr(listener->acceptors, cpu);

		acceptor->listener = listener;
		INIT_DELAYED_WORK(&acceptor->work, accept_work);
	}
	return listener;
}

void gale_listener_start(struct gale_listener *listener, void (*adopt)(struct socket *socket))
{
	struct sock *sk = listener->socket->sk;

	listener->adopt = adopt;
	lock_sock(sk);
	__rcu_assign_sk_user_data_with_flags(sk, listener, SK_USER_DATA_NOCOPY);
	WRITE_ONCE(sk->sk_data_ready, on_connection);
	release_sock(sk);
	on_connection(sk);
}

void gale_listeners_close(struct list_head *listeners)
{
	struct gale_listener *listener, *next;
	int cpu;

	if (list_empty(listeners))
		return;
	list_for_each_entry(listener, listeners, link)
		gale_socket_detach(listener->socket);
	synchronize_net();
	list_for_each_entry_safe(listener, next, listeners, link) {
		for_each_possible_cpu(cpu)
			cancel_delayed_work_sync(&per_cpu_ptr(listener->acceptors, cpu)->work);
		if (listener->adopt)
			accept_batch(listener, listener->socket->sk->sk_max_ack_backlog + 1);
		list_del(&listener->link);
		listener_free(listener);
	}
}
