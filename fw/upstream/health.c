// SPDX-License-Identifier: GPL-2.0
#include <linux/ratelimit.h>

#include "fw/net/budget.h"
#include "fw/upstream/health.h"
#include "fw/upstream/waiters.h"

#define TIMEOUTS_IN_A_ROW 3
#define CROWD 128
#define TIMEOUT_SUSPENSION (10 * MSEC_PER_SEC)

static void log_change(const struct gale_server *server, const char *why)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 100);

	if (!__ratelimit(&limit))
		return;
	if (why)
		pr_warn("server %s/%s is down: %s\n", server->group->name, server->name, why);
	else
		pr_info("server %s/%s is up\n", server->group->name, server->name);
}

void gale_health_set(struct gale_server *server, enum gale_down cause, const char *why, u64 now)
{
	struct gale_group *group = server->group;
	u32 *up = &group->up[server->config.backup];
	bool was_down = server->down;

	lockdep_assert_held(&group->lock);
	WRITE_ONCE(server->down, why ? server->down | BIT(cause) : server->down & ~BIT(cause));
	if (was_down == !!server->down || !server->listed)
		return;
	log_change(server, why);
	WRITE_ONCE(*up, why ? *up - 1 : *up + 1);
	if (why && gale_group_is_up(group))
		server->refusing = GALE_REQUEUED;
	if (!why) {
		server->refusing = GALE_OK;
		WRITE_ONCE(server->returned_at, now);
		WRITE_ONCE(server->response_time, 0);
	}
	/* Which servers may take the group's waiters has changed. */
	gale_waiters_offer(group, now);
}

const char *gale_health_cause(const struct gale_server *server)
{
	static const char *const causes[] = {
		[GALE_DOWN_CONNECT] = "connects fail",
		[GALE_DOWN_CHECK] = "health checks fail",
		[GALE_DOWN_PASSIVE] = "requests fail",
	};

	return server->down ? causes[__ffs(server->down)] : NULL;
}

void gale_health_connected(struct gale_server *server, u64 now)
{
	/* A server that accepts and hangs up has to go on backing off. */
	if (server->down & BIT(GALE_DOWN_CONNECT) || server->dial_waits ||
	    now > server->dial_at + MSEC_PER_SEC) {
		server->setbacks = 0;
		server->dial_at = 0;
		server->dial_waits = false;
	}
	server->reached = true;
	server->silent_since = 0;
	if (server->refusing == GALE_NO_SERVER)
		server->refusing = GALE_OK;
	gale_health_set(server, GALE_DOWN_CONNECT, NULL, now);
}

static bool is_local(const struct gale_server *server, int error)
{
	/* Here no ports have run out: a name has an IPv6 address, and this host has none. */
	if (error == -EADDRNOTAVAIL && !server->reached &&
	    !gale_address_is_v4(&server->config.at.address))
		return false;
	return error == -EADDRNOTAVAIL || error == -EADDRINUSE || error == -EAGAIN ||
	       error == -ENOMEM || error == -ENOBUFS || error == -ENFILE || error == -EMFILE;
}

static bool is_last(const struct gale_server *server)
{
	const u32 *up = server->group->up;

	return up[GALE_TIER_PRIMARY] + up[GALE_TIER_BACKUP] == !server->down;
}

/* A full backlog drops handshakes while open connections work. So does a flood on this host. */
static bool may_be_busy(const struct gale_server *server)
{
	return server->counts[GALE_ROLE_POOLED] || server->counts[GALE_ROLE_DETACHED] ||
	       gale_pressure() || (is_last(server) && server->waiters.count >= CROWD);
}

/* Connects that overlap can all time out in one bad moment. That must not end a group's service. */
static bool has_used_up_its_timeouts(struct gale_server *server, u64 now)
{
	u64 patience =
		is_last(server) ? (TIMEOUTS_IN_A_ROW - 1ULL) * server->queue.connect_timeout : 0;

	server->silent_since = server->silent_since ?: now;
	return server->setbacks >= TIMEOUTS_IN_A_ROW && now >= server->silent_since + patience;
}

void gale_health_connect_failed(struct gale_server *server, int error, u64 now)
{
	bool busy = error == -ETIMEDOUT && may_be_busy(server);
	char why[48];

	snprintf(why, sizeof(why), "connect failed with %pe", ERR_PTR(error));
	gale_server_back_off(server, is_local(server, error) || busy, now);
	if (is_local(server, error)) {
		pr_warn_ratelimited("server %s/%s: %s on this host\n", server->group->name,
				    server->name, why);
		return;
	}
	if (busy && !has_used_up_its_timeouts(server, now))
		return;
	gale_health_set(server, GALE_DOWN_CONNECT, why, now);
	if (gale_group_is_up(server->group))
		server->refusing = GALE_REQUEUED;
	else if (!server->counts[GALE_ROLE_POOLED] || error != -ETIMEDOUT)
		server->refusing = GALE_NO_SERVER;
}

static void suspend(struct gale_server *server, const char *why, u32 time, u64 now)
{
	server->suspended_until = now + time;
	gale_health_set(server, GALE_DOWN_PASSIVE, why, now);
	gale_server_tend(server, now);
}

void gale_health_review(struct gale_server *server, u64 now)
{
	if (now >= server->suspended_until)
		gale_health_set(server, GALE_DOWN_PASSIVE, NULL, now);
}

static bool matches(const struct gale_failover_config *rule, u16 status)
{
	return status >= rule->codes.first && status <= rule->codes.last;
}

static void count_failure(struct gale_server *server, u32 index, u64 now)
{
	const struct gale_failover_config *rule = &server->queue.failovers[index];
	struct gale_failure_window *window = &server->failures[index];

	if (!window->count || now >= window->since + rule->time)
		*window = (struct gale_failure_window){ .since = now };
	if (++window->count < rule->count)
		return;
	window->count = 0;
	suspend(server, "server_failover_http was reached", rule->time, now);
}

void gale_health_note(struct gale_server *server, u16 status, bool timed_out, u64 now)
{
	const struct gale_queue_config *queue = &server->queue;
	bool counts = timed_out || READ_ONCE(server->timeouts);
	u32 index;

	for (index = 0; index < READ_ONCE(queue->failover_count); index++)
		counts |= matches(&queue->failovers[index], status);
	if (!counts)
		return;
	if (timed_out && server->is_timed)
		gale_server_note_time(server, (u64)queue->forward_timeout * USEC_PER_MSEC);
	spin_lock(&server->group->lock);
	WRITE_ONCE(server->timeouts, timed_out ? server->timeouts + 1 : 0);
	if (server->timeouts >= TIMEOUTS_IN_A_ROW)
		suspend(server, "requests timed out", TIMEOUT_SUSPENSION, now);
	for (index = 0; index < queue->failover_count; index++)
		if (matches(&queue->failovers[index], status))
			count_failure(server, index, now);
	spin_unlock(&server->group->lock);
}
