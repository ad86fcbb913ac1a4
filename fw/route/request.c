// SPDX-License-Identifier: GPL-2.0
#include "fw/route/request.h"

#include "fw/http/head_syntax.h"

struct gale_span gale_request_host(const struct gale_request *request)
{
	struct gale_span host = request->head->host;
	const u8 *name = request->head->data + host.offset;
	u32 digits = host.length;

	while (digits && gale_is_digit(name[digits - 1]))
		digits--;
	if (digits && name[digits - 1] == ':')
		host.length = digits - 1;
	if (host.length && name[host.length - 1] == '.')
		host.length--;
	return host;
}
