// SPDX-License-Identifier: GPL-2.0
#include <linux/inetdevice.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "fw/guard/filter.h"
#include "fw/guard/state.h"
#include "fw/net/socket.h"
#include "fw/observe/counters.h"
#include "lib/fault.h"

static const struct gale_config __rcu *in_force;
static bool attached;

void gale_filter_configure(const struct gale_config *config)
{
	rcu_assign_pointer(in_force, config);
}

bool gale_filter_trusts(const struct gale_address *address)
{
	const struct gale_config *config;
	bool trusts;

	rcu_read_lock();
	config = rcu_dereference(in_force);
	trusts = config && gale_is_trusted(config, address);
	rcu_read_unlock();
	return trusts;
}

/* A packet that the host only forwards is not for Gale, whatever its port. */
static bool is_local(const struct in6_addr *address)
{
	if (ipv6_addr_v4mapped(address))
		return __ip_dev_find(gale_net, address->s6_addr32[3], false);
	return nf_ipv6_chk_addr(gale_net, address, NULL, false);
}

/* offset is that of the TCP header. */
static unsigned int judge(const struct sk_buff *skb, int offset, const struct in6_addr *from,
			  const struct in6_addr *to)
{
	const struct gale_config *config = rcu_dereference(in_force);
	const struct gale_address *source = (const struct gale_address *)from;
	struct gale_endpoint local;
	const __be16 *port;
	__be16 copy;

	port = skb_header_pointer(skb, offset + offsetof(struct tcphdr, dest), sizeof(copy), &copy);
	if (!config || !port || !gale_blocks_have(source))
		return NF_ACCEPT;
	memcpy(&local.address, to, sizeof(*to));
	local.port = ntohs(*port);
	if (!gale_config_listener(config, &local) || gale_is_trusted(config, source) ||
	    gale_is_whitelisted(&config->protection, skb->mark) || !is_local(to))
		return NF_ACCEPT;
	gale_count(GALE_COUNT_PACKETS_DROPPED);
	return NF_DROP;
}

/* Fragments are not joined yet. Without the first, they never are. */
static unsigned int on_ipv4(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct iphdr *header = ip_hdr(skb);
	struct in6_addr from, to;

	if (header->protocol != IPPROTO_TCP || header->frag_off & htons(IP_OFFSET))
		return NF_ACCEPT;
	ipv6_addr_set_v4mapped(header->saddr, &from);
	ipv6_addr_set_v4mapped(header->daddr, &to);
	return judge(skb, skb_network_offset(skb) + ip_hdrlen(skb), &from, &to);
}

static unsigned int on_ipv6(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct ipv6hdr *header = ipv6_hdr(skb);
	u8 protocol = header->nexthdr;
	__be16 fragment;
	int offset = ipv6_skip_exthdr(skb, skb_network_offset(skb) + sizeof(*header), &protocol,
				      &fragment);

	if (offset < 0 || protocol != IPPROTO_TCP || fragment & htons(IP6_OFFSET))
		return NF_ACCEPT;
	return judge(skb, offset, &header->saddr, &header->daddr);
}

/* Behind marking and the translation of ports, but before the route's look-up, which is costly. */
static const struct nf_hook_ops hooks[] = {
	{ .hook = on_ipv4,
	  .pf = NFPROTO_IPV4,
	  .hooknum = NF_INET_PRE_ROUTING,
	  .priority = NF_IP_PRI_SECURITY },
	{ .hook = on_ipv6,
	  .pf = NFPROTO_IPV6,
	  .hooknum = NF_INET_PRE_ROUTING,
	  .priority = NF_IP6_PRI_SECURITY },
};

bool gale_filter_attach(void)
{
	if (attached)
		return true;
	attached = !gale_fault(GALE_FAULT_CONTROL) &&
		   !nf_register_net_hooks(gale_net, hooks, ARRAY_SIZE(hooks));
	gale_count_add(GALE_COUNT_FILTER, attached);
	return attached;
}

void gale_filter_detach(void)
{
	if (!attached)
		return;
	nf_unregister_net_hooks(gale_net, hooks, ARRAY_SIZE(hooks));
	attached = false;
	gale_count_add(GALE_COUNT_FILTER, -1);
}
