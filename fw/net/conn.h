/* SPDX-License-Identifier: GPL-2.0 */
/* A TCP connection. One loop owns it; the socket's callbacks only wake its task. */
#ifndef GALE_NET_CONN_H
#define GALE_NET_CONN_H

#include "fw/net/layer.h"
#include "fw/net/loop.h"
#include "fw/observe/counters.h"
#include "lib/chain.h"

struct gale_conn;

struct gale_conn_ops {
	/* Runs after each turn of the connection in a round's writes. */
	void (*written)(struct gale_conn *conn);
	/* In a worker, when the socket is gone. */
	void (*free)(struct gale_conn *conn);
	enum gale_counter rx_bytes, tx_bytes;
};

struct gale_conn {
	struct gale_task task;
	const struct gale_conn_ops *ops;
	struct sock *sk;
	struct gale_layer *layer; /* or NULL */
	struct gale_conn *next_write;
	struct gale_chain out;
	const char *farewell; /* sent behind out without an allocation; the connection then ends */

	u64 progress; /* when the peer last acknowledged bytes, or was given some with none due */
	u64 written; /* bytes of out that the socket, or the layer, has taken */
	u32 unacked; /* bytes that the socket still holds */
	u32 pinned; /* the memory that they pin */
	u32 queued; /* in the socket, both ways, as TCP counts it */
	u32 charged; /* the same with what it pins */
	u32 fitted; /* the gale_window() that its queues follow */
	u16 most_unsent; /* 0: a whole window */
	u16 segment_size; /* TCP's own guess at the peer's, while the reader has replaced that */

	/* As of the last time that the socket was locked. */
	bool unread; /* bytes wait in it */
	bool eof; /* the peer's FIN has come, behind any unread bytes */
	u8 broken; /* or why it can carry no more */
	bool layer_sends; /* the layer has output of its own */
	bool deferred; /* the lock was not to be had, and a timer is set */

	bool write_queued;
	bool blocked; /* the socket is full */
	bool writing;
	bool expect_silence; /* do not write if the peer has sent anything */
	bool fin_follows; /* at once behind out, so that it can share the last segment */
	bool shut; /* our FIN has gone */
	bool closed, reset;
};

/* In a worker. The task is held; the caller lets go of it. */
void gale_conn_init(struct gale_conn *conn, struct socket *socket, struct gale_loop *loop,
		    void (*run)(struct gale_task *task), const struct gale_conn_ops *ops);
/* The loop of the CPU on which the socket's last packet arrived. */
struct gale_loop *gale_arrival_loop(const struct sock *sk);

/* Fails while a task owns the socket; the connection then runs again soon. */
bool gale_conn_lock(struct gale_conn *conn);
void gale_conn_unlock(struct gale_conn *conn);

/* Has the loop write out, and then call written, at the end of this round. */
static inline void gale_conn_flush(struct gale_conn *conn)
{
	struct gale_loop *loop = conn->task.loop;

	gale_loop_assert(loop);
	if (conn->write_queued)
		return;
	conn->write_queued = true;
	conn->next_write = NULL;
	*loop->last_write = conn;
	loop->last_write = &conn->next_write;
}

void gale_conn_write(struct gale_conn *conn);
/* Sends a FIN if nothing is left to write. If it cannot yet, the task runs again. */
void gale_conn_shutdown(struct gale_conn *conn);
/* The loop frees the connection later. With reset, the peer gets no orderly end. */
void gale_conn_close(struct gale_conn *conn, bool reset);

/* Whether the peer has acknowledged bytes since the socket was last locked. */
bool gale_conn_has_advanced(const struct gale_conn *conn);
/* Before a peer is blamed: if it has advanced, the task will look again. */
bool gale_conn_stands_still(struct gale_conn *conn);
/* Whether bytes wait for the peer to open its window. */
bool gale_conn_is_choked(const struct gale_conn *conn);

/* TCP takes no more while it holds about this much that it has yet to send. */
static inline void gale_conn_limit_unsent(struct gale_conn *conn, u16 bytes)
{
	conn->most_unsent = bytes;
	conn->fitted = 0;
}

static inline bool gale_conn_has_output(const struct gale_conn *conn)
{
	return conn->out.bytes || conn->farewell || conn->layer_sends;
}

/* Whether an end of the input may be an attacker's doing, and not the peer's. */
static inline bool gale_conn_end_is_doubtful(const struct gale_conn *conn)
{
	return conn->layer && !conn->layer->ended;
}

/* The pages that its own queues pin. */
static inline size_t gale_conn_pages(const struct gale_conn *conn)
{
	const struct gale_layer *layer = conn->layer;

	return conn->out.pinned +
	       (layer ? layer->partial.pinned + layer->plain.pinned + layer->wire.pinned : 0);
}

/* Whether the peer has yet to take something. */
static inline bool gale_conn_is_sending(const struct gale_conn *conn)
{
	return gale_conn_has_output(conn) || conn->unacked;
}

#endif
