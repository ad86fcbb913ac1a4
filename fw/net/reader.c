// SPDX-License-Identifier: GPL-2.0
#include "fw/net/compat.h"
#include "fw/net/reader.h"

#define LONG_SEGMENT (SZ_16K + 1)

/* Lets the layer read the socket, and turns the reader to the plain text. */
static noinline void enter_layer(struct gale_reader *reader)
{
	struct gale_layer *layer = reader->conn->layer;

	reader->block = NULL;
	if (reader->skb)
		layer->mark = reader->skb->mark;
	layer->ops->receive(layer, reader);
	reader->conn->layer_sends = gale_layer_has_output(layer);
	layer->position = reader->position;
	layer->left = reader->available;
	reader->eof = !layer->failed && (layer->ended || (reader->eof && !layer->left));
	reader->available = layer->plain.bytes;
	reader->position = reader->next_position = reader->length = reader->fragments_left = 0;
	reader->skb = NULL;
	reader->block = layer->plain.first;
	reader->slice = reader->block ? reader->block->first : 0;
}

static noinline void leave_layer(struct gale_reader *reader)
{
	struct gale_loop *loop = reader->conn->task.loop;
	struct gale_layer *layer = reader->conn->layer;

	gale_chain_drop(&loop->store, &layer->plain, reader->position);
	/* Short records that nobody reads would each pin a page. */
	gale_loop_tighten(loop, &layer->plain, 2, 16);
	reader->position = layer->position;
	reader->available += layer->left + layer->partial.bytes;
}

bool gale_reader_open(struct gale_reader *reader, struct gale_conn *conn)
{
	struct sock *sk = conn->sk;
	const struct tcp_sock *tp = tcp_sk(sk);

	if (!gale_conn_lock(conn))
		return false;
	reader->conn = conn;
	reader->position = tp->copied_seq;
	reader->available = tp->rcv_nxt - tp->copied_seq;
	reader->eof = sock_flag(sk, SOCK_DONE);
	if (reader->eof && reader->available)
		reader->available--;
	if (unlikely(tp->urg_data)) {
		reader->available = 0;
		reader->eof = false;
	}
	reader->length = reader->fragments_left = 0;
	reader->skb = skb_peek(&sk->sk_receive_queue);
	conn->blocked = false;
	if (unlikely(conn->layer))
		enter_layer(reader);
	if (unlikely(gale_conn_has_output(conn)))
		gale_conn_flush(conn);
	return true;
}

/* A new client's ACK waits for a reply. If none is due, the client may be waiting for the ACK. */
static void acknowledge_early(struct sock *sk)
{
	if (!inet_csk_in_pingpong_mode(sk))
		return;
	inet_csk_exit_pingpong_mode(sk);
	if (inet_csk_ack_scheduled(sk))
		inet_csk(sk)->icsk_ack.pending |= ICSK_ACK_PUSHED;
}

/*
 * For a short message that is all there is, in a lively exchange with a wide window,
 * tcp_read_done() reads the clock only to find nothing due. It still frees another CPU's buffers
 * best. Returns whether the message is gone.
 */
static bool drop_lone_message(struct sock *sk, u32 length)
{
	struct sk_buff *skb = __skb_peek(&sk->sk_receive_queue);
	struct tcp_sock *tp = tcp_sk(sk);

	if (skb_queue_len(&sk->sk_receive_queue) != 1 || tp->copied_seq + length != tp->rcv_nxt ||
	    length >= LONG_SEGMENT || skb->alloc_cpu != smp_processor_id() ||
	    !inet_csk_in_pingpong_mode(sk) || tcp_receive_window(tp) <= tp->rcv_ssthresh / 2)
		return false;
	WRITE_ONCE(tp->copied_seq, tp->rcv_nxt);
	/* Or the tuning of the receive buffer would take many such messages for one burst. */
	tp->rcvq_space.seq += length;
	__skb_unlink(skb, &sk->sk_receive_queue);
	napi_consume_skb(skb, NAPI_POLL_WEIGHT);
	return true;
}

static void tell_tcp_read(struct sock *sk, u32 length, enum gale_ack ack)
{
	if (likely(ack == GALE_ACK_WITH_REPLY)) {
		/* After two short segments TCP fears that their sender waits, but it has said all. */
		inet_csk(sk)->icsk_ack.pending &= ~ICSK_ACK_PUSHED2;
		if (likely(drop_lone_message(sk, length)))
			return;
	} else if (!tcp_sk(sk)->bytes_sent) {
		acknowledge_early(sk);
	}
	tcp_read_done(sk, length);
}

/*
 * TCP acknowledges at once whatever is longer than the peer's segments. Between messages it is
 * told that they are long, so a message of a few segments is treated like one of a single one.
 */
