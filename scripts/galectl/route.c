// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "fw/route/expand.h"
#include "fw/route/route.h"
#include "scripts/galectl/galectl.h"
#include "scripts/galectl/question.h"

#define LABEL "%-10s"
#define PLACE " (%s:%u)\n"

static void *allocate(size_t size)
{
	void *memory = malloc(size + 1);

	if (!memory)
		err(EXIT_REFUSED, NULL);
	return memory;
}

static void show_rule(const struct gale_rule *rule)
{
	printf(LABEL, "rule");
	if (rule->disables_cache)
		printf("disables the cache");
	else if (rule->vhost)
		printf("leads to vhost %s%s", rule->vhost->vhost,
		       rule->vhost->listeners ? ", if this is one of its listeners" : "");
	else
		printf(rule->chain    ? "leads to another chain" :
		       rule->redirect ? "redirects" :
					"blocks");
	printf(PLACE, rule->place.file, rule->place.line);
}

static void show_claim(const struct gale_claim *claim)
{
	if (claim)
		printf(LABEL "matches %s" PLACE, "host", claim->name, claim->place.file,
		       claim->place.line);
	else
		printf(LABEL "no vhost claims it on this listener, so the top level serves\n",
		       "host");
}

static void show_listener(const struct question *question)
{
	const struct gale_listen_config *listen = question->request.listener;
	char text[GALE_ENDPOINT_TEXT];

	gale_endpoint_format(text, &listen->at);
	printf(LABEL "%s", "listener", listen->any ? strrchr(text, ':') + 1 : text);
	if (listen->name)
		printf(" name=%s", listen->name);
	if (!question->listener && listen->at.port != question->url_port)
		printf(", the first, since none has port %u", question->url_port);
	printf(PLACE, listen->file, listen->line);
}

/* Line ends are shown as they are written in a file. */
static void show_template(const struct gale_template *template, const struct gale_request *request)
{
	u8 *text = allocate(gale_template_bound(template, request));
	u32 length = gale_template_write(template, request, text);

	for (u32 i = 0; i < length; i++) {
		if (text[i] == '\n' || text[i] == '\r')
			fputs(text[i] == '\n' ? "\\n" : "\\r", stdout);
		else
			putchar(text[i]);
	}
	free(text);
}

static void show_header_rules(const char *label, const struct gale_header_rules *rules,
			      const struct gale_request *request)
{
	for (u32 i = 0; i < rules->count; i++) {
		const struct gale_header_rule *rule = rules->rules[i];

		printf(LABEL "%s %s%s", label,
		       !rule->value   ? "delete" :
		       rule->replaces ? "set" :
					"add",
		       rule->name, rule->value ? ": " : "");
		show_template(rule->value, request);
		printf(PLACE, rule->place.file, rule->place.line);
	}
}

static void show_page(const struct gale_page *page)
{
	if (page)
		printf(LABEL "%u bytes of %s\n", "body", page->length, page->type);
}

static void show_reply(const struct gale_route *route, const struct gale_request *request)
{
	const struct gale_reply *reply = route->reply;

	printf(LABEL "%u%s", "return", reply->status, reply->location || reply->text ? " " : "");
	show_template(reply->location ?: reply->text, request);
	putchar('\n');
	if (!reply->text)
		show_page(reply->page ?: gale_site_error_page(route->site, reply->status));
}

static void show_group(const char *label, const struct gale_group_config *group)
{
	char text[GALE_ENDPOINT_TEXT];

	printf(LABEL "%s:", label, group->name);
	for (u32 i = 0; i < group->server_count; i++) {
		gale_endpoint_format(text, &group->servers[i].at);
		printf(" %s", text);
	}
	putchar('\n');
}

static void show_forwarding(const struct gale_config *config, const struct gale_route *route,
			    const struct gale_request *request)
{
	const struct gale_site *site = route->site;

	show_group("group", &config->groups[site->group]);
	if (site->backup_group != GALE_NO_GROUP)
		show_group("backup", &config->groups[site->backup_group]);
	if (route->target)
		printf(LABEL "%.*s\n", "target", (int)route->target_length, route->target);
	show_header_rules("request", &site->request_rules, request);
}

static void show_route(const struct gale_config *config, const struct gale_request *request,
		       int reason)
{
	static const struct gale_route_observer observer = { show_rule, show_claim };
	u8 *scratch = allocate(GALE_ROUTE_SCRATCH(request->head->target.length));
	struct gale_route route = { .site = &config->top };
	bool parsed = !reason;

	if (parsed)
		reason = gale_route_observed(config, request, scratch, &route, &observer);
	if (route.site->vhost)
		printf(LABEL "%s\n", "vhost", route.site->vhost);
	if (route.site->location)
		printf(LABEL "%s" PLACE, "location", route.site->location, route.site->place.file,
		       route.site->place.line);
	if (reason) {
		printf(LABEL "%u: %s\n", "refused", gale_reasons[reason].status,
		       gale_reasons[reason].text);
		show_page(gale_site_error_page(route.site, gale_reasons[reason].status));
	} else if (route.reply) {
		show_reply(&route, request);
	} else {
		show_forwarding(config, &route, request);
	}
	if (parsed)
		show_header_rules("response", &route.site->response_rules, request);
	free(scratch);
}

int galectl_route(int argc, char **argv)
{
	struct gale_config *config;
	struct question question;

	question_read(&question, argc, argv);
	config = galectl_load(question.file);
	if (config) {
		int reason = question_pose(&question, config);

		show_listener(&question);
		show_route(config, &question.request, reason);
	}
	question_free(&question);
	gale_config_free(config);
	return config ? EXIT_OK : EXIT_REFUSED;
}
