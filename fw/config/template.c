// SPDX-License-Identifier: GPL-2.0
#include "fw/config/template.h"

#include <linux/ctype.h>
#include <linux/string.h>

#include "fw/config/values.h"

static const char *const variable_names[GALE_VARIABLE_COUNT] = {
	[GALE_VARIABLE_HOST] = "host",
	[GALE_VARIABLE_REQUEST_URI] = "request_uri",
	[GALE_VARIABLE_REMOTE_ADDR] = "remote_addr",
	[GALE_VARIABLE_SCHEME] = "scheme",
	[GALE_VARIABLE_REQUEST_ID] = "request_id",
};

static const char *kind_fault(const struct gale_word *word, enum gale_template_kind kind)
{
	if (kind != GALE_TEMPLATE_BODY && strpbrk(word->text, "\r\n"))
		return "a header cannot hold a line break";
	if (kind == GALE_TEMPLATE_URL && (!word->length || strpbrk(word->text, " \t")))
		return "a redirect needs a URL, with spaces written as %20";
	if (kind == GALE_TEMPLATE_HOST &&
	    !gale_word_is_made_of(word, GALE_ALPHANUMERIC "_-.:[]${}"))
		return "Host takes a name or address, and perhaps a port";
	return NULL;
}

/* Reads $name or ${name}, and moves *position behind it. */
static bool read_variable(struct gale_loader *loader, const struct gale_word *word, u32 *position,
			  enum gale_variable *variable)
{
	struct gale_word rest = gale_word_behind(word, *position);
	bool braced = rest.text[1] == '{';
	const char *name = rest.text + 1 + braced;
	u32 length = strspn(name, GALE_ALPHANUMERIC "_");

	if (braced && name[length] != '}')
		return gale_refuse(loader, &rest.place,
				   "this \"${\" is not closed behind its name");
	*position += 1 + length + 2 * braced;
	for (*variable = GALE_VARIABLE_HOST; *variable < GALE_VARIABLE_COUNT; (*variable)++)
		if (strlen(variable_names[*variable]) == length &&
		    !memcmp(variable_names[*variable], name, length))
			return true;
	return gale_refuse(
		loader, &rest.place,
		"unknown variable \"$%.*s\"; there are $host, $request_uri, $remote_addr, $scheme and $request_id, and $$ is a \"$\"",
		min_t(int, length, GALE_MAX_NAME), name);
}

/* A "$" before anything but a name, "{" or "$" is plain text. */
static bool ends_part(const char *text)
{
	return !text[0] || (text[0] == '$' && isascii(text[1]) &&
			    (isalpha(text[1]) || text[1] == '{' || text[1] == '$'));
}

static bool read_part(struct gale_loader *loader, const struct gale_word *word, u32 *position,
		      struct gale_template *part)
{
	const char *start = word->text + *position;
	bool doubled;

	while (!ends_part(start + part->length))
		part->length++;
	doubled = start[part->length] && start[part->length + 1] == '$';
	part->length += doubled;
	*position += part->length + doubled;
	part->text = gale_keep_copy(loader, start, part->length);
	if (!part->text)
		return false;
	return doubled || *position == word->length ||
	       read_variable(loader, word, position, &part->variable);
}

static bool check_variables(struct gale_loader *loader, const struct gale_word *word,
			    enum gale_template_kind kind, const struct gale_template *part)
{
	for (u32 count = 0; part; part = part->next) {
		if (part->variable && ++count > GALE_MAX_VARIABLES)
			return gale_refuse(loader, &word->place,
					   "more than %u variables in one value",
					   GALE_MAX_VARIABLES);
		if (kind == GALE_TEMPLATE_HOST && part->variable > GALE_VARIABLE_HOST)
			return gale_refuse(loader, &word->place,
					   "Host can take no variable but $host");
		loader->config->uses_request_id |= part->variable == GALE_VARIABLE_REQUEST_ID;
	}
	return true;
}

const struct gale_template *gale_read_template(struct gale_loader *loader,
					       const struct gale_word *word,
					       enum gale_template_kind kind)
{
	const struct gale_template *first, **end = &first;
	const char *fault = kind_fault(word, kind);
	u32 position = 0;

	if (fault) {
		gale_report_error(loader, &word->place, "%s", fault);
		return NULL;
	}
	do {
		struct gale_template *part = gale_keep(loader, sizeof(*part));

		if (!part || !read_part(loader, word, &position, part))
			return NULL;
		*end = part;
		end = &part->next;
	} while (position < word->length);
	return check_variables(loader, word, kind, first) ? first : NULL;
}
