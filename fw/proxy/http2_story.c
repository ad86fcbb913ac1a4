// SPDX-License-Identifier: GPL-2.0
/* The stories of streams that fail outside their exchanges, or never get one. */
#include "fw/proxy/http2_session.h"

struct gale_glimpse gale_http2_glimpse(const struct gale_list_request *request)
{
	return (struct gale_glimpse){ { request->method, request->path, request->authority },
				      GALE_VERSION_2 };
}

static void tell_refusal(struct gale_http2 *session, const struct gale_list *list,
			 enum gale_reason reason)
{
	struct gale_list_request request = {};
	struct gale_glimpse glimpse;

	if (list && list->length && gale_log_is_on())
		gale_list_read_request(&request, list);
	glimpse = gale_http2_glimpse(&request);
	gale_story_of_refusal(session->client, &glimpse, reason, 0);
}

/* The exchange may linger for its server, but what comes from there reaches no client. */
static void end_early(struct gale_exchange *exchange, enum gale_reason reason)
{
	exchange->story.reason = reason;
	gale_story_note_attempt(&exchange->story, exchange, NULL);
	gale_story_end(exchange);
	exchange->story = (struct gale_story){};
}

void gale_stream_tell_failure(struct gale_stream *stream, enum gale_reason reason)
{
	struct gale_list parked = { stream->parked.text, stream->parked.length };

	if (stream->is_told)
		return;
	stream->is_told = true;
	if (stream->exchange)
		end_early(stream->exchange, reason);
	else
		tell_refusal(stream->session, &parked, reason);
}

void gale_http2_turn_away(struct gale_http2 *session, u32 id, const struct gale_list *list,
			  enum gale_reason reason)
{
	tell_refusal(session, list, reason);
	gale_http2_refuse(session, id, reason);
}
