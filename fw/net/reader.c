// SPDX-License-Identifier: GPL-2.0
#include "fw/net/compat.h"
#include "fw/net/reader.h"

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
	reader->length = 0;
	reader->skb = skb_peek(&sk->sk_receive_queue);
	conn->blocked = false;
	if (unlikely(gale_conn_has_output(conn)))
		gale_conn_flush(conn);
	return true;
}

void gale_reader_close(struct gale_reader *reader)
{
	struct gale_conn *conn = reader->conn;
	u32 consumed = reader->position - tcp_sk(conn->sk)->copied_seq;

	if (consumed) {
		tcp_read_done(conn->sk, consumed);
		conn->task.loop->effort += consumed / SZ_8K;
		gale_count_add(conn->ops->rx_bytes, consumed);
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
	reader->page = in_page ? page_to_share(data, length) : NULL;
}

/* Looks in the buffer's own head and fragments, and takes their size off the offset. */
static bool find_in(struct gale_reader *reader, const struct sk_buff *skb, u32 *offset)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	u32 size = skb_headlen(skb), index;

	if (*offset < size) {
		set_piece(reader, skb->data + *offset, size - *offset, skb->head_frag);
		reader->stable = true;
		return true;
	}
	*offset -= size;
	for (index = 0; index < info->nr_frags; index++) {
		size = skb_frag_size(&info->frags[index]);
		if (*offset < size) {
			set_piece(reader, skb_frag_address(&info->frags[index]) + *offset,
				  size - *offset, true);
			reader->stable = !(info->flags & SKBFL_SHARED_FRAG);
			return true;
		}
		*offset -= size;
	}
	return false;
}

bool gale_reader_find(struct gale_reader *reader)
{
	const struct sk_buff_head *queue = &reader->conn->sk->sk_receive_queue;
	struct sk_buff *skb = reader->skb;
	u32 offset;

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
