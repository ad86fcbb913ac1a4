/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One try at a server. Its consumer and the server's connection may be on different loops, and
 * share only messages. Each attempt ends in exactly one DONE, and is freed by the last loop
 * that can still hear of it: the consumer's answers a DONE from another loop with RELEASE.
 */
#ifndef GALE_UPSTREAM_ATTEMPT_H
#define GALE_UPSTREAM_ATTEMPT_H

#include "fw/net/intake.h"
#include "fw/net/port.h"
#include "lib/address.h"

struct gale_attempt;
struct gale_group;
struct gale_server;

enum gale_attempt_flag {
	GALE_ATTEMPT_ONCE = BIT(0), /* it cannot be sent again, so it needs a fresh connection */
	GALE_ATTEMPT_FIRST = BIT(1), /* it goes behind no other request */
	GALE_ATTEMPT_LAST = BIT(2), /* no request goes behind it */
	GALE_ATTEMPT_HEAD = BIT(3),
	GALE_ATTEMPT_BODY = BIT(4),
	GALE_ATTEMPT_UPGRADE = BIT(5),
	GALE_ATTEMPT_BOUND = BIT(6), /* its connection is kept for its client alone */
	GALE_ATTEMPT_AGAIN = BIT(7), /* it has had its turn once, and waits at the front */
	GALE_ATTEMPT_PROBE = BIT(8),
	GALE_ATTEMPT_LOGIN =
		BIT(9), /* it is bound because the server knows the connection's user */
	GALE_ATTEMPT_PINNED = BIT(10), /* no other server will do */
};

#define GALE_ATTEMPT_ALONE (GALE_ATTEMPT_FIRST | GALE_ATTEMPT_LAST)

/* What DONE says besides its reason. */
enum gale_outcome {
	GALE_OUTCOME_UNSENT = BIT(0), /* no byte of the request has left */
	GALE_OUTCOME_HELD_UP =
		BIT(1), /* it stood behind a slow response, in a pool that can grow */
	GALE_OUTCOME_KEPT = BIT(2), /* the connection waits for an attempt that follows this one */
};

struct gale_consumer {
	/* It may send to the attempt or cancel it, but must not start another. */
	void (*receive)(struct gale_consumer *consumer, struct gale_message *message);
	struct gale_attempt *attempt; /* NULL again once DONE has been received */
	struct gale_attempt *kept; /* one that is done, and whose connection is kept */
};

struct gale_attempt {
	/* Fixed from its start. */
	u16 flags;
	struct gale_head_limits limits;
	u32 send_timeout, read_timeout;
	struct gale_loop *home;
	struct gale_group *group;
	struct gale_attempt *follows;

	/* The consumer's loop. */
	struct gale_consumer *consumer; /* NULL after a cancel */
	bool placed; /* it has seen that loop is set */
	struct gale_port down;

	/* Under the group's lock while it waits, and then as the rest. */
	struct gale_waiters *waiters;
	struct list_head turn;
	struct gale_server *server; /* referenced while it waits for it or travels to it */
	struct gale_loop *loop;
	struct gale_chain request;
	bool ended;

	/* The server connection's loop. */
	bool cancelled, counted;
	u8 outcome;
	u32 unreturned; /* bytes of the response for which no credit has come */
	struct gale_link *link;
	struct gale_attempt *next;
	u64 starts_at, ends_at; /* among the bytes written to the connection */
	u64 queued_us;
	struct gale_endpoint destination; /* set once, its port last; then any loop may read both */
	struct gale_port up;
};

/* The caller sets flags, limits and timeouts, and starts it. Returns NULL without memory. */
struct gale_attempt *gale_attempt_new(struct gale_loop *loop, struct gale_consumer *consumer,
				      struct gale_group *group, const struct gale_chain *request,
				      bool ended);
/* Instead of a start. */
void gale_attempt_discard(struct gale_attempt *attempt);
/* DONE may come before these return. */
void gale_attempt_start(struct gale_attempt *attempt, struct gale_server *server);
void gale_attempt_follow(struct gale_attempt *attempt, struct gale_attempt *kept);

/* More of the request, its end, or credit for the response. */
void gale_attempt_send(struct gale_attempt *attempt, struct gale_message *message);
bool gale_attempt_is_waiting(struct gale_attempt *attempt);
/* Fails until a connection has taken it. Unlike its server, this lasts as long as the attempt. */
bool gale_attempt_destination(const struct gale_attempt *attempt, struct gale_endpoint *server);
/* The consumer hears no more of it. */
void gale_attempt_cancel(struct gale_attempt *attempt, enum gale_reason reason);
/* Gives up a kept connection. */
void gale_attempt_release(struct gale_attempt *attempt);

/* For the server's side. Each parcel of a reply must be packed first, which can find no memory. */
static inline bool gale_attempt_pack(struct gale_attempt *attempt, struct gale_parcel **parcel)
{
	if (likely(attempt->loop == attempt->home))
		return true;
	*parcel = gale_parcel_pack(attempt->loop, *parcel);
	return *parcel;
}

void gale_attempt_reply(struct gale_attempt *attempt, struct gale_message *message);
void gale_attempt_fail(struct gale_attempt *attempt, enum gale_reason reason, u8 outcome);

#endif
