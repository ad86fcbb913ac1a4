/* SPDX-License-Identifier: GPL-2.0 */
/* Each loop's memory for records. */
#ifndef GALE_TLS_ROOM_H
#define GALE_TLS_ROOM_H

#include "fw/net/loop.h"
#include "lib/chain.h"
#include "tls/key.h"

int gale_tls_rooms_init(void);
/* Once the loops are gone. */
void gale_tls_rooms_exit(void);

struct gale_tls_job *gale_tls_job(const struct gale_loop *loop);

/*
 * Makes an empty chain hold length bytes, at most a record's, that nobody else uses. They lie in
 * one block, and the first slice has room for a prefix. After a failure the chain is empty.
 */
bool gale_tls_room_take(struct gale_loop *loop, struct gale_chain *room, u32 length);
/* Lists the room from an offset in its first slice, behind the entry for the frame. */
void gale_tls_room_list(const struct gale_chain *room, u32 offset, struct scatterlist *list);
/* The address of a byte; *length becomes the number of those that follow in one piece. */
u8 *gale_tls_room_at(const struct gale_chain *room, u32 offset, u32 *length);

static inline u8 *gale_slice_address(const struct bio_vec *slice)
{
	return (u8 *)page_address(slice->bv_page) + slice->bv_offset;
}

#endif
