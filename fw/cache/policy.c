// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "fw/cache/date.h"
#include "fw/cache/policy.h"
#include "fw/http/status.h"

#define LONGEST_HEURISTIC (24 * 60 * 60)

/* What the fields of a response say. */
struct facts {
	struct gale_control control, surrogate, targeted;
	s64 date, expires, modified;
	bool has_expires, has_modified, has_etag;
	bool unfit;
};

/* A directive with a ";target" is for the cache of that name alone. */
static void read_surrogate(struct facts *facts, struct gale_text list)
{
	struct gale_text item, directive;

	while (gale_list_next(&list, &item)) {
		gale_text_next(&item, ';', &directive);
		if (!item.at)
			gale_control_read(&facts->surrogate, directive);
		else if (gale_text_is(gale_text_trim(item), GALE_SURROGATE_NAME))
			gale_control_read(&facts->targeted, directive);
	}
}

static void read_field(struct facts *facts, struct gale_text name, struct gale_text value)
{
	s64 time;

	if (gale_text_is(name, "cache-control")) {
		gale_control_read(&facts->control, value);
	} else if (gale_text_is(name, "surrogate-control")) {
		read_surrogate(facts, value);
	} else if (gale_text_is(name, "expires")) {
		facts->expires = !facts->has_expires && gale_date_parse(value, &time) ? time : 0;
		facts->has_expires = true;
	} else if (gale_text_is(name, "date") && gale_date_parse(value, &time)) {
		facts->date = time;
	} else if (gale_text_is(name, "last-modified")) {
		facts->has_modified = gale_date_parse(value, &facts->modified);
	} else if (gale_text_is(name, "etag")) {
		facts->has_etag = true;
	} else if (gale_text_is(name, "set-cookie") || gale_text_is(name, "trailer")) {
		facts->unfit = true;
	}
}

/* In milliseconds. An Age that is not one number may hide any age. */
static s64 initial_age(const struct facts *facts, const struct gale_arrival *arrival)
{
	const struct gale_head *head = arrival->head;
	s64 apparent = 1000 * (arrival->date - facts->date), stated = 0;
	const struct gale_field *field;
	u32 seconds, count = 0;

	gale_for_each_field(field, head) {
		if (!gale_text_is(gale_name_of(head, field), "age"))
			continue;
		if (count++ || !gale_seconds_parse(gale_text_of(head, field->value), &seconds))
			seconds = GALE_LONGEST_SECONDS;
		stated = 1000LL * seconds + arrival->now - arrival->asked_at;
	}
	return max(apparent, stated);
}

static u32 seconds_between(s64 from, s64 to, u32 most)
{
	return to > from ? min_t(s64, to - from, most) : 0;
}

static bool stated_lifetime(const struct facts *facts, u32 *lifetime)
{
	if (gale_control_has(&facts->surrogate, MAX_AGE))
		*lifetime = facts->surrogate.seconds[GALE_CC_MAX_AGE];
	else if (gale_control_has(&facts->control, S_MAXAGE))
		*lifetime = facts->control.seconds[GALE_CC_S_MAXAGE];
	else if (gale_control_has(&facts->control, MAX_AGE))
		*lifetime = facts->control.seconds[GALE_CC_MAX_AGE];
	else if (facts->has_expires)
		*lifetime = seconds_between(facts->date, facts->expires, GALE_LONGEST_SECONDS);
	else
		return false;
	return true;
}

static u32 guessed_lifetime(const struct facts *facts, u32 ttl)
{
	if (ttl || !facts->has_modified)
		return ttl;
	return seconds_between(facts->modified, facts->date, 10 * LONGEST_HEURISTIC) / 10;
}

static void set_terms(struct gale_terms *terms, const struct facts *facts,
		      const struct gale_arrival *arrival)
{
	const struct gale_control *control = &facts->control;
	u32 strict = BIT(GALE_CC_MUST_REVALIDATE) | BIT(GALE_CC_S_MAXAGE);

	*terms = (struct gale_terms){ .born = arrival->now - initial_age(facts, arrival) };
	if (!stated_lifetime(facts, &terms->lifetime)) {
		terms->flags |= GALE_TERM_HEURISTIC;
		terms->lifetime = guessed_lifetime(facts, arrival->ttl);
	}
	if (control->present & (strict | BIT(GALE_CC_PUBLIC)))
		terms->flags |= GALE_TERM_PUBLIC;
	if (control->present & (strict | BIT(GALE_CC_PROXY_REVALIDATE) | BIT(GALE_CC_NO_CACHE)))
		terms->flags |= GALE_TERM_NEVER_STALE;
	if (gale_control_has(control, NO_CACHE))
		terms->lifetime = 0;
	/* Beside s-maxage, these two are the server's own leave to serve it stale. */
	if (control->present &
	    (BIT(GALE_CC_MUST_REVALIDATE) | BIT(GALE_CC_PROXY_REVALIDATE) | BIT(GALE_CC_NO_CACHE)))
		return;
	terms->while_revalidate = control->seconds[GALE_CC_WHILE_REVALIDATE];
	terms->if_error = control->seconds[GALE_CC_IF_ERROR];
	if (gale_control_has(control, IF_ERROR))
		terms->flags |= GALE_TERM_IF_ERROR;
}