void gale_reader_close(struct gale_reader *reader, enum gale_ack ack)
{
	struct gale_conn *conn = reader->conn;
	struct inet_connection_sock *icsk = inet_csk(conn->sk);
	u32 consumed;

	if (unlikely(conn->layer))
		leave_layer(reader);
	consumed = reader->position - tcp_sk(conn->sk)->copied_seq;
	if (unlikely(icsk->icsk_ack.rcv_mss != LONG_SEGMENT) || !conn->segment_size)
		conn->segment_size = icsk->icsk_ack.rcv_mss;
	if (unlikely(reader->available || conn->segment_size > LONG_SEGMENT))
		ack = GALE_ACK_PROMPTLY;
	icsk->icsk_ack.rcv_mss = ack == GALE_ACK_WITH_REPLY ? LONG_SEGMENT : conn->segment_size;
	if (consumed) {
		tell_tcp_read(conn->sk, consumed, ack);
		conn->task.loop->effort += consumed / SZ_8K;
		gale_count_add(conn->ops->rx_bytes, consumed);
	}
	if (ack != GALE_ACK_PROMPTLY) {
		icsk->icsk_ack.rcv_mss = LONG_SEGMENT;
		icsk->icsk_ack.last_seg_size = 0;
	}
	gale_conn_unlock(conn);
}

/* A reference keeps neither a slab's object nor the rest of a large page that is not compound. */
static struct page *page_to_share(const u8 *data, u32 length)
{
	struct page *page = virt_to_head_page(data);

	if (PageSlab(page) || !page_ref_count(page) ||
	    data + length > (u8 *)page_address(page) + page_size(page))
		return NULL;
	return page;
}

static void set_piece(struct gale_reader *reader, const u8 *data, u32 length, bool in_page)
{
	reader->data = data;
	reader->length = min(length, reader->available);
	reader->page = in_page && length >= GALE_COPY_BELOW ? page_to_share(data, length) : NULL;
}

static void enter_fragment(struct gale_reader *reader, u32 offset)
{
	const skb_frag_t *fragment = reader->fragments++;
	u32 length = skb_frag_size(fragment) - offset;

	set_piece(reader, skb_frag_address(fragment) + offset, length, true);
	reader->fragments_left--;
	reader->next_position = reader->position + length;
}

/* Looks in the buffer's own head and fragments, and takes their size off the offset. */
static bool find_in(struct gale_reader *reader, const struct sk_buff *skb, u32 *offset)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	u32 size = skb_headlen(skb);

	reader->fragments_left = 0;
	if (*offset < size) {
		set_piece(reader, skb->data + *offset, size - *offset, skb->head_frag);
		reader->stable = true;
		return true;
	}
	*offset -= size;
	reader->fragments = info->frags;
	reader->stable = !(info->flags & SKBFL_SHARED_FRAG);
	for (reader->fragments_left = info->nr_frags; reader->fragments_left;
	     reader->fragments_left--, reader->fragments++) {
		size = skb_frag_size(reader->fragments);
		if (*offset < size) {
			enter_fragment(reader, *offset);
			return true;
		}
		*offset -= size;
	}
	return false;
}

static noinline void find_in_layer(struct gale_reader *reader)
{
	const struct bio_vec *slice;
	u32 offset;

	for (;;) {
		slice = &reader->block->slices[reader->slice];
		offset = reader->position - reader->next_position;
		if (offset < slice->bv_len)
			break;
		reader->next_position += slice->bv_len;
		if (++reader->slice == reader->block->end) {
			reader->block = reader->block->next;
			reader->slice = reader->block->first;
		}
	}
	reader->data = (u8 *)page_address(slice->bv_page) + slice->bv_offset + offset;
	reader->length = slice->bv_len - offset;
	reader->page = reader->length >= GALE_COPY_BELOW ? slice->bv_page : NULL;
	reader->stable = true;
}

bool gale_reader_find(struct gale_reader *reader)
{
	const struct sk_buff_head *queue = &reader->conn->sk->sk_receive_queue;
	struct sk_buff *skb = reader->skb;
	u32 offset;

	if (reader->fragments_left && reader->position == reader->next_position &&
	    skb_frag_size(reader->fragments)) {
		enter_fragment(reader, 0);
		return true;
	}
	while (skb && reader->position - TCP_SKB_CB(skb)->seq >= skb->len)
		skb = skb_peek_next(skb, queue);
	reader->skb = skb;
	offset = skb ? reader->position - TCP_SKB_CB(skb)->seq : 0;
	while (skb && gale_skb_readable(skb)) {
		if (find_in(reader, skb, &offset))
			return true;
		for (skb = skb_shinfo(skb)->frag_list; skb && offset >= skb->len; skb = skb->next)
			offset -= skb->len;
	}
	if (reader->conn->layer && reader->block) {
		find_in_layer(reader);
		return true;
	}
	/* Only memory of a device, which no socket of Gale's asks for, gets here. */
	WARN_ON_ONCE(!skb);
	reader->conn->broken = GALE_INTERNAL;
	reader->available = 0;
	reader->eof = false;
	return false;
}

bool gale_reader_copy(const struct gale_reader *reader, u8 *to, u32 length)
{
	struct gale_reader ahead = *reader;

	while (length) {
		u32 part;

		if (!gale_reader_peek(&ahead))
			return false;
		part = min(length, ahead.length);
		memcpy(to, ahead.data, part);
		gale_reader_skip(&ahead, part);
		to += part;
		length -= part;
	}
	return true;
}
