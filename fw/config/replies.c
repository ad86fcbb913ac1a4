// SPDX-License-Identifier: GPL-2.0
#include "fw/config/replies.h"

#include <linux/string.h>

#include "fw/config/sites.h"
#include "fw/config/source.h"
#include "fw/config/template.h"
#include "fw/config/values.h"

#define FILE_KEY "file="

static const struct {
	const char *extension, *type;
} page_types[] = {
	{ ".html", "text/html; charset=utf-8" },
	{ ".htm", "text/html; charset=utf-8" },
	{ ".json", "application/json" },
	{ ".xml", "application/xml" },
	{ ".css", "text/css" },
	{ ".js", "text/javascript" },
	{ ".svg", "image/svg+xml" },
	{ ".png", "image/png" },
	{ ".ico", "image/x-icon" },
};

static const char *page_type(const char *path)
{
	const char *extension = strrchr(path, '.');

	for (size_t i = 0; extension && i < ARRAY_SIZE(page_types); i++)
		if (!strcasecmp(extension, page_types[i].extension))
			return page_types[i].type;
	return GALE_TEXT_TYPE;
}

static bool fill_page(struct gale_loader *loader, const struct gale_word *name,
		      struct gale_page *page)
{
	struct gale_source source;

	if (!gale_source_read(loader, name, &source))
		return false;
	if (source.size > GALE_MAX_PAGE_MIB << 20)
		return gale_refuse(loader, &name->place, GALE_QUOTED " is over %u MiB", name->text,
				   GALE_MAX_PAGE_MIB);
	page->type = page_type(name->text);
	page->length = source.size;
	page->data = gale_keep_copy(loader, source.data, source.size);
	return page->data;
}

/* A file is read once, however many vhosts name it. */
static const struct gale_page *read_page(struct gale_loader *loader, const struct gale_word *name)
{
	const char *path = gale_source_path(loader, name);
	void **slot;

	if (!path)
		return NULL;
	slot = gale_check_memory(
		loader, gale_trie_insert(&loader->pages, &loader->scratch, path, strlen(path)));
	if (!slot || *slot)
		return slot ? *slot : NULL;
	*slot = gale_keep(loader, sizeof(struct gale_page));
	return *slot && fill_page(loader, name, *slot) ? *slot : NULL;
}

static bool is_redirect(u32 status)
{
	return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

const struct gale_reply *gale_read_redirect(struct gale_loader *loader,
					    const struct gale_word *word)
{
	u32 status = !strncmp(word->text, "30", 2) && word->text[2] && word->text[3] == '=' ?
			     300 + word->text[2] - '0' :
			     0;
	struct gale_reply *reply;
	struct gale_word url;

	if (!is_redirect(status)) {
		gale_report_error(loader, &word->place,
				  GALE_QUOTED
				  " is not a redirect: 301, 302, 303, 307 or 308, \"=\" and a URL",
				  word->text);
		return NULL;
	}
	reply = gale_keep(loader, sizeof(*reply));
	if (!reply)
		return NULL;
	url = gale_word_behind(word, strlen("301="));
	reply->status = status;
	reply->location = gale_read_template(loader, &url, GALE_TEMPLATE_URL);
	return reply->location ? reply : NULL;
}

static bool read_content(struct gale_loader *loader, const struct gale_word *word,
			 struct gale_reply *reply)
{
	bool is_file = !word->quoted && !strncmp(word->text, FILE_KEY, strlen(FILE_KEY));

	if (reply->status == 204 || reply->status == 205 || reply->status == 304)
		return gale_refuse(loader, &word->place, "a %u response has no body",
				   reply->status);
	if (is_redirect(reply->status) && is_file)
		return gale_refuse(loader, &word->place, "a redirect takes a URL, not a file");
	if (is_redirect(reply->status)) {
		reply->location = gale_read_template(loader, word, GALE_TEMPLATE_URL);
	} else if (is_file) {
		struct gale_word name = gale_word_behind(word, strlen(FILE_KEY));

		reply->page = read_page(loader, &name);
	} else {
		reply->text = gale_read_template(loader, word, GALE_TEMPLATE_BODY);
	}
	return reply->location || reply->page || reply->text;
}

bool gale_parse_return(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_reply *reply = gale_keep(loader, sizeof(*reply));
	struct gale_site_draft *draft = field;
	u32 status;

	if (!reply || !gale_site_begin_action(loader, entry, draft) ||
	    !gale_read_quantity(loader, entry->values, "status", GALE_NUMBER, 200, 599, &status))
		return false;
	reply->status = status;
	draft->site->reply = reply;
	if (entry->value_count == 2)
		return read_content(loader, &entry->values[1], reply);
	return !is_redirect(status) || gale_refuse(loader, &entry->place, "a redirect needs a URL");
}

bool gale_parse_response_body(struct gale_loader *loader, struct gale_entry *entry, void *field)
{
	struct gale_site *site = ((struct gale_site_draft *)field)->site;
	struct gale_error_page *own = gale_keep(loader, sizeof(*own));
	const struct gale_word *codes = entry->values;
	u32 count = 1;

	if (!own || !gale_read_statuses(loader, codes, &own->codes))
		return false;
	if (own->codes.first < 400)
		return gale_refuse(
			loader, &codes->place,
			"response_body is for statuses from 400; for others, write: return CODE file=PATH");
	for (const struct gale_error_page *other = site->error_pages; other; other = other->next) {
		if (other->site == site && !memcmp(&other->codes, &own->codes, sizeof(own->codes)))
			return gale_refuse_repeat(loader, &codes->place, codes->text,
						  &other->place);
		if (++count > GALE_MAX_ERROR_PAGES)
			return gale_refuse(loader, &entry->place,
					   "more than %u response_body lines apply to one place",
					   GALE_MAX_ERROR_PAGES);
	}
	own->site = site;
	own->place = entry->place;
	own->page = read_page(loader, &entry->values[1]);
	own->next = site->error_pages;
	site->error_pages = own;
	return own->page;
}
