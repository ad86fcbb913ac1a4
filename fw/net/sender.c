// SPDX-License-Identifier: GPL-2.0
#include "fw/net/compat.h"
#include "fw/net/sender.h"

/* How often a layer may fill its wire before other connections have a turn. */
#define LAYER_TURNS 2

static void note_sent(struct gale_conn *conn, u32 bytes)
{
	if (!conn->unacked)
		conn->progress = conn->task.loop->now;
	conn->unacked += bytes;
	conn->written += bytes;
	conn->task.loop->effort += 1 + bytes / SZ_8K;
	gale_count(GALE_COUNT_WRITES);
	gale_count_add(conn->ops->tx_bytes, bytes);
}

/* The next few return 0 if the socket took all, or else an error. */
static __always_inline int send_block(struct gale_conn *conn, struct gale_chain *chain)
{
	struct gale_block *block = chain->first;
	u32 bytes = chain->bytes, pinned = chain->pinned, index;
	bool is_followed = block->next || conn->fin_follows;
	int sent;

	if (block->next)
		for (bytes = 0, index = block->first; index < block->end; index++)
			bytes += block->slices[index].bv_len;
	sent = gale_tcp_send_slices(conn->sk, &conn->task.loop->message,
				    block->slices + block->first, block->end - block->first, bytes,
				    GALE_SEND_FLAGS | (is_followed ? MSG_MORE : 0));
	if (sent <= 0)
		return sent ?: -EAGAIN;
	note_sent(conn, sent);
	gale_chain_drop(&conn->task.loop->store, chain, sent);
	conn->pinned += (pinned - chain->pinned) * PAGE_SIZE;
	return sent < bytes ? -EAGAIN : 0;
}

/* Returns the bytes taken, or an error. */
static int send_copy(struct gale_conn *conn, const void *bytes, u32 length, int flags)
{
	struct msghdr message = { .msg_flags = GALE_SEND_FLAGS | flags };
	struct kvec text = { (void *)bytes, length };
	int sent;

	iov_iter_kvec(&message.msg_iter, ITER_SOURCE, &text, 1, length);
	sent = tcp_sendmsg_locked(conn->sk, &message, length);
	if (sent > 0)
		note_sent(conn, sent);
	return sent ?: -EAGAIN;
}

static noinline int send_farewell(struct gale_conn *conn)
{
	int sent = send_copy(conn, conn->farewell, strlen(conn->farewell), 0);

	if (sent < 0)
		return sent;
	conn->farewell = conn->farewell[sent] ? conn->farewell + sent : NULL;
	return conn->farewell ? -EAGAIN : 0;
}

static int send_plain(struct gale_conn *conn)
{
	int error = 0;

	while (conn->out.first && !error)
		error = send_block(conn, &conn->out);
	return unlikely(conn->farewell) && !error ? send_farewell(conn) : error;
}

static int send_sealed(struct gale_conn *conn)
{
	struct gale_layer *layer = conn->layer;
	int result = 0;

	while (layer->wire.first && !result)
		result = send_block(conn, &layer->wire);
	if (result || likely(layer->note_start == layer->note_end))
		return result;
	/* A layer's last words share a segment with the FIN that follows. */
	result = send_copy(conn, layer->note + layer->note_start,
			   layer->note_end - layer->note_start,
			   layer->closing && !layer->owes && !conn->closed ? MSG_MORE : 0);
	if (result < 0)
		return result;
	layer->note_start += result;
	return layer->note_start < layer->note_end ? -EAGAIN : 0;
}

static noinline int send_through_layer(struct gale_conn *conn)
{
	u64 total = conn->written + conn->out.bytes;
	struct gale_layer *layer = conn->layer;
	int error = send_sealed(conn), turns = LAYER_TURNS;

	while (!error && (conn->out.bytes || conn->farewell || layer->owes)) {
		if (unlikely(layer->closing && !layer->owes)) {
			error = -EPIPE;
		} else if (unlikely(!turns--)) {
			gale_conn_flush(conn);
			break;
		} else if (likely(layer->ops->seal(layer))) {
			error = send_sealed(conn);
		} else {
			gale_task_run_soon(&conn->task);
			error = -EAGAIN;
		}
	}
	conn->written = total - conn->out.bytes;
	conn->layer_sends = gale_layer_has_output(layer);
	return error;
}

void gale_conn_send(struct gale_conn *conn)
{
	struct sock *sk = conn->sk;
	int error = gale_fault(GALE_FAULT_SEND) ? -EAGAIN : 0;

	conn->writing = true;
	if (!error)
		error = unlikely(conn->layer) ? send_through_layer(conn) : send_plain(conn);
	conn->writing = false;
	if (likely(!error))
		return;
	if (error != -EAGAIN) {
		conn->broken = conn->broken ?: GALE_CLIENT_RESET;
		return;
	}
	conn->blocked = true;
	/* TCP is short of memory, not of room: no callback will come. */
	if (sk_stream_memory_free(sk))
		gale_task_run_soon(&conn->task);
}
