// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/answer.h"
#include "fw/proxy/edits.h"
#include "fw/proxy/guard.h"
#include "fw/proxy/sticky.h"
#include "fw/upstream/server.h"

#define ATTRIBUTES_TEXT 64

/*
 * The page holds the cookie's digits backwards, so that copying them out of it earns nothing.
 * It reloads only if the cookie has stuck, or a browser without cookies would never stop.
 */
#define CHALLENGE                                                                             \
	"<!DOCTYPE html>\n<meta charset=utf-8><title>One moment</title>\n"                    \
	"<link rel=icon href=data:,><p>This site needs JavaScript and cookies.</p>\n"         \
	"<script>\nvar pair = \"%s=\" + \"%.*s\".split(\"\").reverse().join(\"\");\n"         \
	"document.cookie = pair + \"%s\";\n"                                                  \
	"if (document.cookie.indexOf(pair) >= 0) setTimeout(function () { location.reload() " \
	"}, 200);\n</script>\n"

static const siphash_key_t *key_of(const struct gale_sticky *sticky)
{
	return sticky->has_secret ? &sticky->key : &gale_own_cookie_key;
}

static u64 wall_clock(void)
{
	return ktime_to_ms(ktime_get_coarse_real());
}

static bool read_session(const struct gale_sticky *sticky, const struct gale_head *head,
			 struct gale_session *session)
{
	struct gale_span value;

	return gale_head_cookie(head, sticky->name, &value) &&
	       gale_cookie_read(key_of(sticky), head->data + value.offset, value.length, session) &&
	       (!sticky->lifetime || wall_clock() < (u64)session->began + sticky->lifetime);
}

static const char *attributes(const struct gale_exchange *exchange, char text[ATTRIBUTES_TEXT])
{
	u32 lifetime = exchange->site->sticky->lifetime;
	int length = scnprintf(text, ATTRIBUTES_TEXT, "; Path=/; SameSite=Lax%s",
			       exchange->watched.https ? "; Secure" : "");

	if (lifetime)
		scnprintf(text + length, ATTRIBUTES_TEXT - length, "; Max-Age=%u",
			  DIV_ROUND_UP(lifetime, 1000));
	return text;
}

/* A script cannot replace an HttpOnly cookie, as a challenge must. */
bool gale_sticky_set_cookie(struct gale_exchange *exchange)
{
	const struct gale_sticky *sticky = exchange->site->sticky;
	char value[GALE_COOKIE_TEXT], rest[ATTRIBUTES_TEXT];
	char line[GALE_MAX_COOKIE_NAME + sizeof(value) + sizeof(rest) + 32];
	int length = gale_cookie_write(key_of(sticky), &exchange->watched.session, value);

	exchange->watch &= ~GALE_WATCH_COOKIE;
	gale_count(GALE_COUNT_COOKIES);
	length = scnprintf(line, sizeof(line), "Set-Cookie: %s=%.*s%s%s\r\n", sticky->name, length,
			   value, attributes(exchange, rest),
			   exchange->generation->config->protection.challenges ? "" : "; HttpOnly");
	return gale_edits_add(exchange, line, length);
}

static noinline bool challenge(struct gale_exchange *exchange, const struct gale_request *request)
{
	const struct gale_sticky *sticky = exchange->site->sticky;
	char value[GALE_COOKIE_TEXT], rest[ATTRIBUTES_TEXT];
	char text[sizeof(CHALLENGE) + GALE_MAX_COOKIE_NAME + sizeof(value) + sizeof(rest)];
	struct gale_page page = { "text/html; charset=utf-8", (const u8 *)text };
	int length = gale_cookie_write(key_of(sticky), &exchange->watched.session, value);

	for (int i = 0; i < length / 2; i++)
		swap(value[i], value[length - 1 - i]);
	page.length = scnprintf(text, sizeof(text), CHALLENGE, sticky->name, length, value,
				attributes(exchange, rest));
	gale_count(GALE_COUNT_CHALLENGES);
	return gale_answer_prepare(exchange, &(struct gale_reply){ 503, .page = &page }, request);
}

/* A browser would read a target that starts with "//" or "/\" as another host's. */
static const char *path_prefix(const u8 *target, u32 length)
{
	if (!length || target[0] != '/')
		return "Location: /";
	return length > 1 && (target[1] == '/' || target[1] == '\\') ? "Location: /." :
								       "Location: ";
}

static bool is_fetch(const struct gale_head *head)
{
	return head->method == GALE_METHOD_GET || head->method == GALE_METHOD_HEAD;
}

