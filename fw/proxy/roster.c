// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>
#include <linux/random.h>

#include "fw/net/budget.h"
#include "fw/observe/log.h"
#include "fw/proxy/exchange.h"
#include "fw/proxy/forwarded.h"
#include "fw/proxy/http2.h"
#include "fw/proxy/roster.h"

/* A victim is the largest stalled holder of a sample, so serving requests keeps no ranking. */
#define SAMPLE 16
#define VISITS_PER_RUN 1024
#define LARGE_HOLDING SZ_16K
#define ADMISSIONS_PER_TICK 16

/* How long a client may stall while memory is short. In a flood its packets wait in queues too. */
#define PATIENCE (4 * MSEC_PER_SEC)
/* The same for one that holds much, and plainly does not read or does not finish its head. */
static const u16 patience_with_hoarders[] = {
	[GALE_PRESSURE_HIGH] = 1000,
	[GALE_PRESSURE_TIGHT] = 200,
	[GALE_PRESSURE_FULL] = 50,
	[GALE_PRESSURE_OVER] = 0,
};

/* What a client has taken earns it more. Time would not do: it may have been spent waiting. */
#define BYTES_PER_EARNED_MS SZ_4K
#define MOST_EARNED 5000

/* A flood is slow to prove itself one connection at a time, so its address is remembered. */
#define SUSPECTS 256
#define SUSPICION (2 * MSEC_PER_SEC)
#define LONGEST_SUSPECT_WAIT MSEC_PER_SEC

struct suspect {
	u32 hash; /* of its address, so that no other in the same slot pays for it */
	u32 since; /* milliseconds, which may wrap */
};

struct roster {
	struct gale_task task;
	struct list_head clients; /* a walk moves each client that it visits to the end */
	struct list_head held; /* those that wait for admission, in turn */
	struct gale_client *walk_next, *walk_last; /* both NULL while nobody walks */
	u32 count;
	u32 to_tell;
	enum gale_service told;
	u64 hoarder_seen_at, any_suspect_until;
	u32 seed;
	struct suspect suspects[SUSPECTS]; /* by the hash */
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
	INIT_LIST_HEAD(&client->held);
	roster->count++;
}

/* Visits only turn the list like a ring, so a stretch of that ring stays what it is. */
void gale_roster_begin_walk(struct gale_loop *loop)
{
	struct roster *roster = per_cpu_ptr(&rosters, loop->cpu);

	roster->walk_next = list_first_entry_or_null(&roster->clients, struct gale_client, listed);
	roster->walk_last = roster->count ?
				    list_last_entry(&roster->clients, struct gale_client, listed) :
				    NULL;
}

static void leave_walk(struct roster *roster, struct gale_client *client)
{
	if (client == roster->walk_next && client == roster->walk_last)
		roster->walk_next = roster->walk_last = NULL;
	else if (client == roster->walk_next)
		roster->walk_next = list_next_entry_circular(client, &roster->clients, listed);
	else if (client == roster->walk_last)
		roster->walk_last = list_prev_entry_circular(client, &roster->clients, listed);
}

struct gale_client *gale_roster_walk(struct gale_loop *loop)
{
	struct roster *roster = per_cpu_ptr(&rosters, loop->cpu);
	struct gale_client *client = roster->walk_next;

	if (client)
		leave_walk(roster, client);
	return client;
}

void gale_roster_remove(struct gale_client *client)
{
	if (unlikely(roster_of(client)->walk_next))
		leave_walk(roster_of(client), client);
	list_del(&client->listed);
	list_del(&client->held);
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
	else if (client->session)
		pages += gale_http2_holding(client) / PAGE_SIZE;
	return 1 + pages * PAGE_SIZE + client->conn.charged + gale_intake_size(&client->intake);
}

static bool waits_for_server(const struct gale_client *client)
{
	return client->phase == GALE_CLIENT_WAITING ||
	       (client->phase == GALE_CLIENT_BODY && (client->tunnel || !client->since));
}

