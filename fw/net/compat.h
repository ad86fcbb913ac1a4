/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernels. Kbuild probes the GALE_HAVE_ names. */
#ifndef GALE_NET_COMPAT_H
#define GALE_NET_COMPAT_H

#include <linux/netdevice.h>
#include <linux/sysctl.h>
#include <net/tcp.h>

#define GALE_SEND_FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)

static __always_inline int gale_tcp_send_vector(struct sock *sk, struct msghdr *message,
						struct bio_vec *slices, u32 count, u32 bytes,
						int flags)
{
	message->msg_flags = flags;
	iov_iter_bvec(&message->msg_iter, ITER_SOURCE, slices, count, bytes);
	return tcp_sendmsg_locked(sk, message, bytes);
}

/*
 * Queues pages by reference and pushes once. Returns the bytes taken, or an error.
 * message is room to work in, cleared before its first use.
 */
static __always_inline int gale_tcp_send_slices(struct sock *sk, struct msghdr *message,
						struct bio_vec *slices, u32 count, u32 bytes,
						int flags)
{
#ifdef GALE_HAVE_SPLICE_PAGES
	return gale_tcp_send_vector(sk, message, slices, count, bytes, flags | MSG_SPLICE_PAGES);
#else
	int total = 0;

	if (unlikely(!(sk->sk_route_caps & NETIF_F_SG)))
		return gale_tcp_send_vector(sk, message, slices, count, bytes, flags);
	tcp_rate_check_app_limited(sk);
	for (; count; count--, slices++) {
		int sent = do_tcp_sendpages(sk, slices->bv_page, slices->bv_offset, slices->bv_len,
					    flags | (count > 1 ? MSG_SENDPAGE_NOTLAST : 0));

		if (sent < 0)
			return total ?: sent;
		total += sent;
		if (sent < slices->bv_len)
			break;
	}
	return total;
#endif
}

/* Keeps a send in softirq from sleeping, and from the page of the task that it interrupted. */
static inline void gale_sock_set_atomic(struct sock *sk)
{
	sk->sk_allocation = GFP_ATOMIC | __GFP_NOWARN;
#ifdef GALE_HAVE_TASK_FRAG_FLAG
	sk->sk_use_task_frag = false;
#endif
}

static inline bool gale_skb_readable(const struct sk_buff *skb)
{
#ifdef GALE_HAVE_UNREADABLE_FRAGS
	return skb_frags_readable(skb);
#else
	return true;
#endif
}

static inline struct net_device *gale_dummy_device_alloc(void)
{
#ifdef GALE_HAVE_ALLOC_NETDEV_DUMMY
	return alloc_netdev_dummy(0);
#else
	struct net_device *device = kzalloc(sizeof(*device), GFP_KERNEL);

	if (device)
		init_dummy_netdev(device);
	return device;
#endif
}

static inline void gale_dummy_device_free(struct net_device *device)
{
#ifdef GALE_HAVE_ALLOC_NETDEV_DUMMY
	free_netdev(device);
#else
	kfree(device);
#endif
}

typedef unsigned long gale_shrink_fn(struct shrinker *shrinker, struct shrink_control *control);

/* Returns it registered, or NULL. */
static inline struct shrinker *gale_shrinker_new(const char *name, gale_shrink_fn *count,
						 gale_shrink_fn *scan)
{
#ifdef GALE_HAVE_SHRINKER_ALLOC
	struct shrinker *shrinker = shrinker_alloc(0, "%s", name);
#else
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);
#endif

	if (!shrinker)
		return NULL;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	shrinker->seeks = DEFAULT_SEEKS;
#ifdef GALE_HAVE_SHRINKER_ALLOC
	shrinker_register(shrinker);
#else
	if (register_shrinker(shrinker, "%s", name)) {
		kfree(shrinker);
		return NULL;
	}
#endif
	return shrinker;
}

static inline void gale_shrinker_free(struct shrinker *shrinker)
{
#ifdef GALE_HAVE_SHRINKER_ALLOC
	shrinker_free(shrinker);
#else
	unregister_shrinker(shrinker);
	kfree(shrinker);
#endif
}

#ifdef GALE_HAVE_CONST_SYSCTL
#define GALE_SYSCTL_CONST const
#else
#define GALE_SYSCTL_CONST
#endif

/* table has an empty entry behind its count. */
static inline struct ctl_table_header *gale_sysctl_register(struct net *net, const char *path,
							    struct ctl_table *table, size_t count)
{
#ifdef GALE_HAVE_SYSCTL_SIZE
	return register_net_sysctl_sz(net, path, table, count);
#else
	return register_net_sysctl(net, path, table);
#endif
}

#endif
