/* SPDX-License-Identifier: GPL-2.0 */
/* The host that a request names, in Host or in its target. A part of parser_machine.h. */
#ifndef GALE_HTTP_PARSER_HOST_H
#define GALE_HTTP_PARSER_HOST_H

#include <linux/string.h>

#include "fw/http/head_syntax.h"
#include "fw/http/parser.h"
#include "lib/casecmp.h"

/* The byte behind the "]" of the address at host, or NULL. */
static noinline const u8 *skip_address(const u8 *host)
{
	const u8 *at = host + 1;

	while (*at == ':' || gale_is(GALE_HOST_BYTES, *at))
		at++;
	return at > host + 1 && *at == ']' ? at + 1 : NULL;
}

/* A name or an address, and perhaps a port. Behind host stands a byte that ends every search. */
static __always_inline bool is_authority(struct gale_text host, const u8 *end)
{
	const u8 *at = skip(GALE_HOST_BYTES, host.at, end);

	if (unlikely(at == host.at)) {
		at = *at == '[' ? skip_address(at) : NULL;
		if (!at)
			return false;
	}
	if (*at == ':')
		at = skip(GALE_DIGIT_BYTES, at + 1, end);
	return at == host.end;
}

/* Any target but a path: "*", or the absolute form. */
static noinline enum gale_reason read_rare_target(struct gale_head *head, const u8 *end)
{
	struct gale_text target = gale_text_of(head, head->target);
	struct gale_text host;

	if (gale_text_is(target, "*"))
		return head->method == GALE_METHOD_OPTIONS ? GALE_OK : GALE_BAD_TARGET;
	if (gale_text_starts(target, "http://"))
		host.at = target.at + strlen("http://");
	else if (gale_text_starts(target, "https://"))
		host.at = target.at + strlen("https://");
	else
		return GALE_BAD_TARGET;

	host.end = host.at;
	while (host.end < target.end && *host.end != '/' && *host.end != '?')
		host.end++;
	head->host = gale_span_of(head->data, host.at, host.end);
	head->target = gale_span_of(head->data, host.end, target.end);
	head->flags |= GALE_HEAD_ABSOLUTE;
	return is_authority(host, end) ? GALE_OK : GALE_BAD_HOST;
}

static __always_inline enum gale_reason read_host(struct gale_parser *parser, const u8 *end)
{
	struct gale_head *head = &parser->head;

	if (likely(head->present & BIT(GALE_FIELD_HOST))) {
		if (unlikely(head->repeated & BIT(GALE_FIELD_HOST)))
			return GALE_TWO_HOSTS;
		head->host = head->fields[parser->last[GALE_FIELD_HOST]].value;
		if (unlikely(head->host.length &&
			     !is_authority(gale_text_of(head, head->host), end)))
			return GALE_BAD_HOST;
	} else if (!(head->flags & GALE_HEAD_HTTP_1_0)) {
		return GALE_NO_HOST;
	}
	return likely(head->data[head->target.offset] == '/') ? GALE_OK :
								read_rare_target(head, end);
}

#endif
