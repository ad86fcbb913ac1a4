// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>

#include "fw/net/budget.h"
#include "fw/upstream/health.h"
#include "fw/upstream/preamble.h"
#include "fw/upstream/probe.h"

#define STATUS_CODES 1000
#define REQUEST "GET %s HTTP/1.1\r\nHost: %s%s\r\nUser-Agent: gale-health\r\n\r\n"

/* It copies what it needs of the configuration, and so pins none. */
struct gale_probe {
	struct gale_task task;
	struct gale_consumer consumer;
	struct gale_server *server;
	u32 interval, timeout, rise, fall;
	u8 proxy_protocol;
	DECLARE_BITMAP(accepted, STATUS_CODES);

	u64 next_at, deadline;
	bool checking; /* and without a verdict */
	bool repeated;
	u16 status;
	u8 failure;
	u32 owed;
	char request[];
};

static void receive(struct gale_consumer *consumer, struct gale_message *message)
{
	struct gale_probe *probe = container_of(consumer, struct gale_probe, consumer);
	const struct gale_parcel *parcel;

	for (parcel = message->heads; parcel; parcel = parcel->next) {
		probe->owed += parcel->head->length;
		if (parcel->head->status >= 200)
			probe->status = parcel->head->status;
	}
	probe->owed += message->data.bytes;
	if (message->events & GALE_EVENT_DONE)
		probe->failure = message->reason;
	gale_task_schedule(&probe->task);
}

static void send_request(struct gale_probe *probe)
{
	struct gale_loop *loop = probe->task.loop;
	struct gale_attempt *attempt = NULL;
	struct gale_chain request = {};
	struct gale_pen pen;

	probe->status = probe->failure = probe->owed = 0;
	gale_pen_open(&pen, &loop->store);
	gale_pen_write(&pen, probe->request, strlen(probe->request));
	if (gale_pen_close(&pen, &request))
		attempt = gale_attempt_new(loop, &probe->consumer, probe->server->group, &request,
					   true);
	gale_chain_clear(&loop->store, &request);
	probe->checking = attempt;
	if (!attempt)
		return;
	attempt->flags = GALE_ATTEMPT_PROBE | GALE_ATTEMPT_ALONE | GALE_ATTEMPT_AGAIN;
	attempt->limits = (struct gale_head_limits){ .length = SZ_64K, .fields = 256 };
	attempt->send_timeout = attempt->read_timeout = probe->timeout;
	if (probe->proxy_protocol &&
	    !gale_attempt_introduce(attempt, probe->proxy_protocol, NULL, NULL))
		probe->checking = false;
	else
		gale_attempt_start(attempt, probe->server);
}

static void conclude(struct gale_probe *probe, const char *why)
{
	struct gale_server *server = probe->server;
	u64 now = probe->task.loop->now;

	probe->checking = false;
	spin_lock(&server->group->lock);
	if (server->probe == probe) {
		server->passes = why ? 0 : server->passes + 1;
		server->misses = why ? server->misses + 1 : 0;
		if (server->passes >= probe->rise || server->misses >= probe->fall)
			gale_health_set(server, GALE_DOWN_CHECK, why, now);
		gale_server_tend(server, now);
	}
	spin_unlock(&server->group->lock);
}

/* Neither a pool that is busy with clients nor Gale's own lack of memory is the server's fault. */
static void judge(struct gale_probe *probe, bool late)
{
	struct gale_attempt *attempt = probe->consumer.attempt;
	enum gale_reason failure = probe->failure;
	char why[48];

	if (probe->status) {
		snprintf(why, sizeof(why), "its health check got status %u", probe->status);
		conclude(probe, test_bit(probe->status, probe->accepted) ? NULL : why);
	} else if (attempt) {
		if (late && gale_attempt_is_waiting(attempt) &&
		    READ_ONCE(probe->server->counts[GALE_ROLE_POOLED]))
			probe->checking = false;
		else if (late)
			conclude(probe, "its health check timed out");
	} else if (failure == GALE_NO_MEMORY) {
		probe->checking = false;
	} else if (!probe->repeated &&
		   (failure == GALE_SERVER_CLOSED || failure == GALE_REQUEUED)) {
		probe->repeated = true;
		send_request(probe);
	} else {
		conclude(probe, "its health check got no response");
	}
}

