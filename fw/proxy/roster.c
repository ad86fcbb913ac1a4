// SPDX-License-Identifier: GPL-2.0
#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/proxy/exchange.h"
#include "fw/proxy/roster.h"

/* A victim is the largest stalled holder of a sample, so serving requests keeps no ranking. */
#define SAMPLE 16
#define VISITS_PER_RUN 1024
#define LARGE_HOLDING SZ_16K

/* How long a client may stall while memory is short. Progress earns it more, up to the last. */
#define PATIENCE_IF_LARGE 100U
#define PATIENCE 1000U
#define MOST_PATIENCE 5000U

struct roster {
	struct gale_task task;
	struct list_head clients; /* a walk moves each client that it visits to the end */
	u32 count;
	u32 to_tell;
	enum gale_service told;
};

enum gale_service gale_service_state __read_mostly;
static u64 service_since;
static DEFINE_PER_CPU(struct roster, rosters);

static struct roster *roster_of(const struct gale_client *client)
{
	return per_cpu_ptr(&rosters, gale_client_loop(client)->cpu);
}

void gale_roster_add(struct gale_client *client)
{
	struct roster *roster = roster_of(client);

	list_add_tail(&client->listed, &roster->clients);
	roster->count++;
}

void gale_roster_remove(struct gale_client *client)
{
	list_del(&client->listed);
	roster_of(client)->count--;
}

static struct gale_client *visit(struct roster *roster)
{
	list_rotate_left(&roster->clients);
	return list_last_entry(&roster->clients, struct gale_client, listed);
}

static size_t holding_of(const struct gale_client *client)
{
	size_t pages = gale_conn_pages(&client->conn);

	if (client->exchange)
		pages += client->exchange->request.pinned;
	return 1 + pages * PAGE_SIZE + client->conn.charged + gale_intake_size(&client->intake);
}

static bool has_stalled(const struct gale_client *client, u64 now)
{
	const struct gale_conn *conn = &client->conn;
	bool large = holding_of(client) >= LARGE_HOLDING;
	bool full = gale_pressure() == GALE_PRESSURE_FULL;
	u64 last = max3(client->began, client->since, conn->progress);
	u32 patience = PATIENCE;

	if (gale_conn_is_sending(conn)) {
		last = max(client->began, conn->progress);
		if (large && gale_conn_is_choked(conn))
			patience = PATIENCE_IF_LARGE;
	} else if (client->held_back_since || client->phase == GALE_CLIENT_WAITING ||
		   (client->phase == GALE_CLIENT_BODY && (client->tunnel || !client->since))) {
		/* It waits for Gale or for a server. */
		if (!full || !large)
			return false;
	} else if (client->phase != GALE_CLIENT_BODY) {
		last = max(client->began, conn->progress);
		if (large && client->intake.gather)
			patience = PATIENCE_IF_LARGE;
	}
	patience = min_t(u64, patience + (last - client->began), MOST_PATIENCE);
	return now >= last + (full ? patience / 4 : patience);
}

static bool shed_one(struct roster *roster, const struct gale_client *spared, u32 *visits)
{
	struct gale_loop *loop = roster->task.loop;
	struct gale_client *victim = NULL;
	u32 sampled;

	for (sampled = 0; *visits && roster->count && (!victim || sampled < SAMPLE); sampled++) {
		struct gale_client *client = visit(roster);

		--*visits;
		if (client != spared && has_stalled(client, loop->now) &&
		    (!victim || holding_of(client) > holding_of(victim)))
			victim = client;
	}
	loop->effort += sampled / 16;
	if (!victim)
		return false;
	if (victim->exchange || victim->intake.gather || gale_conn_is_sending(&victim->conn))
		gale_report(GALE_MEMORY_LIMIT, "client", &victim->peer);
	else
		gale_count(GALE_COUNT_IDLE_SHED);
	gale_client_drop(victim);
	gale_budget_publish(loop);
	return true;
}

static u32 visits_for(const struct roster *roster)
{
	return min_t(u32, roster->count, VISITS_PER_RUN);
}

bool gale_roster_displace(struct gale_client *newcomer)
{
	struct roster *roster = roster_of(newcomer);
	u32 visits = visits_for(roster) / 4 + SAMPLE;

	return shed_one(roster, newcomer, &visits);
}

static void relieve(struct roster *roster)
{
	struct gale_loop *loop = roster->task.loop;
	u32 visits = visits_for(roster);

	gale_store_empty(&loop->store);
	gale_budget_publish(loop);
	while (gale_pressure() && shed_one(roster, NULL, &visits))
		;
	if (gale_pressure())
		gale_task_run_by(&roster->task, loop->now + 1);
}

static void tell_clients(struct roster *roster)
{
	u32 visits = min(roster->to_tell, visits_for(roster));

	roster->to_tell = roster->count ? roster->to_tell - visits : 0;
	while (visits--)
		gale_task_schedule(&visit(roster)->conn.task);
	if (roster->to_tell)
		gale_task_schedule(&roster->task);
}

static void roster_run(struct gale_task *task)
{
	struct roster *roster = container_of(task, struct roster, task);
	enum gale_service state = gale_service();

	if (state != roster->told) {
		roster->told = state;
		roster->to_tell = roster->count;
	}
	if (roster->to_tell)
		tell_clients(roster);
	else if (gale_pressure())
		relieve(roster);
}

void gale_rosters_relieve(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		gale_task_wake(&per_cpu_ptr(&rosters, cpu)->task);
}

u64 gale_service_since(void)
{
	return READ_ONCE(service_since);
}

void gale_service_set(enum gale_service state)
{
	WRITE_ONCE(service_since, gale_now());
	smp_store_release(&gale_service_state, state);
	gale_rosters_relieve();
}

void gale_rosters_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct roster *roster = per_cpu_ptr(&rosters, cpu);

		INIT_LIST_HEAD(&roster->clients);
		gale_task_init(&roster->task, gale_loop_of(cpu), roster_run);
	}
}
