// SPDX-License-Identifier: GPL-2.0
#include "fw/cache/cache.h"
#include "fw/cache/memory.h"
#include "fw/net/budget.h"
#include "fw/observe/counters.h"
#include "fw/proxy/cache_filler.h"
#include "fw/proxy/cache_send.h"
#include "fw/proxy/sticky.h"

/* For so long, requests for a URL whose response could not be stored do not wait for each other. */
#define NOTE_SECONDS 600
#define LONGEST_STARVATION (5 * MSEC_PER_SEC)

static struct gale_store *store_of(struct gale_fill *fill)
{
	return &gale_fill_task(fill)->loop->store;
}

void gale_fill_put(struct gale_fill *fill)
{
	if (!refcount_dec_and_test(&fill->users))
		return;
	gale_object_put(fill->own.object);
	gale_cache_free(fill, sizeof(*fill));
}

/* Closes the claim, and in the same step stores an object unless a purge has come between. */
static void close_claim(struct gale_fill *fill, struct gale_object *object)
{
	struct gale_cache_claim *claim = &fill->claim;

	if (fill->reserved)
		gale_shelf_release(claim->shelf, fill->reserved);
	fill->reserved = 0;
	spin_lock(gale_claims_lock(&claim->key));
	claim->open = false;
	if (object && !claim->voided &&
	    gale_shelf_add(claim->shelf, object, fill->fetch.request->head) && object->status)
		gale_count(GALE_COUNT_CACHE_STORES);
	spin_unlock(gale_claims_lock(&claim->key));
}

/* What one client's credentials brought says nothing about the others' responses. */
static void give_up_storing(struct gale_fill *fill)
{
	struct gale_object_parts parts = {
		.key = &fill->claim.key, .terms = { gale_fill_task(fill)->loop->now, NOTE_SECONDS }
	};
	bool is_personal = fill->fetch.wishes.flags & GALE_WISH_AUTHORIZED;
	struct gale_object *note = fill->is_noted || is_personal ? NULL : gale_object_new(&parts);

	if (fill->fetch.stale && fill->own.status < 500 && !is_personal)
		gale_shelf_remove(fill->claim.shelf, fill->fetch.stale);
	close_claim(fill, note);
	gale_object_put(note);
}

static void renew(struct gale_fill *fill, const struct gale_head *head)
{
	struct gale_news *own = &fill->own;
	bool is_storable;

	gale_count(GALE_COUNT_CACHE_REVALIDATIONS);
	own->object = gale_fetch_renew(&fill->fetch, head, &is_storable);
	own->length = fill->fetch.stale->length;
	own->is_private = !is_storable;
	if (is_storable)
		close_claim(fill, own->object);
	else
		give_up_storing(fill);
}

/* The leader takes the attempt over, as if it had been forwarded by itself. */
static void hand_over(struct gale_fill *fill, struct gale_message *message)
{
	struct gale_exchange *leader = fill->leader;

	leader->cache.state = GALE_CACHE_UNUSED;
	leader->polls = false;
	gale_ticket_free(leader);
	gale_forward_adopt(leader, fill->fetch.exchange);
	gale_cache_label(leader, GALE_VERDICT_MISS, -1);
	gale_task_schedule(gale_fill_task(fill));
	leader->consumer.receive(&leader->consumer, message);
}

/* Returns whether the response is of no use but to the leader. */
static bool take_head(struct gale_fill *fill, const struct gale_head *head)
{
	struct gale_fetch *fetch = &fill->fetch;
	struct gale_news *own = &fill->own;

	own->status = head->status;
	own->answered_at = gale_fill_task(fill)->loop->now;
	own->is_over = true;
	if (head->status == 304 && fetch->stale) {
		renew(fill, head);
		return false;
	}
	if (gale_stale_covers(fetch->exchange, fetch->stale, &fetch->wishes, head->status, GALE_OK))
		return false;
	own->object = gale_fetch_admit(fetch, head, fill->longest);
	own->is_over = !own->object;
	if (!own->object)
		give_up_storing(fill);
	return !own->object;
}

