// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>

#include "fw/net/budget.h"
#include "fw/observe/counters.h"
#include "tls/queue.h"

/* About what OpenSSL holds for one, so that the budget bounds galed too. */
#define HANDSHAKE_CHARGE SZ_32K
/* A worker that owes an answer and gives none for this long is taken to hang. */
#define LONGEST_SILENCE (5 * MSEC_PER_SEC)

/* It is freed when it has neither a task nor a worker. */
struct gale_handshake {
	struct gale_task *task;
	struct gale_tls_worker *worker;
	struct list_head member;
	struct list_head turn; /* in the worker's queue, or among those that wait for their peer */
	struct gale_tls_task order;
	struct gale_tls_letter *letter;
	struct gale_tls_reply *reply;
	enum gale_reason failure;
	bool posted; /* it counts in its worker's load */
};

static unsigned int most_handshakes = 8192;
module_param_named(tls_handshakes, most_handshakes, uint, 0444);
MODULE_PARM_DESC(tls_handshakes, "the TLS handshakes that may be under way at once");

static DEFINE_SPINLOCK(lock);
static LIST_HEAD(workers);
static LIST_HEAD(with_peer); /* the longest waiting first */
static u64 running_serial, proposed_serial;
static u32 handshakes; /* that have a worker */

static size_t letter_size(u32 length)
{
	return kmalloc_size_roundup(sizeof(struct gale_tls_letter) + length);
}

struct gale_tls_letter *gale_tls_letter_new(u32 length)
{
	struct gale_tls_letter *letter = NULL;

	if (!gale_fault(GALE_FAULT_TLS))
		letter = kmalloc(letter_size(length), GFP_ATOMIC | __GFP_NOWARN);
	if (letter) {
		letter->length = length;
		gale_budget_charge(letter_size(length));
	}
	return letter;
}

void gale_tls_letter_free(struct gale_tls_letter *letter)
{
	if (letter)
		gale_budget_charge(-letter_size(letter->length));
	kfree(letter);
}

void gale_tls_reply_free(struct gale_tls_reply *reply)
{
	if (!reply)
		return;
	gale_tls_key_wipe(&reply->receive);
	gale_tls_key_wipe(&reply->send);
	gale_free(reply->names);
	memzero_explicit(&reply->result, sizeof(reply->result));
	gale_free(reply);
}

static void free_if_unused(struct gale_handshake *handshake)
{
	if (handshake->task || handshake->worker)
		return;
	gale_tls_letter_free(handshake->letter);
	gale_budget_charge(-HANDSHAKE_CHARGE);
	kfree(handshake);
}

static void tell(struct gale_handshake *handshake, enum gale_reason failure)
{
	handshake->failure = handshake->failure ?: failure;
	if (handshake->task)
		gale_task_wake(handshake->task);
}

static void part_from_worker(struct gale_handshake *handshake)
{
	handshake->worker->load -= handshake->posted;
	handshake->worker = NULL;
	list_del(&handshake->member);
	list_del_init(&handshake->turn);
	handshakes--;
	gale_count_add(GALE_COUNT_TLS_PENDING, -1);
	free_if_unused(handshake);
}

static void enqueue(struct gale_handshake *handshake)
{
	struct gale_tls_worker *worker = handshake->worker;

	if (handshake->posted)
		return;
	handshake->posted = true;
	if (!worker->load++)
		worker->seen_at = gale_now();
	list_move_tail(&handshake->turn, &worker->queue);
	wake_up_interruptible(&worker->wait);
}

static void cancel(struct gale_handshake *handshake)
{
	handshake->order.cancel = true;
	enqueue(handshake);
}

static bool hangs(const struct gale_tls_worker *worker, u64 now)
{
	return worker->load && now >= worker->seen_at + LONGEST_SILENCE;
}

/* The least busy; among equals, each in turn. */
static struct gale_tls_worker *choose_worker(u64 now)
{
	struct gale_tls_worker *worker, *best = NULL;

	list_for_each_entry(worker, &workers, link)
		if (worker->serial == running_serial && !hangs(worker, now) &&
		    (!best || worker->load < best->load))
			best = worker;
	if (best)
		list_move_tail(&best->link, &workers);
	return best;
}

/* Peers that stop halfway must not be able to keep all others out. */
static bool make_room(void)
{
	struct gale_handshake *oldest =
		list_first_entry_or_null(&with_peer, struct gale_handshake, turn);

	if (handshakes < most_handshakes)
		return true;
	if (!oldest)
		return false;
	tell(oldest, GALE_TOO_MANY_HANDSHAKES);
	cancel(oldest);
	return true;
}

static enum gale_reason enrol(struct gale_handshake *handshake, u64 now)
{
	handshake->worker = choose_worker(now);
	if (!handshake->worker)
		return GALE_NO_GALED;
	if (!make_room())
		return GALE_TOO_MANY_HANDSHAKES;
	list_add(&handshake->member, &handshake->worker->members);
	handshakes++;
	gale_count(GALE_COUNT_TLS_PENDING);
	gale_budget_charge(HANDSHAKE_CHARGE);
	return GALE_OK;
}

