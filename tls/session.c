// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>

#include "fw/net/budget.h"
#include "tls/queue.h"
#include "tls/session.h"

/* AES-GCM is safe for 2^24.5 full records. */
unsigned long gale_tls_key_records __read_mostly = 1 << 23;
module_param_named(tls_key_records, gale_tls_key_records, ulong, 0444);
MODULE_PARM_DESC(tls_key_records, "the records after which a TLS 1.3 key is replaced");

void gale_tls_fail(struct gale_tls_session *session, enum gale_reason reason,
		   enum gale_tls_alert alert)
{
	struct gale_layer *layer = &session->layer;

	if (layer->failed)
		return;
	layer->failed = true;
	layer->waiting = false;
	layer->owes = alert && !layer->closing;
	session->alert = alert;
	session->conn->broken = reason;
	gale_chain_clear(&gale_tls_loop(session)->store, &layer->plain);
}

static void renew_if_due(struct gale_tls_direction *direction)
{
	if (smp_load_acquire(&direction->state) == GALE_KEY_RENEWING)
		smp_store_release(&direction->state, gale_tls_key_renew(&direction->key) ?
							     GALE_KEY_LOST :
							     GALE_KEY_GOOD);
}

static void renew_keys(struct work_struct *work)
{
	struct gale_tls_session *session = container_of(work, struct gale_tls_session, renewer);

	renew_if_due(&session->receive);
	renew_if_due(&session->send);
	gale_task_wake(&session->conn->task);
}

void gale_tls_renew(struct gale_tls_session *session, struct gale_tls_direction *direction)
{
	gale_count(GALE_COUNT_TLS_KEY_UPDATES);
	smp_store_release(&direction->state, GALE_KEY_RENEWING);
	queue_work(gale_workers, &session->renewer);
}

bool gale_tls_has_key(struct gale_tls_session *session, struct gale_tls_direction *direction)
{
	u8 state = smp_load_acquire(&direction->state);

	if (likely(state == GALE_KEY_GOOD && gale_tls_key_is_usable(&direction->key)))
		return true;
	if (state == GALE_KEY_LOST)
		gale_tls_fail(session, GALE_NO_MEMORY, 0);
	else if (state == GALE_KEY_GOOD)
		gale_task_run_soon(&session->conn->task);
	return false;
}

bool gale_tls_read_prefix(struct gale_tls_session *session, struct gale_reader *socket, u32 length)
{
	while (session->have < length && gale_reader_peek(socket)) {
		session->prefix[session->have++] = *socket->data;
		gale_reader_skip(socket, 1);
	}
	return session->have >= length;
}

static void receive(struct gale_layer *layer, struct gale_reader *socket)
{
	struct gale_tls_session *session = gale_tls_session_of(layer);

	layer->waiting = false;
	if (unlikely(!layer->ready) && !layer->failed)
		gale_tls_shake(session, socket);
	if (likely(layer->ready))
		gale_tls_open(session, socket);
	/* Closing over unread input is a reset, which could overtake the alert. */
	if (unlikely(layer->failed || layer->ended))
		gale_reader_skip(socket, socket->available);
}

static void session_free(struct gale_layer *layer)
{
	struct gale_tls_session *session = gale_tls_session_of(layer);

	if (session->handshake)
		gale_handshake_leave(session->handshake);
	cancel_work_sync(&session->renewer);
	gale_tls_letter_free(session->letter);
	gale_tls_key_wipe(&session->receive.key);
	gale_tls_key_wipe(&session->send.key);
	gale_free(session->names);
	gale_budget_charge(-kmalloc_size_roundup(sizeof(*session)));
	kfree(session);
}

static const struct gale_layer_ops session_ops = {
	.receive = receive,
	.seal = gale_tls_seal,
	.free = session_free,
};

static bool begin(struct gale_conn *conn, const struct gale_tls_purpose *purpose)
{
	struct gale_tls_session *session = NULL;

	if (!gale_fault(GALE_FAULT_TLS))
		session = kzalloc(sizeof(*session), GFP_ATOMIC | __GFP_NOWARN);
	if (!session)
		return false;
	gale_budget_charge(kmalloc_size_roundup(sizeof(*session)));
	session->layer.ops = &session_ops;
	session->conn = conn;
	session->purpose = *purpose;
	session->control.from_server = purpose->server_id;
	INIT_WORK(&session->renewer, renew_keys);
	conn->layer = &session->layer;
	return true;
}

bool gale_tls_accept(struct gale_conn *conn, const struct gale_listen_config *listener)
{
	return begin(conn, &(struct gale_tls_purpose){ .listener = listener->name_bit,
						       .protocols = listener->protocols });
}

bool gale_tls_connect(struct gale_conn *conn, u64 server_id, const struct gale_address *server)
{
	return begin(conn, &(struct gale_tls_purpose){ .server_id = server_id, .server = *server });
}

const struct gale_tls_outcome *gale_tls_outcome(const struct gale_conn *conn)
{
	return conn->layer && conn->layer->ready ? &gale_tls_session_of(conn->layer)->outcome :
						   NULL;
}