static void receive(struct gale_consumer *consumer, struct gale_message *message)
{
	struct gale_exchange *exchange = container_of(consumer, struct gale_exchange, consumer);
	struct gale_fill *fill = container_of(exchange->front, struct gale_fill, front);
	const struct gale_head *head = gale_message_final_head(message);
	bool has_leader = fill->leader && !fill->leader->done;

	if (has_leader)
		gale_story_note_attempt(&fill->leader->story, exchange, message);
	if (head && has_leader)
		gale_sticky_pass_on(fill->leader, exchange);
	/* The cookie is the leader's to set. */
	if (head)
		exchange->watch = 0;
	if (head && take_head(fill, head) && has_leader) {
		hand_over(fill, message);
		return;
	}
	/* Interim responses are hints, which the leader can do without. */
	if (!head && message->heads && has_leader)
		gale_exchange_respond(fill->leader,
				      &(struct gale_message){ .events = GALE_EVENT_HEAD,
							      .heads = message->heads });
	gale_forward_receive(consumer, message);
}

static bool keep_short_body(struct gale_front *front, const struct gale_parcel *parcel)
{
	struct gale_fill *fill = container_of(front, struct gale_fill, front);
	struct gale_pen pen;

	gale_pen_open(&pen, store_of(fill));
	if (parcel->body_length)
		gale_pen_write(&pen, parcel->head->data + parcel->head->length,
			       parcel->body_length);
	return gale_pen_close(&pen, &fill->pending);
}

static bool keep_data(struct gale_front *front, struct gale_message *message)
{
	struct gale_fill *fill = container_of(front, struct gale_fill, front);

	gale_chain_move(store_of(fill), &fill->pending, &message->data);
	return true;
}

static void wake(struct gale_front *front)
{
	gale_task_schedule(gale_fill_task(container_of(front, struct gale_fill, front)));
}

static void begin_relaying(struct gale_fill *fill)
{
	if (fill->is_relaying)
		return;
	give_up_storing(fill);
	spin_lock(&fill->lock);
	fill->is_relaying = true;
	spin_unlock(&fill->lock);
	gale_task_schedule(gale_fill_task(fill));
}

/* U64_MAX if there is no follower. */
static u64 slowest_position(struct gale_fill *fill)
{
	struct gale_follower *follower;
	u64 position = U64_MAX;

	spin_lock(&fill->lock);
	list_for_each_entry(follower, &fill->followers, link)
		position = min(position, follower->position);
	spin_unlock(&fill->lock);
	return position;
}

static bool reserve_page(struct gale_fill *fill)
{
	if (gale_pressure() || !gale_shelf_reserve(fill->claim.shelf, GALE_BODY_PAGE_COST))
		return false;
	fill->reserved += GALE_BODY_PAGE_COST;
	return true;
}

static void starve(struct gale_fill *fill)
{
	u64 now = gale_fill_task(fill)->loop->now;

	begin_relaying(fill);
	fill->starved_since = fill->starved_since ?: now;
	if (now < fill->starved_since + LONGEST_STARVATION) {
		gale_task_run_by(gale_fill_task(fill), now + GALE_WHEEL_TICK);
		return;
	}
	gale_count_failure(GALE_NO_MEMORY);
	fill->own.failure = GALE_NO_MEMORY;
}

/* The server is never more than a window ahead, which bounds this. */
static void absorb(struct gale_fill *fill, struct gale_body *body, u64 until)
{
	while (fill->pending.bytes && body->length < until) {
		if (!fill->is_relaying && (body->length + fill->pending.bytes > fill->longest ||
					   (gale_body_is_full(body) && !reserve_page(fill)))) {
			begin_relaying(fill);
			return;
		}
		if (!gale_body_append(body, store_of(fill), &fill->pending)) {
			starve(fill);
			return;
		}
		fill->starved_since = 0;
		gale_fill_task(fill)->loop->effort++;
	}
}

static void store(struct gale_fill *fill)
{
	struct gale_object_parts parts = gale_object_parts_of(fill->own.object, &fill->claim.key);
	struct gale_object *object = gale_object_new(&parts);

	close_claim(fill, object);
	gale_object_put(object);
}

static void follow_body(struct gale_fill *fill)
{
	struct gale_exchange *exchange = fill->fetch.exchange;
	struct gale_body *body = fill->own.object->body;
	struct gale_news *own = &fill->own;
	u64 until = U64_MAX;

	if (fill->is_relaying) {
		until = slowest_position(fill);
		if (until == U64_MAX) {
			own->failure = GALE_STOPPED;
			return;
		}
		gale_body_trim(body, min(until, body->length));
		until += gale_window();
	}
	absorb(fill, body, until);
	own->length = body->length;
	gale_exchange_taken(exchange, fill->pending.bytes);
	if (!exchange->done || fill->pending.bytes)
		return;
	own->is_over = true;
	if (!exchange->response_ended)
		own->failure = exchange->failure ?: GALE_RESPONSE_CUT;
	else if (!fill->is_relaying)
		store(fill);
}

