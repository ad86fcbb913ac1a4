/* SPDX-License-Identifier: GPL-2.0 */
/* The HTTP/1 front end: between a client's bytes and its exchange. */
#ifndef GALE_PROXY_HTTP1_H
#define GALE_PROXY_HTTP1_H

#include "fw/proxy/client.h"

#define GALE_FAREWELL_STATUS 503 /* of gale_http1_refuse() */

/* Both return why the request fails, if it does. */
enum gale_reason gale_http1_read_head(struct gale_client *client, struct gale_reader *reader,
				      struct gale_generation *generation);
enum gale_reason gale_http1_read_body(struct gale_client *client, struct gale_reader *reader);

/* From the exchange. They fail for want of memory, and then have written nothing. */
bool gale_http1_send_head(struct gale_client *client, const struct gale_parcel *parcel);
bool gale_http1_send_body(struct gale_client *client, struct gale_message *message);

/* The last reply on a connection, for when no other finds memory. */
void gale_http1_refuse(struct gale_client *client);

#endif