enum gale_reason gale_handshake_begin(struct gale_handshake **result, struct gale_task *task,
				      const struct gale_tls_purpose *purpose)
{
	struct gale_handshake *handshake = NULL;
	enum gale_reason reason;

	if (gale_pressure() >= GALE_PRESSURE_FULL && !purpose->server_id)
		return GALE_MEMORY_LIMIT;
	if (!gale_fault(GALE_FAULT_TLS))
		handshake = kzalloc(sizeof(*handshake), GFP_ATOMIC | __GFP_NOWARN);
	if (!handshake)
		return GALE_NO_MEMORY;
	handshake->task = task;
	handshake->order.purpose = *purpose;
	INIT_LIST_HEAD(&handshake->turn);
	spin_lock(&lock);
	reason = enrol(handshake, task->loop->now);
	spin_unlock(&lock);
	if (reason)
		kfree(handshake);
	else
		*result = handshake;
	return reason;
}

void gale_handshake_post(struct gale_handshake *handshake, struct gale_tls_letter *letter)
{
	spin_lock(&lock);
	handshake->letter = letter;
	if (handshake->worker)
		enqueue(handshake);
	spin_unlock(&lock);
}

struct gale_handshake_news gale_handshake_look(struct gale_handshake *handshake, u64 now)
{
	struct gale_handshake_news news = {};

	spin_lock(&lock);
	if (handshake->reply)
		swap(news.reply, handshake->reply);
	else if (handshake->failure || !handshake->worker || hangs(handshake->worker, now))
		news.failure = handshake->failure ?: GALE_NO_GALED;
	else if (handshake->posted)
		news.look_at = handshake->worker->seen_at + LONGEST_SILENCE;
	/* A failure behind the reply has no wake of its own to come. */
	if (news.reply && handshake->failure)
		gale_task_schedule(handshake->task);
	spin_unlock(&lock);
	return news;
}

void gale_handshake_leave(struct gale_handshake *handshake)
{
	struct gale_tls_reply *reply;

	spin_lock_bh(&lock);
	reply = handshake->reply;
	handshake->task = NULL;
	if (handshake->worker)
		cancel(handshake);
	else
		free_if_unused(handshake);
	spin_unlock_bh(&lock);
	gale_tls_reply_free(reply);
}

void gale_tls_worker_add(struct gale_tls_worker *worker, u64 serial)
{
	*worker = (struct gale_tls_worker){ .serial = serial };
	INIT_LIST_HEAD(&worker->members);
	INIT_LIST_HEAD(&worker->queue);
	init_waitqueue_head(&worker->wait);
	spin_lock_bh(&lock);
	list_add(&worker->link, &workers);
	spin_unlock_bh(&lock);
}

void gale_tls_worker_remove(struct gale_tls_worker *worker)
{
	struct gale_handshake *handshake, *next;

	spin_lock_bh(&lock);
	list_del(&worker->link);
	list_for_each_entry_safe(handshake, next, &worker->members, member) {
		tell(handshake, GALE_NO_GALED);
		part_from_worker(handshake);
	}
	spin_unlock_bh(&lock);
}

static bool is_needed(const struct gale_tls_worker *worker)
{
	return worker->serial == running_serial || worker->serial == proposed_serial ||
	       !list_empty(&worker->members);
}

int gale_tls_worker_take(struct gale_tls_worker *worker, struct gale_tls_task *task,
			 struct gale_tls_letter **letter)
{
	struct gale_handshake *handshake;
	int result = 1;

	spin_lock_bh(&lock);
	handshake = list_first_entry_or_null(&worker->queue, struct gale_handshake, turn);
	if (!handshake) {
		result = is_needed(worker) ? -EAGAIN : 0;
	} else {
		memcpy(task, &handshake->order, sizeof(*task));
		if (task->cancel) {
			worker->seen_at = gale_now();
			part_from_worker(handshake);
		} else {
			list_del_init(&handshake->turn);
			swap(*letter, handshake->letter);
			worker->serving = handshake;
		}
	}
	spin_unlock_bh(&lock);
	return result;
}

void gale_tls_worker_answer(struct gale_tls_worker *worker, u64 cookie,
			    struct gale_tls_reply *reply)
{
	struct gale_handshake *handshake = worker->serving;
	bool lost = !reply;

	spin_lock_bh(&lock);
	worker->serving = NULL;
	worker->seen_at = gale_now();
	worker->load--;
	handshake->posted = false;
	handshake->order.cookie = cookie;
	if (handshake->task)
		swap(handshake->reply, reply);
	tell(handshake, lost ? GALE_NO_MEMORY : GALE_OK);
	if (!cookie)
		part_from_worker(handshake);
	else if (lost || handshake->order.cancel)
		cancel(handshake);
	else
		list_add_tail(&handshake->turn, &with_peer);
	spin_unlock_bh(&lock);
	gale_tls_reply_free(reply);
}

void gale_tls_workers_choose(u64 running, u64 proposed)
{
	struct gale_tls_worker *worker;

	spin_lock_bh(&lock);
	running_serial = running;
	proposed_serial = proposed;
	list_for_each_entry(worker, &workers, link)
		wake_up_interruptible(&worker->wait);
	spin_unlock_bh(&lock);
}
