/* SPDX-License-Identifier: GPL-2.0 */
/* Routes requests, written as text, by the configuration that was loaded last. */
#ifndef GALE_UNIT_ROUTE_REQUESTS_H
#define GALE_UNIT_ROUTE_REQUESTS_H

#include "fw/http/parser.h"
#include "fw/route/expand.h"
#include "fw/route/route.h"
#include "tests/unit/config_files.h"

static struct gale_parser parser;
/* A test may set the client, mark, scheme and id. */
static struct gale_request request = { .head = &parser.head };
static u32 listener_index;
static struct gale_route route;

static inline void set_client(const char *text)
{
	CHECK(gale_address_parse(&request.client, text, strlen(text)));
}

/* Buffers have exactly the promised size, so that the sanitizer sees a broken promise. */
static inline void print_template(FILE *out, const struct gale_template *template)
{
	u8 *text = malloc(gale_template_bound(template, &request));

	fwrite(text, 1, gale_template_write(template, &request, text), out);
	free(text);
}

static inline void print_outcome(FILE *out, enum gale_reason reason)
{
	if (reason) {
		fputs(gale_reasons[reason].name, out);
	} else if (route.reply) {
		fprintf(out, "%u ", route.reply->status);
		print_template(out, route.reply->location ?: route.reply->text);
		if (route.reply->page)
			fwrite(route.reply->page->data, 1, route.reply->page->length, out);
	} else {
		fputs(loaded->groups[route.site->group].name, out);
		if (route.target)
			fprintf(out, " %.*s", (int)route.target_length, route.target);
	}
}

/* Returns "REASON", "STATUS TEXT", "GROUP" or "GROUP TARGET". */
static inline const char *route_head(const char *head)
{
	static struct gale_field fields[32];
	static char outcome[8192];
	FILE *out = fmemopen(outcome, sizeof(outcome), "w");
	u8 *scratch;

	gale_parser_init(&parser, GALE_KIND_REQUEST, fields, ARRAY_SIZE(fields), 65536);
	CHECK_EQ(gale_parse_scalar(&parser, head, strlen(head)), GALE_OK);
	request.listener = &loaded->listens[listener_index];
	scratch = malloc(GALE_ROUTE_SCRATCH(parser.head.target.length));
	print_outcome(out, gale_route(loaded, &request, scratch, &route));
	free(scratch);
	fclose(out);
	return outcome;
}

static inline const char *get_with(const char *host, const char *target, const char *lines)
{
	static char head[8192];

	snprintf(head, sizeof(head), "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target, host, lines);
	return route_head(head);
}

static inline const char *get(const char *host, const char *target)
{
	return get_with(host, target, "");
}

static inline const char *added_lines(const struct gale_header_rules *rules)
{
	static char text[8192];
	u8 *lines = malloc(gale_header_rules_bound(rules, &request));
	int length = gale_header_rules_write(rules, &request, lines);

	memcpy(text, lines, length);
	text[length] = '\0';
	free(lines);
	return text;
}

#endif
