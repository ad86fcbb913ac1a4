// SPDX-License-Identifier: GPL-2.0
/* From plain text to records. */
#include "fw/net/budget.h"
#include "tls/room.h"
#include "tls/session.h"

/*
 * A record is of no use until all of it has come. So after a pause, when TCP starts slowly, each
 * fits one segment.
 */
#define FIRST_RECORDS 1360
#define FIRST_BYTES SZ_32K
#define PAUSE MSEC_PER_SEC
/* Up to here a copy costs less than one more step of the cipher. */
#define COPIED_UP_TO 1024

#define WARNING 1
#define FATAL 2

static bool seal_note(struct gale_tls_session *session, u8 type, const void *text, u32 length)
{
	struct gale_tls_job *job = gale_tls_job(gale_tls_loop(session));
	struct gale_tls_key *key = &session->send.key;
	struct gale_layer *layer = &session->layer;
	u32 prefix_length = gale_tls_prefix_length(key->suite);
	u8 *body = layer->note + prefix_length;

	memcpy(body, text, length);
	body[length] = type;
	length += !key->suite.legacy;
	gale_tls_write_prefix(layer->note, key->suite, key->secret.sequence, type, length);
	gale_tls_point_at(job->to + 1, body, length + GALE_TLS_TAG);
	sg_mark_end(job->to + 1);
	if (gale_tls_key_apply(key, job, layer->note, job->to, length, true))
		return false;
	layer->note_start = 0;
	layer->note_end = prefix_length + length + GALE_TLS_TAG;
	return true;
}

static bool seal_alert(struct gale_tls_session *session)
{
	u8 alert[] = { session->alert ? FATAL : WARNING, session->alert };

	session->layer.owes = !seal_note(session, GALE_TLS_ALERT, alert, sizeof(alert));
	return !session->layer.owes;
}

/* Once galed has spoken, the peer may expect keys that only galed has. */
static bool write_early_alert(struct gale_tls_session *session)
{
	const u8 record[] = { GALE_TLS_ALERT, 3, 3, 0, 2, FATAL, session->alert };
	struct gale_layer *layer = &session->layer;

	layer->owes = false;
	if (session->alert && !session->has_spoken) {
		memcpy(layer->note, record, sizeof(record));
		layer->note_end = sizeof(record);
	}
	return true;
}

static bool seal_key_update(struct gale_tls_session *session)
{
	const u8 message[] = { GALE_TLS_KEY_UPDATE, 0, 0, 1, session->asks };

	if (!seal_note(session, GALE_TLS_HANDSHAKE, message, sizeof(message)))
		return false;
	session->layer.owes = session->owes_update = session->asks = false;
	gale_tls_renew(session, &session->send);
	return true;
}

static bool seal_farewell(struct gale_tls_session *session)
{
	struct gale_conn *conn = session->conn;
	u32 length = strnlen(conn->farewell,
			     sizeof(session->layer.note) - GALE_TLS_MAX_PREFIX - GALE_TLS_TAG);

	if (!seal_note(session, GALE_TLS_DATA, conn->farewell, length))
		return false;
	conn->farewell = conn->farewell[length] ? conn->farewell + length : NULL;
	return true;
}

/* Returns how many of the first length bytes it has listed, and the entry of the last. */
static u32 list_text(const struct gale_chain *out, u32 length, struct scatterlist **list)
{
	const struct gale_block *block = out->first;
	u32 index = block->first, listed = 0, count;

	for (count = 0; listed < length && count < GALE_TLS_MAX_PIECES; count++, index++) {
		const struct bio_vec *slice;
		u32 part;

		if (index == block->end) {
			block = block->next;
			index = block->first;
		}
		slice = &block->slices[index];
		part = min(slice->bv_len, length - listed);
		gale_tls_point(++*list, slice->bv_page, slice->bv_offset, part);
		listed += part;
	}
	return listed;
}

static u8 *copy_listed(u8 *to, struct scatterlist *entry, const struct scatterlist *last)
{
	for (; entry <= last; to += entry->length, entry++)
		memcpy(to, sg_virt(entry), entry->length);
	return to;
}

static bool seal_record(struct gale_tls_session *session, u32 most)
{
	struct gale_tls_key *key = &session->send.key;
	struct gale_loop *loop = gale_tls_loop(session);
	struct gale_tls_job *job = gale_tls_job(loop);
	struct gale_chain *out = &session->conn->out, room = {};
	struct scatterlist *from = job->from, *last = from;
	u32 text = list_text(out, min(most, out->bytes), &last), length = text + !key->suite.legacy;
	u32 prefix_length = gale_tls_prefix_length(key->suite);
	u8 *prefix;

	if (!gale_tls_room_take(loop, &room, prefix_length + length + GALE_TLS_TAG))
		return false;
	prefix = gale_slice_address(room.first->slices);
	gale_tls_write_prefix(prefix, key->suite, key->secret.sequence, GALE_TLS_DATA, length);
	gale_tls_room_list(&room, prefix_length, job->to);
	if (text <= COPIED_UP_TO) {
		*copy_listed(prefix + prefix_length, from + 1, last) = GALE_TLS_DATA;
		from = job->to;
	} else {
		job->type = GALE_TLS_DATA;
		gale_tls_point_at(++last, &job->type, 1);
		sg_mark_end(last);
	}
	if (unlikely(gale_tls_key_apply(key, job, prefix, from, length, true))) {
		gale_chain_clear(&loop->store, &room);
		return false;
	}
	gale_chain_drop(&loop->store, out, text);
	gale_chain_move(&loop->store, &session->layer.wire, &room);
	session->burst = min_t(u32, session->burst + text, FIRST_BYTES);
	loop->effort += text / SZ_2K;
	return true;
}

static bool is_worn(const struct gale_tls_key *key)
{
	return unlikely(key->secret.sequence >= gale_tls_key_records) && key->secret.sequence &&
	       !key->suite.legacy;
}

static bool seal_text(struct gale_tls_session *session)
{
	u32 enough = gale_window() / 2;
	u64 now = gale_tls_loop(session)->now;

	if (now >= session->sent_at + PAUSE)
		session->burst = 0;
	session->sent_at = now;
	while (session->conn->out.bytes && session->layer.wire.bytes < enough &&
	       !is_worn(&session->send.key)) {
		u32 most = session->burst < FIRST_BYTES ? FIRST_RECORDS : GALE_TLS_MAX_TEXT;

		if (!seal_record(session, min_t(u32, most, session->most_text)))
			break;
	}
	return session->layer.wire.bytes;
}

bool gale_tls_seal(struct gale_layer *layer)
{
	struct gale_tls_session *session = gale_tls_session_of(layer);

	if (unlikely(!layer->ready))
		return write_early_alert(session);
	if (!gale_tls_has_key(session, &session->send))
		return false;
	if (unlikely(layer->closing || layer->failed))
		return layer->owes && seal_alert(session);
	if (unlikely(session->owes_update) || is_worn(&session->send.key))
		return seal_key_update(session);
	return likely(session->conn->out.bytes) ? seal_text(session) : seal_farewell(session);
}
