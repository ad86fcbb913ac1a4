// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/nsproxy.h>

#include "fw/cache/cache.h"
#include "fw/control/control.h"
#include "fw/control/names.h"
#include "fw/control/procfs.h"
#include "fw/control/sysctl.h"
#include "fw/guard/state.h"
#include "fw/http/hpack.h"
#include "fw/net/budget.h"
#include "fw/net/socket.h"
#include "fw/proxy/roster.h"
#include "fw/proxy/scrape.h"
#include "lib/fpu.h"
#include "lib/version.h"
#include "tls/channel.h"
#include "tls/room.h"

static char *config = "/etc/gale/gale.conf";
module_param(config, charp, 0444);
MODULE_PARM_DESC(config, "the configuration file");

static bool avx2 = true;
module_param(avx2, bool, 0444);
MODULE_PARM_DESC(avx2, "parse with AVX2 where the CPU has it");

static void release_loops(void)
{
	long references;

	gale_scrapes_exit();
	gale_budget_set(0, NULL);
	/* For the callbacks of ended generations, and for whoever still relieves pressure. */
	rcu_barrier();
	synchronize_net();
	gale_cache_exit();
	references = gale_loops_destroy();
	gale_tls_rooms_exit();
	WARN(references || gale_budget_used() || gale_counter_read(GALE_COUNT_EXCHANGES),
	     "gale: leaked %ld page references, %ld bytes and %ld exchanges\n", references,
	     gale_budget_used(), gale_counter_read(GALE_COUNT_EXCHANGES));
}

static void tear_down(void)
{
	gale_control_exit();
	gale_sysctl_exit();
	gale_procfs_exit();
	gale_names_exit();
	gale_guard_exit();
	release_loops();
	gale_clients_exit();
	put_net(gale_net);
}

static int __init gale_init(void)
{
	int error = gale_control_init(config) ?: gale_clients_init();

	if (error)
		return error;
	gale_fpu_init(avx2);
	gale_hpack_setup();
	error = gale_loops_create();
	if (error)
		goto clients;
	gale_rosters_init();
	gale_guard_init();
	gale_net = get_net(current->nsproxy->net_ns);
	error = gale_tls_rooms_init() ?: gale_scrapes_init() ?: gale_procfs_init();
	if (error)
		goto loops;
	error = gale_sysctl_init() ?: gale_start() ?: gale_channel_init();
	if (error)
		tear_down();
	return error;
loops:
	gale_guard_exit();
	put_net(gale_net);
	release_loops();
clients:
	gale_clients_exit();
	return error;
}

static void __exit gale_exit(void)
{
	gale_channel_exit();
	tear_down();
}

module_init(gale_init);
module_exit(gale_exit);
MODULE_DESCRIPTION("HTTP reverse proxy and load balancer");
MODULE_LICENSE("GPL");
MODULE_VERSION(GALE_VERSION);
