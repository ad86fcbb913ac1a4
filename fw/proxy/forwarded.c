// SPDX-License-Identifier: GPL-2.0
#include "fw/http/writer.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/forwarded.h"
#include "fw/proxy/secure.h"

#define MOST_HOPS 64

enum own_line {
	LINE_HOST = BIT(0),
	LINE_FOR = BIT(1),
	LINE_PROTO = BIT(2),
	LINE_VIA = BIT(3),
};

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

/* Of a list, the first entry is from the proxy that the client spoke to. */
bool gale_forwarded_https(const struct gale_client *client, const struct gale_config *config,
			  const struct gale_head *head)
{
	const struct gale_field *field;

	if (!(head->present & BIT(GALE_FIELD_X_FORWARDED_PROTO)) ||
	    !gale_is_trusted(config, &client->peer.address))
		return gale_tls_is_on(&client->conn);
	gale_for_each_field(field, head) {
		const char *value = head->data + field->value.offset;

		if (field->id == GALE_FIELD_X_FORWARDED_PROTO)
			return field->value.length >= 5 && !strncasecmp(value, "https", 5) &&
			       (field->value.length == 5 || separates(value[5]));
	}
	return false;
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

	gale_endpoint_format(text, &client->destination);
	gale_pen_print(pen, "Host: %s\r\n", text);
}

static void write_scheme(struct gale_pen *pen, const struct gale_client *client)
{
	if (gale_tls_is_on(&client->conn))
		gale_pen_literal(pen, "X-Forwarded-Proto: https\r\n");
	else
		gale_pen_literal(pen, "X-Forwarded-Proto: http\r\n");
}

/* Which of Gale's own lines a rule takes the place of. */
static noinline u32 replaced_lines(const struct gale_header_rules *rules)
{
	return (gale_edits_replace(rules, "Host") ? LINE_HOST : 0) |
	       (gale_edits_replace(rules, "X-Forwarded-For") ? LINE_FOR : 0) |
	       (gale_edits_replace(rules, "X-Forwarded-Proto") ? LINE_PROTO : 0) |
	       (gale_edits_replace(rules, "Via") ? LINE_VIA : 0);
}

void gale_forwarded_write(struct gale_pen *pen, const struct gale_exchange *exchange,
			  const struct gale_parcel *parcel, const struct gale_request *request,
			  const struct gale_route *route)
{
	const struct gale_header_rules *rules = &exchange->site->request_rules;
	const struct gale_config *config = exchange->generation->config;
	const struct gale_client *client = exchange->client;
	bool trusted = gale_is_trusted(config, &client->peer.address);
	struct gale_request_edits edits = { BIT(GALE_FIELD_X_FORWARDED_FOR), route->target_length,
					    route->target };
	u32 omitted = rules->replaced_lengths ? replaced_lines(rules) : 0;
	struct gale_head *head = parcel->head;

	if (!trusted) {
		edits.drop |= BIT(GALE_FIELD_X_FORWARDED_PROTO) | BIT(GALE_FIELD_FORWARDING);
		if (unlikely(config->client_ip_header))
			drop_named(head, config->client_ip_header);
	}
	if (unlikely(omitted & LINE_HOST))
		edits.drop |= BIT(GALE_FIELD_HOST);
	gale_edits_mark(rules, head);
	gale_write_request(pen, head, parcel->page, &edits);
	if (unlikely(!(head->present & BIT(GALE_FIELD_HOST))) &&
	    !(head->flags & GALE_HEAD_ABSOLUTE) && !(omitted & LINE_HOST))
		write_local_host(pen, client);
	if (likely(!(omitted & LINE_FOR))) {
		gale_pen_literal(pen, "X-Forwarded-For: ");
		if (trusted)
			write_earlier_hops(pen, head);
		gale_pen_write_padded(pen, client->peer_text, client->peer_length);
		gale_pen_literal(pen, "\r\n");
	}
	if (!(omitted & LINE_PROTO) &&
	    !(head->present & ~edits.drop & BIT(GALE_FIELD_X_FORWARDED_PROTO)))
		write_scheme(pen, client);
	if (likely(!(omitted & LINE_VIA)))
		gale_write_via(pen, head, &exchange->generation->via);
	if (unlikely(config->tls.verifies_clients))
		gale_secure_write(pen, client, exchange->site);
	if (rules->count)
		gale_edits_write(pen, rules, request);
	gale_pen_literal(pen, "\r\n");
}
