/* SPDX-License-Identifier: GPL-2.0 */
/* Handshakes on their way between connections and galed's workers. One lock covers all of it. */
#ifndef GALE_TLS_QUEUE_H
#define GALE_TLS_QUEUE_H

#include <linux/wait.h>

#include "fw/net/loop.h"
#include "tls/key.h"

struct gale_handshake;

/* A record for galed. */
struct gale_tls_letter {
	u32 length;
	u8 bytes[];
};

/* A result, with what had to be set up in process context. */
struct gale_tls_reply {
	struct gale_tls_result result;
	struct gale_tls_key receive, send;
	char *names; /* the server name and the subject, each with a NUL; or NULL */
	u8 output[];
};

/* At most one member is set. With none, it is the peer's turn. */
struct gale_handshake_news {
	struct gale_tls_reply *reply; /* the caller takes it */
	enum gale_reason failure;
	u64 look_at; /* galed is at work, and will wake the task unless it hangs */
};

struct gale_tls_worker {
	struct list_head link;
	u64 serial;
	struct list_head members; /* its handshakes */
	struct list_head queue; /* those of them with a task for it */
	struct gale_handshake *serving; /* it owes this one a result */
	u32 load; /* the tasks that it has not answered */
	u64 seen_at; /* when it last answered, or was given a task with none due */
	wait_queue_head_t wait;
};

struct gale_tls_letter *gale_tls_letter_new(u32 length);
void gale_tls_letter_free(struct gale_tls_letter *letter);
/* It sleeps, unless the keys have been taken out. */
void gale_tls_reply_free(struct gale_tls_reply *reply);

/* For a connection's loop. The task is woken by any news, until the handshake is left. */
enum gale_reason gale_handshake_begin(struct gale_handshake **handshake, struct gale_task *task,
				      const struct gale_tls_purpose *purpose);
/* Takes the letter, which is NULL where Gale speaks first. */
void gale_handshake_post(struct gale_handshake *handshake, struct gale_tls_letter *letter);
struct gale_handshake_news gale_handshake_look(struct gale_handshake *handshake, u64 now);
/* It sleeps, unless the last reply has been taken. */
void gale_handshake_leave(struct gale_handshake *handshake);

/* For galed's system calls, one at a time for each worker. */
void gale_tls_worker_add(struct gale_tls_worker *worker, u64 serial);
void gale_tls_worker_remove(struct gale_tls_worker *worker);
/* Returns 1 with a task and perhaps a letter, 0 if none will ever come, or -EAGAIN. */
int gale_tls_worker_take(struct gale_tls_worker *worker, struct gale_tls_task *task,
			 struct gale_tls_letter **letter);
/* Takes the reply. NULL says that there was no memory for a result with this cookie. */
void gale_tls_worker_answer(struct gale_tls_worker *worker, u64 cookie,
			    struct gale_tls_reply *reply);
/* New handshakes go to the workers of the first serial. Those of neither are told to end. */
void gale_tls_workers_choose(u64 running, u64 proposed);

#endif
