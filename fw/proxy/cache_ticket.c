// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/cache_fill.h"

static size_t size_for(const struct gale_route *route)
{
	return sizeof(struct gale_ticket) + route->target_length;
}

struct gale_ticket *gale_ticket_of(struct gale_exchange *exchange, const struct gale_query *query)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_ticket *ticket = exchange->cache.ticket;
	const struct gale_route *route = query->route;
	struct gale_parcel *parcel;

	if (ticket)
		return ticket;
	parcel = gale_parcel_pack(loop, query->parcel);
	if (!parcel)
		return NULL;
	ticket = gale_store_alloc(&loop->store, size_for(route), GALE_FAULT_CACHE);
	if (!ticket) {
		gale_parcel_free(loop, parcel);
		return NULL;
	}
	*ticket = (struct gale_ticket){ *query, parcel, *query->request, *route };
	ticket->request.head = parcel->head;
	if (route->target)
		ticket->route.target = memcpy(ticket->target, route->target, route->target_length);
	ticket->query.parcel = parcel;
	ticket->query.request = &ticket->request;
	ticket->query.route = &ticket->route;
	ticket->query.key.url = gale_url_of(parcel->head);
	exchange->cache.ticket = ticket;
	return ticket;
}

void gale_ticket_clear(struct gale_ticket *ticket)
{
	if (ticket->follower.fill)
		gale_fill_leave(ticket);
	gale_object_put(ticket->stale);
	ticket->stale = NULL;
}

void gale_ticket_free(struct gale_exchange *exchange)
{
	struct gale_loop *loop = gale_exchange_loop(exchange);
	struct gale_ticket *ticket = exchange->cache.ticket;

	if (!ticket)
		return;
	gale_ticket_clear(ticket);
	gale_parcel_free(loop, ticket->parcel);
	gale_store_free(&loop->store, ticket, size_for(&ticket->route));
	exchange->cache.ticket = NULL;
}