/* RFC 9110, section 15.1. */
static bool is_cacheable_by_default(u16 status)
{
	static const u16 statuses[] = { 200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501 };

	for (u32 i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i] == status)
			return true;
	return false;
}

static bool allows_status(u16 status, const struct facts *facts, const struct gale_terms *terms)
{
	if (status == 206 || status == 304 || status == 412 || status == 416 || status == 426)
		return false;
	if (gale_control_has(&facts->control, MUST_UNDERSTAND) && !*gale_status_phrase(status))
		return false;
	return !(terms->flags & GALE_TERM_HEURISTIC) || is_cacheable_by_default(status) ||
	       gale_control_has(&facts->control, PUBLIC);
}

bool gale_policy_admits(const struct gale_head *response, const struct gale_arrival *arrival,
			struct gale_terms *terms)
{
	struct facts facts = { .date = arrival->date };
	const struct gale_field *field;

	gale_for_each_field(field, response)
		read_field(&facts, gale_name_of(response, field),
			   gale_text_of(response, field->value));
	if (facts.targeted.present)
		facts.surrogate = facts.targeted;
	/* A server that gives Gale a lifetime by name means its no-store for the other caches. */
	if (gale_control_has(&facts.targeted, MAX_AGE))
		facts.control.present &= ~BIT(GALE_CC_NO_STORE);
	set_terms(terms, &facts, arrival);
	if (facts.unfit || gale_control_has(&facts.control, NO_STORE) ||
	    gale_control_has(&facts.control, PRIVATE) ||
	    gale_control_has(&facts.surrogate, NO_STORE) ||
	    !allows_status(response->status, &facts, terms) ||
	    !gale_policy_shares(terms, arrival->wishes->flags))
		return false;
	return facts.has_etag || facts.has_modified ||
	       arrival->now < gale_terms_expiry(terms) +
				      1000LL * max(terms->while_revalidate, terms->if_error);
}

static s64 milliseconds(const struct gale_control *control, enum gale_control_name name)
{
	return 1000LL * control->seconds[name];
}

enum gale_usability gale_policy_weigh(const struct gale_terms *terms,
				      const struct gale_control *asked, s64 now)
{
	s64 overdue = now - gale_terms_expiry(terms);

	if (gale_control_has(asked, NO_CACHE) ||
	    (gale_control_has(asked, MAX_AGE) &&
	     now - terms->born >= milliseconds(asked, GALE_CC_MAX_AGE)))
		return GALE_UNUSABLE;
	if (overdue + milliseconds(asked, GALE_CC_MIN_FRESH) < 0)
		return GALE_USABLE;
	if (gale_control_has(asked, MIN_FRESH))
		return GALE_UNUSABLE;
	if (overdue < 1000LL * terms->while_revalidate)
		return GALE_USABLE_MEANWHILE;
	if (terms->flags & GALE_TERM_NEVER_STALE)
		return GALE_UNUSABLE;
	return overdue < milliseconds(asked, GALE_CC_MAX_STALE) ? GALE_USABLE : GALE_UNUSABLE;
}

bool gale_policy_covers_error(const struct gale_terms *terms, const struct gale_control *asked,
			      s64 now, u16 status, bool listed)
{
	bool is_error = !status || status == 500 || (status >= 502 && status <= 504);
	s64 overdue = now - gale_terms_expiry(terms);

	if (gale_control_has(asked, NO_CACHE) || (!is_error && !listed))
		return false;
	if (terms->flags & GALE_TERM_IF_ERROR)
		return overdue < 1000LL * terms->if_error;
	if (terms->flags & GALE_TERM_NEVER_STALE)
		return false;
	return listed || (!status && terms->lifetime) ||
	       overdue < milliseconds(asked, GALE_CC_IF_ERROR);
}
