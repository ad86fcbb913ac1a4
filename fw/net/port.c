// SPDX-License-Identifier: GPL-2.0
#include "fw/net/port.h"
#include "fw/observe/counters.h"

#define MESSAGES_PER_ROUND 256

struct envelope {
	struct gale_port *port;
	struct gale_message message;
};

static_assert(sizeof(struct envelope) <= GALE_RING_PAYLOAD);

struct packed_parcel {
	struct gale_parcel parcel;
	struct gale_head head;
	struct gale_field fields[];
};

struct gale_parcel *gale_parcel_pack(struct gale_loop *loop, const struct gale_parcel *parcel)
{
	const struct gale_head *head = parcel->head;
	struct packed_parcel *packed;
	size_t size = struct_size(packed, fields, head->field_count) + head->length;

	packed = gale_store_alloc(&loop->store, size, GALE_FAULT_PARCEL);
	if (!packed)
		return NULL;
	packed->parcel = (struct gale_parcel){ .head = &packed->head, .packed_size = size };
	packed->head = *head;
	packed->head.fields = packed->fields;
	packed->head.data = (u8 *)packed + size - head->length;
	memcpy(packed->fields, head->fields, head->field_count * sizeof(*head->fields));
	memcpy((u8 *)packed + size - head->length, head->data, head->length);
	return &packed->parcel;
}

void gale_parcel_free(struct gale_loop *loop, struct gale_parcel *parcel)
{
	while (parcel) {
		struct gale_parcel *next = parcel->next;

		gale_store_free(&loop->store, parcel, parcel->packed_size);
		parcel = next;
	}
}

void gale_port_post(struct gale_loop *loop, struct gale_port *port, struct gale_message *message)
{
	struct gale_message *pending = &port->pending;

	gale_loop_assert(loop);
	if (!pending->events) {
		*pending = *message;
		message->data = (struct gale_chain){};
		list_add_tail(&port->link, &loop->outbox);
		return;
	}
	pending->events |= message->events;
	pending->credit += message->credit;
	pending->reason = message->reason ?: pending->reason;
	pending->trailer = message->trailer ?: pending->trailer;
	/* Newest first; the receiver turns the list round. */
	if (message->heads) {
		message->heads->next = pending->heads;
		pending->heads = message->heads;
	}
	gale_chain_move(&loop->store, &pending->data, &message->data);
}

/* A full ring holds up all later messages too, which keeps their order. */
void gale_ports_flush(struct gale_loop *loop)
{
	struct gale_loop *to = NULL;
	struct gale_port *port;

	while ((port = list_first_entry_or_null(&loop->outbox, struct gale_port, link))) {
		struct gale_ring_slot *slot;

		if (to && to != port->to)
			gale_loop_kick(to);
		to = port->to;
		slot = gale_fault(GALE_FAULT_RING) ? NULL : gale_ring_claim(&to->ring);
		if (!slot) {
			gale_count(GALE_COUNT_RING_FULL);
			break;
		}
		*(struct envelope *)slot->payload = (struct envelope){ port, port->pending };
		port->pending.events = 0;
		list_del(&port->link);
		/* From here on the receiver may free the port. */
		gale_ring_publish(slot);
		gale_count(GALE_COUNT_RING_MESSAGES);
	}
	gale_loop_kick(to);
}

static struct gale_parcel *reverse(struct gale_parcel *parcel)
{
	struct gale_parcel *reversed = NULL;

	while (parcel) {
		struct gale_parcel *next = parcel->next;

		parcel->next = reversed;
		reversed = parcel;
		parcel = next;
	}
	return reversed;
}

void gale_ports_receive(struct gale_loop *loop)
{
	int count = MESSAGES_PER_ROUND;
	struct gale_ring_slot *slot;

	while (count-- && (slot = gale_ring_peek(&loop->ring))) {
		struct envelope envelope = *(struct envelope *)slot->payload;
		struct gale_message *message = &envelope.message;

		gale_ring_release(&loop->ring, slot);
		message->heads = reverse(message->heads);
		envelope.port->receive(loop, envelope.port, message);
		gale_parcel_free(loop, message->heads);
		gale_parcel_free(loop, message->trailer);
	}
}
