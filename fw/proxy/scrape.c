// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>

#include "fw/net/budget.h"
#include "fw/proxy/answer.h"
#include "fw/proxy/metrics.h"
#include "fw/proxy/scrape.h"

#define MOST_SCRAPES 32
#define CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The worker runs twice for each: to write the text, and to free it. */
struct gale_scrape {
	struct work_struct writer, undertaker;
	spinlock_t lock;
	struct gale_task *task; /* NULL once the exchange has left */
	bool is_written;
	char *text; /* NULL for want of memory */
	size_t length, sent;
};

/* It is ordered, so a flood of scrapes takes one CPU at most, and no text is freed too early. */
static struct workqueue_struct *worker;
static atomic_t scrapes;

static void write_text(struct gale_scrape *scrape)
{
	static size_t size = SZ_32K;
	struct seq_file file;
	int error;

	for (;; size *= 2) {
		file = (struct seq_file){ .size = size };
		if (gale_budget_used() + size <= gale_budget_limit())
			file.buf = gale_alloc(size);
		error = file.buf ? gale_metrics_show(&file, NULL) : -ENOMEM;
		if (!error && !seq_has_overflowed(&file))
			break;
		gale_free(file.buf);
		if (error) {
			size = SZ_32K;
			return;
		}
	}
	scrape->text = file.buf;
	scrape->length = file.count;
}

static void run_writer(struct work_struct *work)
{
	struct gale_scrape *scrape = container_of(work, struct gale_scrape, writer);

	if (READ_ONCE(scrape->task))
		write_text(scrape);
	spin_lock_bh(&scrape->lock);
	smp_store_release(&scrape->is_written, true);
	if (scrape->task)
		gale_task_wake(scrape->task);
	spin_unlock_bh(&scrape->lock);
}

static void destroy(struct work_struct *work)
{
	struct gale_scrape *scrape = container_of(work, struct gale_scrape, undertaker);

	gale_free(scrape->text);
	gale_budget_charge(-sizeof(*scrape));
	kfree(scrape);
	atomic_dec(&scrapes);
}

enum gale_reason gale_scrape_open(struct gale_exchange *exchange)
{
	struct gale_scrape *scrape;

	if (!atomic_add_unless(&scrapes, 1, MOST_SCRAPES))
		return GALE_TOO_MANY_SCRAPES;
	scrape = gale_fault(GALE_FAULT_LINES) ? NULL :
						kzalloc(sizeof(*scrape), GFP_ATOMIC | __GFP_NOWARN);
	if (!scrape) {
		atomic_dec(&scrapes);
		return GALE_NO_MEMORY;
	}
	gale_budget_charge(sizeof(*scrape));
	INIT_WORK(&scrape->writer, run_writer);
	INIT_WORK(&scrape->undertaker, destroy);
	spin_lock_init(&scrape->lock);
	scrape->task = &exchange->client->conn.task;
	exchange->scrape = scrape;
	exchange->polls = true;
	exchange->deadline = GALE_NEVER;
	exchange->owed = 0;
	/* It takes no body. */
	exchange->whole = exchange->credited = exchange->chunked = false;
	queue_work(worker, &scrape->writer);
	return GALE_OK;
}

static bool send_part(struct gale_exchange *exchange, struct gale_scrape *scrape, u32 room)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_message message = { .events = GALE_EVENT_DATA };
	u32 length = min_t(size_t, scrape->length - scrape->sent, room);
	struct gale_pen pen;
	bool sent;

	gale_pen_open(&pen, &loop->store);
	gale_pen_write(&pen, scrape->text + scrape->sent, length);
	loop->effort += length / SZ_4K;
	scrape->sent += length;
	if (scrape->sent == scrape->length)
		message.events |= GALE_EVENT_END;
	sent = gale_pen_close(&pen, &message.data) && gale_exchange_respond(exchange, &message);
	gale_chain_clear(&loop->store, &message.data);
	return sent;
}

void gale_scrape_advance(struct gale_exchange *exchange)
{
	struct gale_scrape *scrape = exchange->scrape;
	u32 window = gale_window();
	bool good;

	if (!smp_load_acquire(&scrape->is_written))
		return;
	good = exchange->responding ||
	       (scrape->text && gale_answer_begin(exchange, CONTENT_TYPE, scrape->length));
	if (good && !exchange->response_ended && exchange->owed < window)
		good = send_part(exchange, scrape, window - exchange->owed);
	exchange->done = exchange->response_ended;
	if (!good)
		gale_exchange_give_up(exchange, GALE_NO_MEMORY);
}

void gale_scrape_close(struct gale_exchange *exchange)
{
	struct gale_scrape *scrape = exchange->scrape;

	spin_lock(&scrape->lock);
	WRITE_ONCE(scrape->task, NULL);
	spin_unlock(&scrape->lock);
	queue_work(worker, &scrape->undertaker);
}

int gale_scrapes_init(void)
{
	worker = alloc_ordered_workqueue("gale_metrics", 0);
	return worker ? 0 : -ENOMEM;
}

void gale_scrapes_exit(void)
{
	if (worker)
		destroy_workqueue(worker);
}