static bool send_back(struct gale_exchange *exchange, const struct gale_request *request)
{
	const struct gale_head *head = request->head;
	const u8 *target = head->data + head->target.offset;
	const char *start = path_prefix(target, head->target.length);

	exchange->watch |= GALE_WATCH_COOKIE;
	return gale_edits_add(exchange, start, strlen(start)) &&
	       gale_edits_add(exchange, target, head->target.length) &&
	       gale_edits_add(exchange, "\r\n", 2) &&
	       gale_answer_prepare(exchange, &(struct gale_reply){ is_fetch(head) ? 302 : 307 },
				   request);
}

static noinline enum gale_reason demand_cookie(struct gale_exchange *exchange,
					       const struct gale_request *request)
{
	const struct gale_sticky *sticky = exchange->site->sticky;
	bool prepared;

	if (sticky->misses.interval &&
	    gale_guard_take(exchange, &sticky->misses, GALE_COOKIE_MISSES))
		return GALE_COOKIE_MISSES;
	if (sticky->challenge && !is_fetch(request->head))
		return GALE_NO_COOKIE;
	/* The site's rules are for its content. They could make this cacheable, or ban its script. */
	exchange->added.length = 0;
	exchange->watched.session.by_script = sticky->challenge;
	prepared =
		gale_edits_add(exchange, GALE_NO_STORE, strlen(GALE_NO_STORE)) &&
		(sticky->challenge ? challenge(exchange, request) : send_back(exchange, request));
	if (!prepared)
		exchange->added.length = 0;
	return prepared ? GALE_OK : GALE_NO_MEMORY;
}

/* A client that changes its address keeps its servers, but has to prove itself again. */
enum gale_reason gale_sticky_request(struct gale_exchange *exchange,
				     const struct gale_request *request)
{
	const struct gale_protection *protection = &exchange->generation->config->protection;
	const struct gale_sticky *sticky = exchange->site->sticky;
	struct gale_session *session = &exchange->watched.session;
	bool known, demands = sticky->enforce || sticky->challenge;
	u64 holder;

	if (!sticky->name)
		return GALE_OK;
	exchange->watched.https = request->https;
	exchange->watch |= sticky->pins ? GALE_WATCH_PINS : 0;
	demands &= !gale_is_whitelisted(protection, request->mark);
	known = read_session(sticky, request->head, session);
	if (known && !demands)
		return GALE_OK;
	holder = gale_cookie_holder(key_of(sticky), gale_client_key(&request->client));
	if (known && session->holder == holder && (session->by_script || !sticky->challenge))
		return GALE_OK;
	if (!known)
		*session = (struct gale_session){};
	session->began = wall_clock();
	session->holder = holder;
	if (demands)
		return demand_cookie(exchange, request);
	exchange->watch |= GALE_WATCH_COOKIE;
	return GALE_OK;
}

static u32 place_of(const struct gale_plan *plan, u32 id, u32 likely_place)
{
	u32 place = 0;

	if (likely_place < plan->count && plan->servers[likely_place]->id == id)
		return likely_place;
	while (place < plan->count && plan->servers[place]->id != id)
		place++;
	return place;
}

/* One stale connection is no reason to leave, nor is a group of which all servers look down. */
static bool can_serve(const struct gale_exchange *exchange, const struct gale_server *server)
{
	if (server == exchange->choice.avoid)
		return exchange->retries == 1 && !READ_ONCE(server->down);
	return !READ_ONCE(server->down) || !gale_group_is_up(server->group);
}

struct gale_server *gale_sticky_server(struct gale_exchange *exchange, struct gale_group *group)
{
	const struct gale_plan *plan = rcu_dereference_bh(group->plan);
	const struct gale_sticky *sticky = exchange->site->sticky;
	/* Its low half hides the ids, from which the servers' addresses could be guessed. */
	u64 tag = gale_cookie_group_tag(key_of(sticky), group->name);
	struct gale_session *session = &exchange->watched.session;
	struct gale_pin pin = { .group = tag >> 48 ?: 1 };
	u32 place = plan->count;
	struct gale_server *server = NULL;

	if (gale_session_find_pin(session, &pin))
		place = place_of(plan, pin.server ^ tag, pin.place);
	if (place < plan->count && can_serve(exchange, plan->servers[place]))
		server = plan->servers[place];
	else if (place == plan->count || sticky->fails_over || exchange->watch & GALE_WATCH_NEW_PIN)
		server = gale_group_choose(group, &exchange->choice);
	if (!server)
		return NULL;
	if (place == plan->count)
		exchange->watch |= GALE_WATCH_NEW_PIN;
	pin.place = place_of(plan, server->id, place);
	pin.server = server->id ^ tag;
	if (gale_session_pin(session, pin))
		exchange->watch |= GALE_WATCH_COOKIE;
	return server;
}
