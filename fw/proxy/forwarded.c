// SPDX-License-Identifier: GPL-2.0
#include "fw/http/writer.h"
#include "fw/proxy/forwarded.h"

#define MOST_HOPS 64

static bool is_named(const struct gale_head *head, const struct gale_field *field, const char *name)
{
	return !strncasecmp(head->data + field->name, name, field->name_length) &&
	       !name[field->name_length];
}

static bool names_client(const struct gale_config *config, const struct gale_head *head,
			 const struct gale_field *field)
{
	return config->client_ip_header ? is_named(head, field, config->client_ip_header) :
					  field->id == GALE_FIELD_X_FORWARDED_FOR;
}

/* Some proxies add the port: 192.0.2.1:4711 or [2001:db8::1]:4711. */
static bool parse_hop(struct gale_address *address, const char *start, const char *end)
{
	const char *stop;

	if (gale_address_parse(address, start, end - start))
		return true;
	stop = memchr(start, *start == '[' ? ']' : ':', end - start);
	start += *start == '[';
	return stop && gale_address_parse(address, start, stop - start);
}

static bool separates(char byte)
{
	return byte == ',' || byte == ' ' || byte == '\t';
}

void gale_forwarded_client(const struct gale_client *client, const struct gale_config *config,
			   const struct gale_head *head, struct gale_address *address)
{
	u32 index = head->field_count, hops = 0;

	*address = client->peer.address;
	if (!gale_is_trusted(config, address))
		return;
	while (index--) {
		const struct gale_field *field = &head->fields[index];
		const char *first = head->data + field->value.offset;
		const char *end = first + field->value.length, *start;
		struct gale_address hop;

		if (!names_client(config, head, field))
			continue;
		for (; end > first; end = start - (start > first)) {
			for (start = end; start > first && !separates(start[-1]);)
				start--;
			if (start == end)
				continue;
			if (!parse_hop(&hop, start, end))
				return;
			*address = hop;
			if (++hops == MOST_HOPS || !gale_is_trusted(config, address))
				return;
		}
	}
}

static noinline void drop_named(struct gale_head *head, const char *name)
{
	struct gale_field *field;

	gale_for_each_field(field, head) {
		if (field->id == GALE_FIELD_OTHER && is_named(head, field, name)) {
			field->id = GALE_FIELD_HOP;
			head->present |= BIT(GALE_FIELD_HOP);
		}
	}
}

static noinline void write_earlier_hops(struct gale_pen *pen, const struct gale_head *head)
{
	const struct gale_field *field;

	gale_for_each_field(field, head) {
		if (field->id == GALE_FIELD_X_FORWARDED_FOR && field->value.length) {
			gale_write_span(pen, head, field->value);
			gale_pen_literal(pen, ", ");
		}
	}
}

/* An HTTP/1.0 request may name no host. The address that it came to is the nearest thing. */
static noinline void write_local_host(struct gale_pen *pen, const struct gale_client *client)
{
	char text[GALE_ENDPOINT_TEXT];

	gale_endpoint_format(text, &client->local);
	gale_pen_print(pen, "Host: %s\r\n", text);
}

void gale_forwarded_write(struct gale_pen *pen, const struct gale_client *client,
			  const struct gale_generation *generation,
			  const struct gale_parcel *parcel)
{
	const struct gale_config *config = generation->config;
	bool trusted = gale_is_trusted(config, &client->peer.address);
	struct gale_head *head = parcel->head;
	u32 drop = BIT(GALE_FIELD_X_FORWARDED_FOR);

	if (!trusted) {
		drop |= BIT(GALE_FIELD_X_FORWARDED_PROTO) | BIT(GALE_FIELD_FORWARDING);
		if (unlikely(config->client_ip_header))
			drop_named(head, config->client_ip_header);
	}
	gale_write_request(pen, head, parcel->page, drop);
	if (unlikely(!(head->present & BIT(GALE_FIELD_HOST))) &&
	    !(head->flags & GALE_HEAD_ABSOLUTE))
		write_local_host(pen, client);
	gale_pen_literal(pen, "X-Forwarded-For: ");
	if (trusted)
		write_earlier_hops(pen, head);
	gale_pen_write(pen, client->peer_text, client->peer_length);
	if (head->present & ~drop & BIT(GALE_FIELD_X_FORWARDED_PROTO))
		gale_pen_literal(pen, "\r\n");
	else
		gale_pen_literal(pen, "\r\nX-Forwarded-Proto: http\r\n");
	gale_write_via(pen, head, config->via, generation->via_length);
}
