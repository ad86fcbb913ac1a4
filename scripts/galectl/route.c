// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "fw/route/expand.h"
#include "fw/route/route.h"
#include "scripts/galectl/galectl.h"
#include "scripts/galectl/question.h"
#include "scripts/galectl/steps.h"

static void *allocate(size_t size)
{
	void *memory = malloc(size + 1);

	if (!memory)
		err(EXIT_REFUSED, NULL);
	return memory;
}

static void show_rule(const struct gale_rule *rule)
{
	if (rule->disables_cache)
		step_say("disables the cache");
	else if (rule->vhost)
		step_say("leads to vhost %s%s", rule->vhost->vhost,
			 rule->vhost->listeners ? ", if this is one of its listeners" : "");
	else
		step_say(rule->chain	? "leads to another chain" :
			 rule->redirect ? "redirects" :
					  "blocks");
	step_end("rule", &rule->place);
}

static void show_claim(const struct gale_claim *claim)
{
	if (claim)
		step_say("matches %s", claim->name);
	else
		step_say("no vhost claims it on this listener, so the top level serves");
	step_end("host", claim ? &claim->place : NULL);
}

static void show_listener(const struct question *question)
{
	const struct gale_listen_config *listen = question->request.listener;
	char text[GALE_ENDPOINT_TEXT];

	gale_endpoint_format(text, &listen->at);
	step_say("%s", listen->any ? strrchr(text, ':') + 1 : text);
	if (listen->name)
		step_say(" name=%s", listen->name);
	if (!question->listener && listen->at.port != question->url_port)
		step_say(", the first, since none has port %u", question->url_port);
	step_end("listener", &(struct gale_place){ listen->file, listen->line });
}

/* Line ends are shown as they are written in a file. */
static void show_template(const struct gale_template *template, const struct gale_request *request)
{
	u8 *text = allocate(gale_template_bound(template, request));
	u32 length = gale_template_write(template, request, text);

	for (u32 i = 0; i < length; i++) {
		if (text[i] == '\n' || text[i] == '\r')
			step_say(text[i] == '\n' ? "\\n" : "\\r");
		else
			step_say("%c", text[i]);
	}
	free(text);
}

static void show_header_rules(const char *label, const struct gale_header_rules *rules,
			      const struct gale_request *request)
{
	for (u32 i = 0; i < rules->count; i++) {
		const struct gale_header_rule *rule = rules->rules[i];

		step_say("%s %s%s",
			 !rule->value	? "delete" :
			 rule->replaces ? "set" :
					  "add",
			 rule->name, rule->value ? ": " : "");
		show_template(rule->value, request);
		step_end(label, &rule->place);
	}
}

static void show_page(const struct gale_page *page)
{
	if (!page)
		return;
	step_say("%u bytes of %s", page->length, page->type);
	step_end("body", NULL);
}

static void show_reply(const struct gale_route *route, const struct gale_request *request)
{
	const struct gale_reply *reply = route->reply;

	steps_note("status", json_integer(reply->status));
	step_say("%u%s", reply->status, reply->location || reply->text ? " " : "");
	show_template(reply->location ?: reply->text, request);
	step_end("return", NULL);
	if (!reply->text)
		show_page(reply->page ?: gale_site_error_page(route->site, reply->status));
}

static void show_refusal(const struct gale_site *site, const struct gale_reason_info *reason)
{
	steps_note("status", json_integer(reason->status));
	steps_note("reason", json_string(reason->name));
	step_say("%u: %s", reason->status, reason->text);
	step_end("refused", NULL);
	show_page(gale_site_error_page(site, reason->status));
}

static void show_group(const char *label, const struct gale_group_config *group)
{
	char text[GALE_ENDPOINT_TEXT];

	steps_note(label, json_string(group->name));
	step_say("%s:", group->name);
	for (u32 i = 0; i < group->server_count; i++) {
		const struct gale_server_config *server = &group->servers[i];

		gale_endpoint_format(text, &server->at);
		step_say(" %s%s", server->dns_name ?: "",
			 server->dns_name ? strrchr(text, ':') : text);
	}
	step_end(label, NULL);
}

static void show_forwarding(const struct gale_config *config, const struct gale_route *route,
			    const struct gale_request *request)
{
	const struct gale_site *site = route->site;

	show_group("group", &config->groups[site->group]);
	if (site->backup_group != GALE_NO_GROUP)
		show_group("backup", &config->groups[site->backup_group]);
	if (route->target) {
		step_say("%.*s", (int)route->target_length, route->target);
		step_end("target", NULL);
	}
	show_header_rules("request", &site->request_rules, request);
}

static void show_part(const char *label, const char *name, const struct gale_place *place)
{
	if (!name)
		return;
	steps_note(label, galectl_json_text(name));
	step_say("%s", name);
	step_end(label, place);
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
	show_part("vhost", route.site->vhost, NULL);
	show_part("location", route.site->location, &route.site->place);
	if (reason)
		show_refusal(route.site, &gale_reasons[reason]);
	else if (route.reply && route.reply->is_metrics)
		show_part("metrics", "200", NULL);
	else if (route.reply)
		show_reply(&route, request);
	else
		show_forwarding(config, &route, request);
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

		steps_begin();
		show_listener(&question);
		show_route(config, &question.request, reason);
		steps_end();
	}
	question_free(&question);
	gale_config_free(config);
	return config ? EXIT_OK : EXIT_REFUSED;
}