static void publish(struct gale_fill *fill)
{
	struct gale_follower *follower;

	if (fill->news.object == fill->own.object && fill->news.length == fill->own.length &&
	    !fill->own.is_over)
		return;
	spin_lock(&fill->lock);
	fill->news = fill->own;
	list_for_each_entry(follower, &fill->followers, link) {
		if (follower->listens)
			gale_task_wake(follower->task);
		follower->listens = false;
	}
	gale_fill_task(fill)->loop->effort += fill->follower_count / 16;
	spin_unlock(&fill->lock);
}

static void destroy(struct gale_task *task)
{
	gale_fill_put(container_of(task, struct gale_fill, stand_in.conn.task));
	gale_count_add(GALE_COUNT_CACHE_FILLS, -1);
}

/* The claim goes first, so that nobody joins behind the last news. */
static void finish(struct gale_fill *fill)
{
	spin_lock(gale_claims_lock(&fill->claim.key));
	hlist_del(&fill->claim.link);
	spin_unlock(gale_claims_lock(&fill->claim.key));
	if (fill->reserved)
		gale_shelf_release(fill->claim.shelf, fill->reserved);
	fill->own.is_over = true;
	publish(fill);
	gale_chain_clear(store_of(fill), &fill->pending);
	gale_fetch_close(&fill->fetch);
	if (fill->stand_in.kept)
		gale_attempt_release(fill->stand_in.kept);
	gale_task_retire(gale_fill_task(fill), destroy);
}

/* Clients that ask and leave must not fill the servers' queues. Whoever joins too late asks itself. */
static bool is_abandoned(struct gale_fill *fill)
{
	struct gale_attempt *attempt = fill->fetch.exchange->consumer.attempt;

	return fill->was_led && !READ_ONCE(fill->follower_count) && attempt &&
	       gale_attempt_is_waiting(attempt);
}

static void run(struct gale_task *task)
{
	struct gale_fill *fill = container_of(task, struct gale_fill, stand_in.conn.task);
	struct gale_exchange *exchange = fill->fetch.exchange;
	struct gale_news *own = &fill->own;

	if (fill->leader)
		gale_story_note_attempt(&fill->leader->story, exchange, NULL);
	if (!own->is_over && !exchange->done)
		gale_forward_advance(exchange);
	if (!own->is_over && own->object)
		follow_body(fill);
	else if (!own->is_over && exchange->done)
		own->failure = exchange->failure ?: GALE_INTERNAL;
	if (READ_ONCE(fill->aborted))
		own->failure = GALE_STOPPED;
	if (own->is_over || own->failure || is_abandoned(fill)) {
		finish(fill);
		return;
	}
	publish(fill);
	if (!exchange->responding)
		gale_task_run_by(task, exchange->deadline);
}

struct gale_fill *gale_fill_new(struct gale_exchange *exchange, const struct gale_order *order)
{
	struct gale_fill *fill = gale_cache_alloc(sizeof(*fill));
	struct gale_exchange *own;

	if (!fill)
		return NULL;
	memset(fill, 0, sizeof(*fill));
	if (!gale_fetch_open(&fill->fetch, exchange, order->query, order->stale)) {
		gale_cache_free(fill, sizeof(*fill));
		return NULL;
	}
	refcount_set(&fill->users, 1);
	spin_lock_init(&fill->lock);
	INIT_LIST_HEAD(&fill->followers);
	gale_task_init(gale_fill_task(fill), gale_exchange_loop(exchange), run);
	fill->stand_in.peer = exchange->client->peer;
	fill->stand_in.destination = exchange->client->destination;
	fill->front.send_head = keep_short_body;
	fill->front.send_body = keep_data;
	fill->front.wake = wake;
	fill->longest = min_t(u64, exchange->site->cache.max_object,
			      gale_shelf_largest_body(order->query->shelf));
	fill->is_noted = order->is_noted;
	own = fill->fetch.exchange;
	own->client = &fill->stand_in;
	own->front = &fill->front;
	own->consumer.receive = receive;
	gale_count(GALE_COUNT_CACHE_FILLS);
	gale_task_schedule(gale_fill_task(fill));
	return fill;
}
