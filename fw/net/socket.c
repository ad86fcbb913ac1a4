// SPDX-License-Identifier: GPL-2.0
#include <net/ipv6.h>

#include "fw/net/budget.h"
#include "fw/net/compat.h"
#include "fw/net/socket.h"
#include "lib/fault.h"

struct net *gale_net;

/* TCP's own callbacks. They are not exported, so they are read from a new socket. */
static struct {
	void (*data_ready)(struct sock *sk);
	void (*write_space)(struct sock *sk);
	void (*state_change)(struct sock *sk);
	void (*error_report)(struct sock *sk);
} plain;

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static int to_socket_address(union socket_address *address, const struct gale_endpoint *at)
{
	memset(address, 0, sizeof(*address));
	if (gale_address_is_v4(&at->address)) {
		address->v4.sin_family = AF_INET;
		address->v4.sin_port = htons(at->port);
		memcpy(&address->v4.sin_addr, at->address.bytes + 12, 4);
		return sizeof(address->v4);
	}
	address->v6.sin6_family = AF_INET6;
	address->v6.sin6_port = htons(at->port);
	memcpy(&address->v6.sin6_addr, at->address.bytes, 16);
	return sizeof(address->v6);
}

int gale_socket_create(const struct gale_endpoint *at, struct socket **socket)
{
	int family = gale_address_is_v4(&at->address) ? AF_INET : AF_INET6, error;
	struct sock *sk;

	if (gale_fault(GALE_FAULT_SOCKET))
		return -ENOMEM;
	/* Not a kernel socket: closing one of those stops its timers, and can lose its tail. */
	error = __sock_create(gale_net, family, SOCK_STREAM, IPPROTO_TCP, socket, 0);
	if (error)
		return error;
	sk = (*socket)->sk;
	if (!smp_load_acquire(&plain.data_ready)) {
		plain.write_space = sk->sk_write_space;
		plain.state_change = sk->sk_state_change;
		plain.error_report = sk->sk_error_report;
		smp_store_release(&plain.data_ready, sk->sk_data_ready);
	}
	tcp_sock_set_nodelay(sk);
	if (family == AF_INET6)
		sk->sk_ipv6only = true;
	return 0;
}

int gale_socket_bind(struct socket *socket, const struct gale_endpoint *at)
{
	union socket_address address;
	int length = to_socket_address(&address, at);

	sock_set_reuseaddr(socket->sk);
	return kernel_bind(socket, &address.any, length);
}

int gale_socket_connect(struct socket *socket, const struct gale_endpoint *at)
{
	union socket_address address;
	int length = to_socket_address(&address, at);
	int error;

	if (gale_window() < GALE_LARGEST_WINDOW)
		gale_budget_narrow(socket->sk, GALE_SMALLEST_WINDOW);
	error = kernel_connect(socket, &address.any, length, O_NONBLOCK);
	return error == -EINPROGRESS ? 0 : error;
}

void gale_socket_ends(const struct socket *socket, struct gale_endpoint *local,
		      struct gale_endpoint *peer)
{
	const struct sock *sk = socket->sk;
	struct in6_addr here, there;

	ipv6_addr_set_v4mapped(sk->sk_rcv_saddr, &here);
	ipv6_addr_set_v4mapped(sk->sk_daddr, &there);
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6) {
		here = sk->sk_v6_rcv_saddr;
		there = sk->sk_v6_daddr;
	}
#endif
	memcpy(&local->address, &here, sizeof(here));
	memcpy(&peer->address, &there, sizeof(there));
	local->port = ntohs(inet_sk(sk)->inet_sport);
	peer->port = ntohs(sk->sk_dport);
}

void gale_socket_detach(struct socket *socket)
{
	struct sock *sk = socket->sk;

	lock_sock(sk);
	WRITE_ONCE(sk->sk_data_ready, plain.data_ready);
	WRITE_ONCE(sk->sk_write_space, plain.write_space);
	sk->sk_state_change = plain.state_change;
	sk->sk_error_report = plain.error_report;
	WRITE_ONCE(sk->sk_user_data, NULL);
	release_sock(sk);
}

/* Without memory for the FIN, TCP enters the next state all the same, and stays there for good. */
bool gale_sock_send_fin(struct sock *sk)
{
	u32 before = tcp_sk(sk)->write_seq;
	int state = sk->sk_state;

	sk->sk_prot->shutdown(sk, SEND_SHUTDOWN);
	if (unlikely(tcp_sk(sk)->write_seq == before) &&
	    (state == TCP_ESTABLISHED || state == TCP_CLOSE_WAIT)) {
		/* Only this way back keeps TCP's count of established connections right. */
		tcp_set_state(sk, TCP_ESTABLISHED);
		tcp_set_state(sk, state);
		return false;
	}
	WRITE_ONCE(sk->sk_shutdown, sk->sk_shutdown | SEND_SHUTDOWN);
	return true;
}

void gale_sock_seal(struct sock *sk, bool reset)
{
	bool unread = tcp_sk(sk)->rcv_nxt - tcp_sk(sk)->copied_seq > sock_flag(sk, SOCK_DONE);

	if (reset || unread || !gale_sock_send_fin(sk))
		sk->sk_prot->disconnect(sk, 0);
	else
		WRITE_ONCE(sk->sk_shutdown, SHUTDOWN_MASK);
}
