// SPDX-License-Identifier: GPL-2.0
/* Only its loop may look at a client. It copies a few in each run, and the reader does the rest. */
#include <linux/sched/signal.h>
#include <linux/seq_file.h>

#include "fw/config/values.h"
#include "fw/control/conns.h"
#include "fw/proxy/http2_session.h"
#include "fw/proxy/roster.h"
#include "tls/tls.h"

#define ROWS_PER_RUN 256
#define LONGEST_LINE (2 * GALE_ENDPOINT_TEXT + GALE_MAX_NAME + 128)

struct row {
	struct gale_endpoint peer, local;
	const char *protocol, *state;
	u64 milliseconds, sent, unacknowledged;
	u32 requests;
	char group[GALE_MAX_NAME + 1];
};

struct batch {
	bool begins;
	u32 count;
	struct row rows[ROWS_PER_RUN];
	char text[ROWS_PER_RUN * LONGEST_LINE];
};

struct piece {
	struct list_head listed;
	u32 length;
	char text[];
};

/* A roster has one walk, so readers take turns. */
static DEFINE_MUTEX(turn);
static DECLARE_COMPLETION(copied);
static DEFINE_PER_CPU(struct gale_task, copiers);
static struct batch *wanted;

static const char *protocol_of(const struct gale_client *client)
{
	if (gale_tls_is_on(&client->conn))
		return client->session ? "h2" : "https";
	return client->session ? "h2c" : "http";
}

static const char *exchange_state(const struct gale_client *client)
{
	struct gale_exchange *exchange = client->exchange;

	if (client->tunnel)
		return "tunnel";
	if (exchange->responding)
		return "responding";
	if (exchange->consumer.attempt && gale_attempt_is_waiting(exchange->consumer.attempt))
		return "queued";
	return client->phase == GALE_CLIENT_BODY ? "body" : "waiting";
}

static const char *state_of(const struct gale_client *client)
{
	if (client->phase == GALE_CLIENT_CLOSING)
		return "closing";
	if (client->exchange)
		return exchange_state(client);
	if (gale_tls_is_on(&client->conn) && !gale_tls_outcome(&client->conn))
		return "handshake";
	if (client->held_back_since)
		return "held";
	if (client->session && client->phase == GALE_CLIENT_WAITING)
		return "streams";
	if (gale_conn_has_output(&client->conn))
		return "responding";
	return client->intake.gather ? "head" : "idle";
}

/* A request that waits for the cache has no attempt of its own. */
static const char *group_of(const struct gale_exchange *exchange)
{
	if (exchange && exchange->consumer.attempt)
		return exchange->consumer.attempt->group->name;
	if (!exchange || exchange->answer || exchange->site->group == GALE_NO_GROUP)
		return "-";
	return exchange->generation->groups[exchange->site->group]->name;
}

static void describe(struct row *row, const struct gale_client *client)
{
	row->peer = client->peer;
	row->local = client->local;
	row->protocol = protocol_of(client);
	row->state = state_of(client);
	row->milliseconds = gale_client_loop(client)->now - client->began;
	row->sent = client->conn.written;
	row->unacknowledged = client->conn.out.bytes + client->conn.unacked;
	row->requests = client->session ? client->session->exchanges : !!client->exchange;
	strscpy(row->group, group_of(client->exchange), sizeof(row->group));
}

static void copy_rows(struct gale_task *task)
{
	struct batch *batch = wanted;
	const struct gale_client *client;

	if (batch->begins)
		gale_roster_begin_walk(task->loop);
	batch->count = 0;
	while (batch->count < ROWS_PER_RUN && (client = gale_roster_walk(task->loop)))
		describe(&batch->rows[batch->count++], client);
	task->loop->effort += batch->count / 4;
	complete(&copied);
}

static int write_row(char *line, const struct row *row, int cpu)
{
	char peer[GALE_ENDPOINT_TEXT], local[GALE_ENDPOINT_TEXT];

	gale_endpoint_format(peer, &row->peer);
	gale_endpoint_format(local, &row->local);
	return scnprintf(line, LONGEST_LINE, "%s %s %s %s %s %llu %u %llu %llu %d\n", peer, local,
			 row->protocol, row->state, row->group, row->milliseconds, row->requests,
			 row->sent, row->unacknowledged, cpu);
}

/* The text is charged to the reader, so that a look at an overload sheds nobody. */
static int keep_text(struct list_head *pieces, struct batch *batch, int cpu)
{
	struct piece *piece;
	u32 length = 0;

	for (u32 i = 0; i < batch->count; i++)
		length += write_row(batch->text + length, &batch->rows[i], cpu);
	piece = kvmalloc(struct_size(piece, text, length), GFP_KERNEL_ACCOUNT);
	if (!piece)
		return -ENOMEM;
	piece->length = length;
	memcpy(piece->text, batch->text, length);
	list_add_tail(&piece->listed, pieces);
	return 0;
}

static int list_loop(struct list_head *pieces, struct batch *batch, int cpu)
{
	struct gale_task *copier = per_cpu_ptr(&copiers, cpu);
	int error;

	if (!copier->loop)
		gale_task_init(copier, gale_loop_of(cpu), copy_rows);
	wanted = batch;
	batch->begins = true;
	do {
		gale_task_wake(copier);
		wait_for_completion(&copied);
		batch->begins = false;
		error = fatal_signal_pending(current) ? -EINTR : keep_text(pieces, batch, cpu);
		cond_resched();
	} while (!error && batch->count == ROWS_PER_RUN);
	return error;
}

static int list_all(struct list_head *pieces)
{
	struct batch *batch = kvmalloc(sizeof(*batch), GFP_KERNEL_ACCOUNT);
	int error = batch ? mutex_lock_killable(&turn) : -ENOMEM;
	int cpu;

	if (!error) {
		for_each_possible_cpu(cpu)
			error = error ?: list_loop(pieces, batch, cpu);
		mutex_unlock(&turn);
	}
	kvfree(batch);
	return error;
}

static void *piece_at(struct seq_file *file, loff_t *position)
{
	return seq_list_start(file->private, *position);
}

static void *next_piece(struct seq_file *file, void *item, loff_t *position)
{
	return seq_list_next(item, file->private, position);
}

static void stop(struct seq_file *file, void *item)
{
}

static int show_piece(struct seq_file *file, void *item)
{
	const struct piece *piece = list_entry(item, struct piece, listed);

	seq_write(file, piece->text, piece->length);
	return 0;
}

static int release_list(struct inode *inode, struct file *file)
{
	struct list_head *pieces = ((struct seq_file *)file->private_data)->private;
	struct piece *piece, *next;

	list_for_each_entry_safe(piece, next, pieces, listed)
		kvfree(piece);
	return seq_release_private(inode, file);
}

static int open_list(struct inode *inode, struct file *file)
{
	static const struct seq_operations operations = {
		.start = piece_at,
		.next = next_piece,
		.stop = stop,
		.show = show_piece,
	};
	struct list_head *pieces = __seq_open_private(file, &operations, sizeof(*pieces));
	int error;

	if (!pieces)
		return -ENOMEM;
	INIT_LIST_HEAD(pieces);
	error = list_all(pieces);
	if (error)
		release_list(inode, file);
	return error;
}

const struct proc_ops gale_conns_file = {
	.proc_open = open_list,
	.proc_read = seq_read,
	.proc_lseek = seq_lseek,
	.proc_release = release_list,
};
