/* SPDX-License-Identifier: GPL-2.0 */
/* The TLS of one connection. Its loop owns it, but for a key that is being renewed. */
#ifndef GALE_TLS_SESSION_H
#define GALE_TLS_SESSION_H

#include "fw/net/reader.h"
#include "tls/key.h"
#include "tls/tls.h"

enum gale_tls_key_state {
	GALE_KEY_GOOD,
	GALE_KEY_RENEWING, /* a worker owns the key */
	GALE_KEY_LOST,
};

struct gale_tls_direction {
	struct gale_tls_key key;
	u8 state;
};

struct gale_tls_session {
	struct gale_layer layer;
	struct gale_conn *conn;

	/* Of the record that is coming. */
	u8 prefix[GALE_TLS_MAX_PREFIX];
	u32 have;
	struct gale_tls_control control;

	struct gale_tls_direction receive, send;
	struct work_struct renewer;
	u64 sent_at;
	u32 burst; /* bytes sent since the last pause, up to a limit */
	u16 most_text;
	u8 alert; /* to end with */
	bool owes_update; /* a KeyUpdate is due */
	bool asks, has_asked; /* for the peer's */

	/* Until the handshake is over. */
	struct gale_tls_purpose purpose;
	struct gale_handshake *handshake;
	struct gale_tls_letter *letter; /* the record that is coming */
	bool has_spoken;

	struct gale_tls_outcome outcome;
	char *names; /* holds its strings */
};

/* The records that one key may protect. */
extern unsigned long gale_tls_key_records;

static inline struct gale_tls_session *gale_tls_session_of(struct gale_layer *layer)
{
	return container_of(layer, struct gale_tls_session, layer);
}

static inline struct gale_loop *gale_tls_loop(const struct gale_tls_session *session)
{
	return session->conn->task.loop;
}

/* session.c. The first breaks the connection; alert is 0 if the peer needs none. */
void gale_tls_fail(struct gale_tls_session *session, enum gale_reason reason,
		   enum gale_tls_alert alert);
void gale_tls_renew(struct gale_tls_session *session, struct gale_tls_direction *direction);
/* If the key cannot be used now, the connection runs again when it may be, or is broken. */
bool gale_tls_has_key(struct gale_tls_session *session, struct gale_tls_direction *direction);
/* Reads on until the prefix has this many bytes. */
bool gale_tls_read_prefix(struct gale_tls_session *session, struct gale_reader *socket, u32 length);

/* handshake.c, open.c and seal.c */
void gale_tls_shake(struct gale_tls_session *session, struct gale_reader *socket);
void gale_tls_open(struct gale_tls_session *session, struct gale_reader *socket);
bool gale_tls_seal(struct gale_layer *layer);

#endif
