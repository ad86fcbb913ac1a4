// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "fw/net/budget.h"
#include "fw/upstream/health.h"
#include "fw/upstream/link.h"
#include "fw/upstream/waiters.h"

/* More handshakes at once would overflow a server's backlog, and then wait for a second. */
#define MOST_CONNECTING 128
#define FIRST_BACK_OFF 50U
#define LONGEST_BACK_OFF 2000U

static long pools_size(void)
{
	return sizeof(struct gale_pool) * num_possible_cpus();
}

static void on_timer(struct timer_list *timer)
{
	struct gale_server *server = container_of(timer, struct gale_server, timer);

	spin_lock(&server->group->lock);
	gale_health_review(server, gale_now());
	gale_server_tend(server, gale_now());
	spin_unlock(&server->group->lock);
}

static void dial_work(struct work_struct *work)
{
	struct gale_server *server = container_of(work, struct gale_server, dialer);
	u32 count;

	spin_lock_bh(&server->group->lock);
	count = server->to_dial;
	server->to_dial = 0;
	spin_unlock_bh(&server->group->lock);
	while (count--) {
		gale_link_dial(server);
		cond_resched();
	}
}

static void destroy(struct work_struct *work)
{
	struct gale_server *server = container_of(work, struct gale_server, undertaker);
	struct gale_group *group = server->group;

	timer_shutdown_sync(&server->timer);
	cancel_work_sync(&server->dialer);
	free_percpu(server->pools);
	gale_budget_charge(-pools_size());
	gale_free(server);
	gale_group_put(group);
}

void gale_server_set_line(struct gale_server *server, const struct gale_server_config *line)
{
	server->config = *line;
	server->config.dns_name = server->config.host = NULL;
	strscpy(server->dns_name, line->dns_name ?: "", sizeof(server->dns_name));
}

struct gale_server *gale_server_new(struct gale_group *group,
				    const struct gale_server_config *config)
{
	struct gale_server *server = gale_alloc(sizeof(*server));
	int cpu;

	if (!server)
		return NULL;
	server->pools = alloc_percpu(struct gale_pool);
	if (!server->pools) {
		gale_free(server);
		return NULL;
	}
	gale_budget_charge(pools_size());
	for_each_possible_cpu(cpu)
		gale_pool_init(per_cpu_ptr(server->pools, cpu), server, gale_loop_of(cpu));
	gale_group_get(group);
	server->group = group;
	gale_server_set_line(server, config);
	gale_endpoint_format(server->name, &config->at);
	server->id = gale_sched_key(server->name, strlen(server->name));
	refcount_set(&server->references, 1);
	gale_waiters_init(&server->waiters);
	INIT_LIST_HEAD(&server->links);
	timer_setup(&server->timer, on_timer, 0);
	INIT_WORK(&server->dialer, dial_work);
	INIT_WORK(&server->undertaker, destroy);
	return server;
}

void gale_server_put(struct gale_server *server)
{
	if (refcount_dec_and_test(&server->references))
		queue_work(gale_workers, &server->undertaker);
}

static u32 in_pool(const struct gale_server *server)
{
	return server->counts[GALE_ROLE_CONNECTING] + server->counts[GALE_ROLE_POOLED];
}

static int below_max_conns(const struct gale_server *server)
{
	return (int)server->config.max_conns - in_pool(server) - server->counts[GALE_ROLE_DETACHED];
}

static int below_conns_n(const struct gale_server *server)
{
	return (int)(server->config.conns_n ?: INT_MAX) - in_pool(server);
}

bool gale_server_can_grow(const struct gale_server *server)
{
	return below_max_conns(server) > 0 && below_conns_n(server) > 0;
}

bool gale_server_lacks_pooled(const struct gale_server *server)
{
	return below_conns_n(server) > 0;
}

/* The worker runs on this CPU, where a connection over loopback then lands too. */
void gale_server_dial(struct gale_server *server, u32 count)
{
	lockdep_assert_held(&server->group->lock);
	refcount_add(count, &server->references);
	server->counts[GALE_ROLE_CONNECTING] += count;
	server->to_dial += count;
	queue_work(gale_workers, &server->dialer);
}

void gale_server_back_off(struct gale_server *server, bool even_for_waiters, u64 now)
{
	u32 delay;

	/* Connects that were begun together fail together, and count once. */
	if (now >= server->dial_at) {
		delay = min(FIRST_BACK_OFF << min(server->setbacks++, 8U), LONGEST_BACK_OFF);
		server->dial_at = now + delay / 2 + get_random_u32() % delay;
	}
	server->dial_waits = even_for_waiters;
}

static void look_again_at(struct gale_server *server, u64 when, u64 now)
{
	timer_reduce(&server->timer, jiffies + msecs_to_jiffies(when - now) + 1);
}

/* How many connects should be under way, limits aside. */
static int connects_wanted(const struct gale_server *server, int for_waiters)
{
	bool unreachable = server->down & BIT(GALE_DOWN_CONNECT);

	if (server->retired)
		return unreachable ? !!for_waiters : for_waiters;
	if (unreachable)
		return 1;
	if (server->config.conns_n)
		return max_t(int, for_waiters,
			     server->config.conns_n - server->counts[GALE_ROLE_POOLED]);
	return for_waiters;
}

/* Returns whether it has dialed any. */
static bool dial_within_budget(struct gale_server *server, int wanted, u64 now)
{
	int count = gale_budget_allow_connects(wanted, server->counts[GALE_ROLE_CONNECTING]);

	if (count < wanted)
		look_again_at(server, now + GALE_WHEEL_TICK, now);
	if (count)
		gale_server_dial(server, count);
	return count;
}

/* Closing an idle connection helps at either limit, closing a stalled one only at max_conns. */
static void make_room(struct gale_server *server)
{
	struct gale_pool *pool;

	if (server->making_room)
		return;
	pool = gale_server_find_victim(server, gale_server_lacks_pooled(server));
	if (!pool)
		return;
	server->making_room = pool->make_room = true;
	gale_pool_kick(pool);
}

bool gale_server_tend(struct gale_server *server, u64 now)
{
	struct gale_attempt *first = gale_waiters_first(server);
	int connecting = server->counts[GALE_ROLE_CONNECTING], count;
	struct gale_pool *pool;

	lockdep_assert_held(&server->group->lock);
	if (server->down & BIT(GALE_DOWN_PASSIVE) && !server->retired)
		look_again_at(server, max(server->suspended_until, now), now);
	if (!first)
		server->refusing = GALE_OK;
	pool = first ? gale_server_find_room(server, first, now) : NULL;
	if (!pool && server->refusing)
		pool = gale_pool_of(server, first->home);
	if (pool)
		gale_pool_kick(pool);
	count = connects_wanted(server, first && !pool ? gale_waiters_need(server) : 0);
	count = min(count, MOST_CONNECTING) - connecting;
	if (count <= 0)
		return pool || connecting;
	if (now < server->dial_at && (server->dial_waits || !first || pool)) {
		look_again_at(server, server->dial_at, now);
		return pool;
	}
	count = min3(count, below_max_conns(server), below_conns_n(server));
	if (count > 0)
		return dial_within_budget(server, count, now) || pool;
	if (first && !pool)
		make_room(server);
	return pool;
}

void gale_server_wake_links(struct gale_server *server)
{
	struct gale_link *link;

	list_for_each_entry(link, &server->links, member)
		gale_task_wake(&link->conn.task);
}
