// SPDX-License-Identifier: GPL-2.0
/* From records to plain text. */
#include "fw/net/budget.h"
#include "tls/room.h"
#include "tls/session.h"

/* Before other connections have a turn. */
#define RECORDS_PER_RUN 64

static bool refuse(struct gale_tls_session *session, enum gale_tls_alert alert)
{
	gale_tls_fail(session,
		      alert == GALE_ALERT_INTERNAL_ERROR ? GALE_NO_MEMORY : GALE_BAD_RECORD, alert);
	return false;
}

/* Lists a record that has all come and lies in few pieces, and takes it from the socket. */
static bool list_in_place(struct gale_reader *socket, u32 length, struct scatterlist *list)
{
	struct gale_reader ahead = *socket;
	u32 count;

	if (socket->available < length)
		return false;
	for (count = 0; length; count++) {
		u32 part;

		/* Bytes that can change might do so between their check and their use. */
		if (count == GALE_TLS_MAX_PIECES || !gale_reader_peek(&ahead) || !ahead.stable)
			return false;
		part = min(length, ahead.length);
		gale_tls_point_at(++list, ahead.data, part);
		gale_reader_skip(&ahead, part);
		length -= part;
	}
	sg_mark_end(list);
	*socket = ahead;
	return true;
}

/* A part that stayed in the socket could keep its window shut against the rest. */
static bool collect(struct gale_tls_session *session, struct gale_reader *socket, u32 prefix_length)
{
	const struct gale_chain *room = &session->layer.partial;
	u32 offset, part;

	while ((offset = session->have - prefix_length) < room->bytes) {
		u8 *to = gale_tls_room_at(room, offset, &part);

		if (!gale_reader_peek(socket))
			return false;
		part = min(part, socket->length);
		memcpy(to, socket->data, part);
		gale_reader_skip(socket, part);
		session->have += part;
	}
	return true;
}

/* Takes the padding and the inner type off *length. Returns 0 if there is no type. */
static u8 inner_type(const struct gale_chain *room, u32 *length)
{
	u8 type = 0;
	u32 unused;

	while (*length && !type)
		type = *gale_tls_room_at(room, --*length, &unused);
	return type;
}

static void heed_events(struct gale_tls_session *session)
{
	u8 events = session->control.events;

	session->control.events = 0;
	if (events & GALE_TLS_PEER_FAILED)
		gale_tls_fail(session, GALE_PEER_ALERT, 0);
	if (events & GALE_TLS_PEER_CLOSED)
		session->layer.ended = true;
	if (events & GALE_TLS_PEER_RENEWED) {
		session->has_asked = false;
		gale_tls_renew(session, &session->receive);
	}
	if (events & GALE_TLS_PEER_ASKS && !session->layer.closing)
		session->owes_update = session->layer.owes = true;
}

static enum gale_tls_alert deliver(struct gale_tls_session *session, u32 length)
{
	struct gale_tls_suite suite = session->receive.key.suite;
	struct gale_layer *layer = &session->layer;
	const struct bio_vec *slice = layer->partial.first->slices;
	u8 type = suite.legacy ? session->prefix[0] : inner_type(&layer->partial, &length);
	enum gale_tls_alert alert = gale_tls_control_begin(&session->control, suite, type, length);

	for (; length && !alert; slice++) {
		u32 part = min(length, slice->bv_len);

		length -= part;
		if (unlikely(type != GALE_TLS_DATA))
			alert = gale_tls_control_read(&session->control, suite, type,
						      gale_slice_address(slice), part, length);
		else if (!gale_chain_share(&gale_tls_loop(session)->store, &layer->plain,
					   slice->bv_page, slice->bv_offset, part))
			alert = GALE_ALERT_INTERNAL_ERROR;
	}
	return alert;
}

static void watch_key(struct gale_tls_session *session)
{
	const struct gale_tls_key *key = &session->receive.key;

	if (likely(key->secret.sequence < gale_tls_key_records) || key->suite.legacy ||
	    session->has_asked || session->layer.closing)
		return;
	session->asks = session->has_asked = true;
	session->owes_update = session->layer.owes = true;
}

/* Returns whether it has taken a whole record. */
static bool open_record(struct gale_tls_session *session, struct gale_reader *socket)
{
	struct gale_tls_key *key = &session->receive.key;
	u32 prefix_length = gale_tls_prefix_length(key->suite), length;
	struct gale_chain *room = &session->layer.partial;
	struct gale_loop *loop = gale_tls_loop(session);
	struct gale_tls_job *job = gale_tls_job(loop);
	struct scatterlist *from = job->from;
	enum gale_tls_alert alert;
	int error;

	if (!gale_tls_read_prefix(session, socket, GALE_TLS_HEADER))
		return false;
	alert = gale_tls_check(key->suite, session->prefix);
	if (unlikely(alert))
		return refuse(session, alert);
	if (!gale_tls_read_prefix(session, socket, prefix_length))
		return false;
	length = gale_tls_record_length(session->prefix) - prefix_length;
	if (!gale_tls_room_take(loop, room, length))
		return refuse(session, GALE_ALERT_INTERNAL_ERROR);
	if (session->have > prefix_length || !list_in_place(socket, length, from)) {
		if (!collect(session, socket, prefix_length))
			return false;
		from = job->to;
	}
	session->have = 0;
	loop->effort += 1 + length / SZ_2K;
	gale_tls_room_list(room, 0, job->to);
	error = gale_tls_key_apply(key, job, session->prefix, from, length, false);
	if (unlikely(error))
		return refuse(session, error == -EBADMSG ? GALE_ALERT_BAD_RECORD_MAC :
							   GALE_ALERT_INTERNAL_ERROR);
	alert = deliver(session, length - GALE_TLS_TAG);
	gale_chain_clear(&loop->store, room);
	if (unlikely(alert))
		return refuse(session, alert);
	watch_key(session);
	if (unlikely(session->control.events))
		heed_events(session);
	return true;
}

void gale_tls_open(struct gale_tls_session *session, struct gale_reader *socket)
{
	/* A reader may need a frame that is longer than one record before it takes any of it. */
	u32 enough = max_t(u32, gale_window() / 2, 2 * GALE_TLS_MAX_TEXT), count;
	struct gale_layer *layer = &session->layer;

	for (count = 0; count < RECORDS_PER_RUN && socket->available; count++) {
		if (layer->plain.bytes >= enough || layer->ended || layer->failed)
			break;
		if (!gale_tls_has_key(session, &session->receive)) {
			layer->waiting = !layer->failed;
			break;
		}
		if (!open_record(session, socket))
			break;
	}
}
