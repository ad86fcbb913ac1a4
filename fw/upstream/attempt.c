// SPDX-License-Identifier: GPL-2.0
#include "fw/upstream/link.h"
#include "fw/upstream/waiters.h"

static_assert(sizeof(struct gale_attempt) <= GALE_CELL_SIZE);

static void attempt_free(struct gale_loop *loop, struct gale_attempt *attempt)
{
	gale_chain_clear(&loop->store, &attempt->request);
	gale_cell_put(&loop->store, attempt);
	gale_count_add(GALE_COUNT_ATTEMPTS, -1);
}

struct gale_attempt *gale_attempt_new(struct gale_loop *loop, struct gale_consumer *consumer,
				      struct gale_group *group, const struct gale_chain *request,
				      bool ended)
{
	struct gale_attempt *attempt = gale_cell_get(&loop->store, GALE_FAULT_ATTEMPT);

	if (!attempt)
		return NULL;
	gale_count(GALE_COUNT_ATTEMPTS);
	attempt->request = (struct gale_chain){};
	if (!gale_chain_clone(&loop->store, &attempt->request, request)) {
		attempt_free(loop, attempt);
		return NULL;
	}
	attempt->home = loop;
	attempt->group = group;
	attempt->follows = NULL;
	attempt->consumer = consumer;
	attempt->placed = true;
	attempt->down.pending.events = attempt->up.pending.events = 0;
	attempt->ended = ended;
	attempt->cancelled = attempt->counted = false;
	attempt->outcome = 0;
	attempt->unreturned = 0;
	attempt->link = NULL;
	attempt->destination.port = 0;
	consumer->attempt = attempt;
	return attempt;
}

void gale_attempt_discard(struct gale_attempt *attempt)
{
	attempt->consumer->attempt = NULL;
	attempt_free(attempt->home, attempt);
}

static void arrive(struct gale_attempt *attempt, bool cancelled)
{
	struct gale_server *server = attempt->server;
	bool referenced = !attempt->follows;
	struct gale_link *link = NULL;

	if (!cancelled)
		link = attempt->follows ?
			       gale_link_inherit(attempt->follows) :
			       gale_pool_take(gale_pool_of(server, attempt->loop), attempt);
	if (link)
		gale_link_enqueue(link, attempt);
	else
		gale_attempt_fail(attempt, GALE_REQUEUED, GALE_OUTCOME_UNSENT);
	if (referenced)
		gale_server_put(server);
}

static void serve(struct gale_loop *loop, struct gale_attempt *attempt,
		  struct gale_message *message)
{
	if (attempt->link)
		gale_link_receive(attempt->link, attempt, message);
	gale_chain_clear(&loop->store, &message->data);
	if (message->events & GALE_EVENT_RELEASE)
		attempt_free(loop, attempt);
}

static void receive_down(struct gale_loop *loop, struct gale_port *port,
			 struct gale_message *message)
{
	struct gale_attempt *attempt = container_of(port, struct gale_attempt, down);

	if (message->events & GALE_EVENT_HEAD)
		arrive(attempt, message->events & GALE_EVENT_CANCEL);
	serve(loop, attempt, message);
}

static noinline void send_down(struct gale_attempt *attempt, struct gale_message *message)
{
	if (likely(attempt->loop == attempt->home)) {
		serve(attempt->home, attempt, message);
		return;
	}
	attempt->down.to = attempt->loop;
	attempt->down.receive = receive_down;
	gale_port_post(attempt->home, &attempt->down, message);
}

static void travel(struct gale_attempt *attempt, struct gale_loop *to)
{
	attempt->loop = to;
	send_down(attempt, &(struct gale_message){ .events = GALE_EVENT_HEAD });
}

static noinline void start_elsewhere(struct gale_attempt *attempt, struct gale_pool *here)
{
	struct gale_server *server = here->server;
	struct gale_pool *there = NULL;

	/* What another loop offers may be gone on arrival. That happens once to a request. */
	if (!(attempt->flags & GALE_ATTEMPT_AGAIN) && !gale_server_has_waiters(server))
		there = gale_server_find_room(server, attempt, attempt->home->now);
	if (!there || there == here) {
		attempt->placed = false;
		gale_waiters_join(attempt);
		return;
	}
	gale_server_get(server);
	travel(attempt, there->task.loop);
	gale_pool_attract(here);
}

