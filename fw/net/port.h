/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ordered messages to a receiver on another loop. All that one round sends through a port is
 * folded into one message, which waits in the port until the ring takes it. So sending never
 * allocates and never fails.
 */
#ifndef GALE_NET_PORT_H
#define GALE_NET_PORT_H

#include "fw/net/loop.h"
#include "lib/chain.h"

/* A receiver handles the events of a message in this order. */
enum gale_event {
	GALE_EVENT_HEAD = BIT(0),
	GALE_EVENT_CREDIT = BIT(1),
	GALE_EVENT_DATA = BIT(2),
	GALE_EVENT_END = BIT(3),
	GALE_EVENT_CANCEL = BIT(4),
	GALE_EVENT_DONE = BIT(5),
	GALE_EVENT_RELEASE = BIT(6),
};

/* A head on its way. Unless it is packed, it lasts only for the call that passes it. */
struct gale_parcel {
	struct gale_head *head;
	struct page *page; /* holds the head's bytes; NULL if they cannot be shared */
	struct gale_parcel *next;
	u32 body_length; /* of a whole, short body that lies right behind the head's bytes */
	u32 packed_size;
};

/* The receiver takes data, and borrows the parcels. */
struct gale_message {
	u16 events;
	u16 reason; /* with CANCEL or DONE */
	u32 credit;
	struct gale_parcel *heads;
	struct gale_parcel *trailer; /* with END */
	struct gale_chain data;
};

/* NULL if the message has none. */
static inline const struct gale_head *gale_message_final_head(const struct gale_message *message)
{
	for (const struct gale_parcel *parcel = message->heads; parcel; parcel = parcel->next)
		if (parcel->head->status >= 200)
			return parcel->head;
	return NULL;
}

/* The sender's loop owns it. It must outlive the delivery of its last message. */
struct gale_port {
	struct gale_message pending; /* without events while the port is in no outbox */
	struct list_head link;
	struct gale_loop *to;
	void (*receive)(struct gale_loop *loop, struct gale_port *port,
			struct gale_message *message);
};

/* The message must have an event, and its parcels must be packed. */
void gale_port_post(struct gale_loop *loop, struct gale_port *port, struct gale_message *message);
void gale_ports_flush(struct gale_loop *loop);
void gale_ports_receive(struct gale_loop *loop);

/* Returns a copy that can cross to another loop, or NULL. */
struct gale_parcel *gale_parcel_pack(struct gale_loop *loop, const struct gale_parcel *parcel);
void gale_parcel_free(struct gale_loop *loop, struct gale_parcel *parcel);

#endif