static u32 hash_of(const struct roster *roster, const struct gale_client *client)
{
	return jhash(&client->peer.address, sizeof(client->peer.address), roster->seed);
}

static bool has_suspect_address(const struct roster *roster, const struct gale_client *client)
{
	u32 hash = hash_of(roster, client);
	const struct suspect *suspect = &roster->suspects[hash % SUSPECTS];

	return suspect->hash == hash && (u32)roster->task.loop->now - suspect->since < SUSPICION;
}

/* A trusted proxy's address stands for all of its clients. */
static void suspect(struct roster *roster, const struct gale_client *client)
{
	u32 hash = hash_of(roster, client);

	if (gale_is_trusted(gale_generation_now()->config, &client->peer.address))
		return;
	roster->any_suspect_until = roster->task.loop->now + SUSPICION;
	roster->suspects[hash % SUSPECTS] = (struct suspect){ hash, roster->task.loop->now };
}

void gale_roster_suspect(const struct gale_client *client)
{
	suspect(roster_of(client), client);
	gale_task_schedule(&roster_of(client)->task);
}

static bool hoards(const struct gale_client *client)
{
	bool in_head = !client->exchange && client->intake.gather && !client->held_back_since;

	return holding_of(client) >= LARGE_HOLDING &&
	       (in_head || gale_conn_is_choked(&client->conn));
}

/* It has not got as far as a server, and comes from where others have hoarded. */
static bool is_suspect(struct roster *roster, const struct gale_client *client, u64 now)
{
	const struct gale_exchange *exchange = client->exchange;

	if (client->conn.written || !has_suspect_address(roster, client) ||
	    (now < client->began + LONGEST_SUSPECT_WAIT && !hoards(client)))
		return false;
	return !exchange ||
	       (exchange->consumer.attempt && gale_attempt_is_waiting(exchange->consumer.attempt));
}

static bool has_stalled(struct gale_client *client, enum gale_pressure level, u64 now)
{
	struct gale_conn *conn = &client->conn;
	u64 last = max(client->began, conn->progress), earned;

	/* What has woken it may be progress. */
	if (level < GALE_PRESSURE_FULL && (conn->task.scheduled || READ_ONCE(conn->task.woken)))
		return false;
	if (gale_conn_has_advanced(conn)) {
		gale_task_schedule(&conn->task);
		return false;
	}
	if (!conn->unacked && !conn->blocked) {
		if (gale_conn_has_output(conn))
			return false;
		/* A wait that is not its fault costs it its place only if that frees much. */
		if ((client->held_back_since || waits_for_server(client)) &&
		    (level < GALE_PRESSURE_FULL || holding_of(client) < LARGE_HOLDING))
			return false;
		if (client->exchange)
			last = max(last, client->since);
	}
	earned = (conn->written + conn->shut - conn->unacked) / BYTES_PER_EARNED_MS;
	if (level < GALE_PRESSURE_OVER)
		last += min_t(u64, earned, MOST_EARNED);
	return now >= last + (hoards(client) ? patience_with_hoarders[level] : PATIENCE);
}

static void shed(struct gale_client *client)
{
	gale_client_loop(client)->effort++;
	if (client->phase == GALE_CLIENT_WAITING || client->exchange || client->intake.gather ||
	    client->conn.unread || gale_conn_is_sending(&client->conn))
		gale_client_blame(client, GALE_MEMORY_LIMIT);
	else
		gale_count(GALE_COUNT_IDLE_SHED);
	gale_client_drop(client);
}

static struct gale_client *find_victim(struct roster *roster, enum gale_pressure level, u32 *visits)
{
	u64 now = roster->task.loop->now;
	struct gale_client *victim = NULL;
	u32 sampled;