void gale_attempt_start(struct gale_attempt *attempt, struct gale_server *server)
{
	struct gale_pool *pool = gale_pool_of(server, attempt->home);
	struct gale_link *link = gale_pool_take(pool, attempt);

	attempt->server = server;
	if (unlikely(!link)) {
		start_elsewhere(attempt, pool);
		return;
	}
	attempt->loop = attempt->home;
	gale_link_enqueue(link, attempt);
}

void gale_attempt_follow(struct gale_attempt *attempt, struct gale_attempt *kept)
{
	attempt->follows = kept;
	attempt->server = NULL;
	attempt->loop = kept->loop;
	if (attempt->loop == attempt->home)
		arrive(attempt, false);
	else
		travel(attempt, kept->loop);
}

/* Until a loop has taken the attempt, there is nobody to send a message to. */
static bool handle_if_waiting(struct gale_attempt *attempt, struct gale_message *message)
{
	struct gale_group *group = attempt->group;
	bool waits;

	if (likely(attempt->placed))
		return false;
	spin_lock(&group->lock);
	waits = attempt->waiters;
	if (waits && message->events & GALE_EVENT_CANCEL) {
		gale_waiters_leave(attempt);
	} else if (waits && message->events & GALE_EVENT_DATA) {
		gale_chain_move(&attempt->home->store, &attempt->request, &message->data);
		attempt->ended = message->events & GALE_EVENT_END;
	}
	spin_unlock(&group->lock);
	attempt->placed = !waits;
	return waits;
}

noinline bool gale_attempt_is_waiting(struct gale_attempt *attempt)
{
	return handle_if_waiting(attempt, &(struct gale_message){});
}

bool gale_attempt_destination(const struct gale_attempt *attempt, struct gale_endpoint *server)
{
	if (!smp_load_acquire(&attempt->destination.port))
		return false;
	*server = attempt->destination;
	return true;
}

void gale_attempt_send(struct gale_attempt *attempt, struct gale_message *message)
{
	if (!handle_if_waiting(attempt, message))
		send_down(attempt, message);
}

void gale_attempt_cancel(struct gale_attempt *attempt, enum gale_reason reason)
{
	struct gale_message message = { .events = GALE_EVENT_CANCEL, .reason = reason };

	attempt->consumer->attempt = NULL;
	attempt->consumer = NULL;
	if (handle_if_waiting(attempt, &message))
		attempt_free(attempt->home, attempt);
	else
		send_down(attempt, &message);
}

void gale_attempt_release(struct gale_attempt *attempt)
{
	if (likely(attempt->loop == attempt->home && !attempt->link))
		attempt_free(attempt->home, attempt);
	else
		send_down(attempt, &(struct gale_message){ .events = GALE_EVENT_RELEASE });
}

static __always_inline void consume(struct gale_attempt *attempt, struct gale_message *message)
{
	struct gale_consumer *consumer = attempt->consumer;
	struct gale_store *store = &attempt->home->store;

	attempt->placed = true;
	if (likely(consumer))
		consumer->receive(consumer, message);
	gale_chain_clear(store, &message->data);
	if (!(message->events & GALE_EVENT_DONE))
		return;
	if (unlikely(attempt->follows))
		gale_attempt_release(attempt->follows);
	consumer = attempt->consumer;
	if (likely(consumer))
		consumer->attempt = NULL;
	if (unlikely(attempt->outcome & GALE_OUTCOME_KEPT) && consumer)
		consumer->kept = attempt;
	else
		gale_attempt_release(attempt);
}

static void receive_up(struct gale_loop *loop, struct gale_port *port, struct gale_message *message)
{
	consume(container_of(port, struct gale_attempt, up), message);
}

void gale_attempt_reply(struct gale_attempt *attempt, struct gale_message *message)
{
	if (likely(attempt->loop == attempt->home)) {
		consume(attempt, message);
		return;
	}
	attempt->up.to = attempt->home;
	attempt->up.receive = receive_up;
	gale_port_post(attempt->loop, &attempt->up, message);
}

noinline void gale_attempt_fail(struct gale_attempt *attempt, enum gale_reason reason, u8 outcome)
{
	attempt->link = NULL;
	attempt->outcome = outcome;
	gale_attempt_reply(attempt,
			   &(struct gale_message){ .events = GALE_EVENT_DONE, .reason = reason });
}
