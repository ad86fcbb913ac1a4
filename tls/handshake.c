// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's side of its handshake. Only galed knows which record is the last, so it is given
 * one at a time, and what follows stays in the socket.
 */
#include "fw/net/budget.h"
#include "tls/queue.h"
#include "tls/session.h"

static void hand_over(struct gale_tls_session *session)
{
	enum gale_reason reason = GALE_OK;

	if (!session->handshake)
		reason = gale_handshake_begin(&session->handshake, &session->conn->task,
					      &session->purpose);
	if (reason) {
		gale_tls_fail(session, reason, GALE_ALERT_INTERNAL_ERROR);
		return;
	}
	gale_handshake_post(session->handshake, session->letter);
	session->letter = NULL;
	session->have = 0;
}

static bool read_record(struct gale_tls_session *session, struct gale_reader *socket)
{
	enum gale_tls_alert alert;
	u32 length, part;

	if (!gale_tls_read_prefix(session, socket, GALE_TLS_HEADER))
		return false;
	alert = gale_tls_check_early(session->prefix);
	if (alert) {
		gale_tls_fail(session, GALE_BAD_RECORD, alert);
		return false;
	}
	length = gale_tls_record_length(session->prefix);
	session->letter = session->letter ?: gale_tls_letter_new(length);
	if (!session->letter) {
		gale_tls_fail(session, GALE_NO_MEMORY, GALE_ALERT_INTERNAL_ERROR);
		return false;
	}
	memcpy(session->letter->bytes, session->prefix, GALE_TLS_HEADER);
	part = min(length - session->have, socket->available);
	if (!gale_reader_copy(socket, session->letter->bytes + session->have, part))
		return false;
	gale_reader_skip(socket, part);
	session->have += part;
	return session->have == length;
}

static void establish(struct gale_tls_session *session, struct gale_tls_reply *reply)
{
	const struct gale_tls_result *result = &reply->result;

	swap(session->receive.key, reply->receive);
	swap(session->send.key, reply->send);
	swap(session->names, reply->names);
	session->most_text = result->most_text;
	session->outcome = (struct gale_tls_outcome){
		.protocol = result->protocol,
		.client_ca_id = result->client_ca_id,
		.server_name = session->names ?: "",
		.subject = session->names ? session->names + result->name_length + 1 : "",
		.subject_length = result->subject_length,
	};
	session->layer.ready = true;
	gale_count(result->resumed ? GALE_COUNT_TLS_RESUMED : GALE_COUNT_TLS_HANDSHAKES);
	gale_handshake_leave(session->handshake);
	session->handshake = NULL;
}

static void take_reply(struct gale_tls_session *session, struct gale_tls_reply *reply)
{
	const struct gale_tls_result *result = &reply->result;
	struct gale_pen pen;

	gale_pen_open(&pen, &gale_tls_loop(session)->store);
	gale_pen_write(&pen, reply->output, result->output_length);
	session->has_spoken |= !!result->output_length;
	if (result->progress == GALE_TLS_DONE)
		establish(session, reply);
	if (!gale_pen_close(&pen, &session->layer.wire))
		gale_tls_fail(session, GALE_NO_MEMORY, 0);
	else if (result->progress == GALE_TLS_REFUSED)
		gale_tls_fail(session, GALE_HANDSHAKE_FAILED, 0);
	gale_tls_reply_free(reply);
}

/* Returns whether it is the peer's turn. */
static bool follow_galed(struct gale_tls_session *session)
{
	struct gale_handshake_news news =
		gale_handshake_look(session->handshake, gale_tls_loop(session)->now);

	if (news.reply)
		take_reply(session, news.reply);
	else if (news.failure)
		gale_tls_fail(session, news.failure, GALE_ALERT_INTERNAL_ERROR);
	else if (news.look_at)
		gale_task_run_by(&session->conn->task, news.look_at);
	session->layer.waiting = news.look_at;
	return !news.look_at && !session->layer.ready && !session->layer.failed;
}

void gale_tls_shake(struct gale_tls_session *session, struct gale_reader *socket)
{
	bool speaks_first = !session->handshake && session->purpose.server_id;

	if (session->handshake && !follow_galed(session))
		return;
	if (!speaks_first && !read_record(session, socket))
		return;
	hand_over(session);
	if (!session->layer.failed)
		follow_galed(session);
	/* galed may have been quick enough for that look, and has then woken the connection. */
	session->layer.waiting = !session->layer.ready && !session->layer.failed;
}
