// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/secure.h"

#define SUBJECT_FIELD "X-Client-Subject"

enum gale_reason gale_secure_admit(const struct gale_client *client, const struct gale_route *route)
{
	const struct gale_tls_outcome *outcome = gale_tls_outcome(&client->conn);
	u64 demanded = gale_site_client_ca(route->site);

	if (!demanded)
		return GALE_OK;
	if (outcome)
		return outcome->client_ca_id == demanded ? GALE_OK : GALE_MISDIRECTED;
	/* A redirect is how a client of plain HTTP gets to where it can show its certificate. */
	return route->reply && route->reply->location ? GALE_OK : GALE_NO_CERTIFICATE;
}

void gale_secure_mark(struct gale_head *head)
{
	struct gale_field *field;

	gale_for_each_field(field, head) {
		if (field->name_length == strlen(SUBJECT_FIELD) &&
		    gale_field_names_alike(SUBJECT_FIELD, head->data + field->name,
					   field->name_length)) {
			field->id = GALE_FIELD_HOP;
			head->present |= BIT(GALE_FIELD_HOP);
		}
	}
}

void gale_secure_write(struct gale_pen *pen, const struct gale_client *client,
		       const struct gale_site *site)
{
	const struct gale_tls_outcome *outcome = gale_tls_outcome(&client->conn);

	if (!outcome || !gale_site_client_ca(site))
		return;
	gale_pen_literal(pen, SUBJECT_FIELD ": ");
	gale_pen_write(pen, outcome->subject, outcome->subject_length);
	gale_pen_literal(pen, "\r\n");
}
