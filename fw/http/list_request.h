/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the field list of an HTTP/2 request into the text of an HTTP/1.1 head: RFC 9113, section
 * 8. It refuses what HTTP/2 forbids, and every byte that could move a boundary in that text. All
 * else is left to the parser, so both versions pass the same checks.
 */
#ifndef GALE_HTTP_LIST_REQUEST_H
#define GALE_HTTP_LIST_REQUEST_H

#include "fw/http/hpack.h"

/* The text is at most this much longer than the list. */
#define GALE_LIST_GROWTH 160

/* RFC 9218: twice the urgency, and 1 more if the response is of use in parts. */
#define GALE_INCREMENTAL 1
#define GALE_PRIORITY(urgency) (2 * (urgency))
#define GALE_USUAL_URGENCY 3

/* It points into the list. A text that is absent begins at NULL. */
struct gale_list_request {
	struct gale_text method, scheme, authority, path, protocol;
	struct gale_list fields; /* behind the pseudo-headers */
	u8 priority;
	bool has_cookie, has_length;
	bool announces_body; /* by a length other than 0, or by Expect */
};

/* GALE_CONNECT_METHOD is for a well-formed CONNECT that opens no WebSocket. */
enum gale_reason gale_list_read_request(struct gale_list_request *request,
					const struct gale_list *list);
enum gale_reason gale_list_check_trailer(const struct gale_list *list);

/* Both return the length of the text. nonce is 16 random bytes, read only for a WebSocket. */
u32 gale_list_write_request(u8 *to, const struct gale_list_request *request, bool ended,
			    const u8 *nonce);
u32 gale_list_write_trailer(u8 *to, const struct gale_list *list);

u8 gale_priority_of(struct gale_text value);

#endif
