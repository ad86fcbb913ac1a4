/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What stands between a socket and the plain text of its connection, as TLS does. Above it, a
 * reader and a connection's out hold plain text, and written counts that.
 */
#ifndef GALE_NET_LAYER_H
#define GALE_NET_LAYER_H

#include "lib/chain.h"

struct gale_layer;
struct gale_reader;

/* The first two run in the connection's loop, with its socket locked. */
struct gale_layer_ops {
	/* Turns the socket's bytes into plain. It takes a part of a unit too. */
	void (*receive)(struct gale_layer *layer, struct gale_reader *socket);
	/*
	 * With wire and note empty, fills them with what it owes, or from the connection's out or
	 * farewell. Fails if it can do nothing for now.
	 */
	bool (*seal)(struct gale_layer *layer);
	/* In a worker, before the connection is freed. */
	void (*free)(struct gale_layer *layer);
};

/* The connection's loop owns it. */
struct gale_layer {
	const struct gale_layer_ops *ops;
	struct gale_chain partial; /* memory for a unit that has not come whole */
	struct gale_chain plain; /* received, and not yet read */
	struct gale_chain wire; /* sealed, and not yet taken by the socket */
	u32 position, left; /* in the socket, while a reader is open */
	u32 mark; /* of the packet that it last began to read from */

	bool ready; /* it carries plain text */
	bool waiting; /* it can take no input now, and will wake the connection */
	bool ended; /* the peer has said that it sends no more */
	bool owes; /* it has something of its own to send */
	bool closing; /* that is, or was, the news that nothing more follows */
	bool failed; /* or of the failure for which the connection is broken */

	/* Sent behind wire. It lets an error or an end go out without an allocation. */
	u8 note_start, note_end;
	u8 note[160];
};

static inline bool gale_layer_has_output(const struct gale_layer *layer)
{
	return layer->wire.bytes || layer->note_start < layer->note_end || layer->owes;
}

#endif