	for (sampled = 0; *visits && roster->count && (!victim || sampled < SAMPLE); sampled++) {
		struct gale_client *client = visit(roster);

		--*visits;
		if (client == victim)
			break;
		if (hoards(client))
			roster->hoarder_seen_at = now;
		if (client->session && has_suspect_address(roster, client))
			gale_http2_shed_waiting(client, LONGEST_SUSPECT_WAIT);
		if (is_suspect(roster, client, now)) {
			client->cut = true;
			shed(client);
		} else if (level && has_stalled(client, level, now) &&
			   (!victim || holding_of(client) > holding_of(victim))) {
			victim = client;
		}
	}
	roster->task.loop->effort += sampled / 16;
	return victim;
}

static bool shed_one(struct roster *roster, u32 *visits)
{
	enum gale_pressure level = gale_pressure();
	struct gale_loop *loop = roster->task.loop;
	struct gale_client *victim = find_victim(roster, level, visits);

	if (!victim)
		return false;
	if (holding_of(victim) >= LARGE_HOLDING)
		suspect(roster, victim);
	else if (level == GALE_PRESSURE_HIGH && loop->now < roster->hoarder_seen_at + SUSPICION)
		return false; /* Its place would only go to the hoarders, whose turn is coming. */
	shed(victim);
	gale_budget_publish(loop);
	return true;
}

static u32 visits_for(const struct roster *roster)
{
	return min_t(u32, roster->count, VISITS_PER_RUN);
}

bool gale_roster_hold_back(struct gale_client *client)
{
	struct roster *roster = roster_of(client);

	/* In a burst, sockets fill faster than a walk could find them. */
	if (gale_pressure() >= GALE_PRESSURE_FULL && client->conn.charged >= LARGE_HOLDING / 2 &&
	    (client->is_new || gale_pressure() == GALE_PRESSURE_OVER)) {
		suspect(roster, client);
		shed(client);
		return false;
	}
	if (list_empty(&client->held))
		list_add_tail(&client->held, client->is_new ? &roster->held : roster->held.next);
	gale_task_run_soon(&roster->task);
	return true;
}

static void admit(struct roster *roster, u32 count)
{
	while (count-- && !list_empty(&roster->held)) {
		struct gale_client *client =
			list_first_entry(&roster->held, struct gale_client, held);

		list_del_init(&client->held);
		client->admitted = true;
		gale_task_schedule(&client->conn.task);
	}
}

/* Those that wait may be what fills the budget, so they trickle in while any room is left. */
static u32 admissions(u32 gone)
{
	switch (gale_pressure()) {
	case GALE_PRESSURE_OVER:
	case GALE_PRESSURE_FULL:
		return gone;
	case GALE_PRESSURE_TIGHT:
		return gone + ADMISSIONS_PER_TICK;
	default:
		return VISITS_PER_RUN;
	}
}

/* Suspects are shed after the pressure has gone too, or they would only bring it back. */
static bool has_duties(const struct roster *roster)
{
	return gale_pressure() || !list_empty(&roster->held) ||
	       roster->task.loop->now < roster->any_suspect_until;
}

static void relieve(struct roster *roster)
{
	struct gale_loop *loop = roster->task.loop;
	u32 visits = visits_for(roster), gone = 0;

	gale_store_empty(&loop->store);
	gale_budget_publish(loop);
	while (!gale_budget_awaits_relief() && shed_one(roster, &visits))
		gone++;
	admit(roster, admissions(gone));
	if (gone && gale_pressure() >= GALE_PRESSURE_FULL)
		gale_task_schedule(&roster->task);
	else if (has_duties(roster))
		gale_task_run_soon(&roster->task);
}

static void tell_clients(struct roster *roster)
{
	u32 visits = min(roster->to_tell, visits_for(roster));

	roster->to_tell = roster->count ? roster->to_tell - visits : 0;
	while (visits--)
		gale_task_schedule(&visit(roster)->conn.task);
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
	else if (has_duties(roster))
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
		INIT_LIST_HEAD(&roster->held);
		roster->seed = get_random_u32();
		gale_task_init(&roster->task, gale_loop_of(cpu), roster_run);
	}
}