static void destroy(struct gale_task *task)
{
	gale_probe_free(container_of(task, struct gale_probe, task));
}

static bool is_replaced(struct gale_probe *probe)
{
	struct gale_server *server = probe->server;
	bool replaced;

	/* Whoever replaced it wakes it under this lock. */
	spin_lock(&server->group->lock);
	replaced = server->probe != probe;
	spin_unlock(&server->group->lock);
	return replaced;
}

static void probe_run(struct gale_task *task)
{
	struct gale_probe *probe = container_of(task, struct gale_probe, task);
	struct gale_consumer *consumer = &probe->consumer;
	bool replaced = is_replaced(probe);
	u64 now = task->loop->now;

	if (consumer->kept)
		gale_attempt_release(consumer->kept);
	consumer->kept = NULL;
	if (probe->checking && !replaced)
		judge(probe, now >= probe->deadline);
	if (consumer->attempt && (replaced || now >= probe->deadline))
		gale_attempt_cancel(consumer->attempt, GALE_OK);
	if (replaced) {
		gale_task_retire(task, destroy);
		return;
	}
	if (consumer->attempt && probe->owed) {
		struct gale_message credit = { .events = GALE_EVENT_CREDIT, .credit = probe->owed };

		probe->owed = 0;
		gale_attempt_send(consumer->attempt, &credit);
	}
	if (!consumer->attempt && !probe->checking && now >= probe->next_at) {
		probe->next_at = now + probe->interval;
		probe->deadline = now + probe->timeout;
		probe->repeated = false;
		send_request(probe);
	}
	gale_task_run_by(task,
			 consumer->attempt || probe->checking ? probe->deadline : probe->next_at);
}

struct gale_probe *gale_probe_new(struct gale_server *server,
				  const struct gale_group_config *config, const char *name)
{
	static unsigned int turn;
	const struct gale_health_config *health = config->health;
	const char *host = health->host ?: name ?: server->name;
	const char *port = name && !health->host ? strrchr(server->name, ':') : "";
	size_t size = snprintf(NULL, 0, REQUEST, health->request_url, host, port) + 1;
	struct gale_probe *probe = gale_alloc(sizeof(*probe) + size);
	const struct gale_status_range *range;

	if (!probe)
		return NULL;
	snprintf(probe->request, size, REQUEST, health->request_url, host, port);
	for (range = health->codes; range < health->codes + health->code_count; range++)
		bitmap_set(probe->accepted, range->first, range->last - range->first + 1);
	probe->interval = health->interval;
	probe->timeout = health->timeout;
	probe->rise = health->rise;
	probe->fall = health->fall;
	probe->proxy_protocol = config->queue.proxy_protocol;
	probe->consumer.receive = receive;
	probe->server = server;
	gale_server_get(server);
	gale_task_init(&probe->task, gale_loop_of(cpumask_local_spread(turn++, NUMA_NO_NODE)),
		       probe_run);
	return probe;
}

void gale_probe_free(struct gale_probe *probe)
{
	struct gale_server *server = probe->server;

	gale_free(probe);
	gale_server_put(server);
}

void gale_probe_replace(struct gale_server *server, struct gale_probe *probe)
{
	if (server->probe)
		gale_task_wake(&server->probe->task);
	server->probe = probe;
	if (probe)
		gale_task_wake(&probe->task);
	else if (!server->retired)
		WRITE_ONCE(server->down, server->down & ~BIT(GALE_DOWN_CHECK));
}
