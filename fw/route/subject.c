// SPDX-License-Identifier: GPL-2.0
#include "fw/route/subject.h"

#include <linux/string.h>

#include "lib/casecmp.h"
#include "lib/path.h"

static void copy_lower(u8 *out, const u8 *text, u32 length)
{
	for (u32 i = 0; i < length; i++)
		out[i] = gale_ascii_lower(text[i]);
}

bool gale_subject_init(struct gale_subject *subject, const struct gale_request *request,
		       u8 *scratch)
{
	struct gale_span host = gale_request_host(request);

	if (host.length > GALE_MAX_HOST)
		return false;
	subject->request = request;
	subject->scratch = scratch;
	subject->path = NULL;
	subject->host_length = host.length;
	copy_lower(subject->host, request->head->data + host.offset, host.length);
	return true;
}

void gale_subject_find_path(struct gale_subject *subject)
{
	const struct gale_head *head = subject->request->head;
	const u8 *sent = head->data + head->target.offset;
	u32 length;

	if (subject->path)
		return;
	length = gale_path_length(sent, head->target.length);
	if (gale_path_is_plain(sent, length)) {
		subject->path = sent;
		subject->path_length = length;
		return;
	}
	subject->path = subject->scratch;
	subject->path_length = gale_path_normal_length(sent, length);
	gale_path_normalize(sent, length, 0, subject->scratch, subject->path_length);
}

static const struct gale_rule *earlier(const struct gale_rule *a, const struct gale_rule *b)
{
	return !a || (b && b->order < a->order) ? b : a;
}

static const struct gale_rule *match_text(const struct gale_rule_step *step, const void *text,
					  u32 length)
{
	const struct gale_rule *first = NULL;

	for (enum gale_match match = 0; match < GALE_MATCH_COUNT; match++)
		first = earlier(first, gale_pattern_set_find(&step->rules, match, text, length));
	return first;
}

static const struct gale_rule *match_number(const struct gale_rule_step *step, u32 number)
{
	return match_text(step, &number, sizeof(number));
}

static const struct gale_rule *match_header(const struct gale_rule_step *step,
					    const struct gale_head *head)
{
	const struct gale_rule *first = NULL;
	const struct gale_field *field;

	gale_for_each_field(field, head)
		if (field->name_length == step->name_length &&
		    gale_case_equal_scalar(head->data + field->name, step->name, step->name_length))
			first = earlier(first, match_text(step, head->data + field->value.offset,
							  field->value.length));
	return first;
}

static const struct gale_rule *match_step(struct gale_subject *subject,
					  const struct gale_rule_step *step)
{
	const struct gale_request *request = subject->request;
	const struct gale_head *head = request->head;
	const char *scheme = gale_request_scheme(request);
	u8 text[GALE_SPELLING_SIZE];
	struct gale_span span;

	switch (step->field) {
	case GALE_RULE_URI:
		gale_subject_find_path(subject);
		return match_text(step, subject->path, subject->path_length);
	case GALE_RULE_HOST:
		return match_text(step, subject->host, subject->host_length);
	case GALE_RULE_METHOD:
		/* A method that is cut off here is longer than any in a rule. */
		span.length = min_t(u32, head->method_name.length, sizeof(text));
		copy_lower(text, head->data + head->method_name.offset, span.length);
		return match_text(step, text, span.length);
	case GALE_RULE_SCHEME:
		return match_text(step, scheme, strlen(scheme));
	case GALE_RULE_PORT:
		return match_number(step, request->listener->at.port);
	case GALE_RULE_IP:
		return match_text(step, text, gale_address_spell(text, &request->client, 128));
	case GALE_RULE_MARK:
		return match_number(step, request->mark);
	case GALE_RULE_HEADER:
		return match_header(step, head);
	case GALE_RULE_COOKIE:
		if (!gale_head_cookie(head, step->name, &span))
			return NULL;
		return match_text(step, head->data + span.offset, span.length);
	default:
		return NULL;
	}
}

const struct gale_rule *gale_subject_match(struct gale_subject *subject,
					   const struct gale_rule_chain *chain)
{
	for (const struct gale_rule_step *step = chain->steps; step; step = step->next) {
		const struct gale_rule *rule = match_step(subject, step);

		if (step->otherwise ? !rule : !!rule)
			return rule ?: step->otherwise;
	}
	return NULL;
}
