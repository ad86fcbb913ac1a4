// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/question.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "scripts/galectl/galectl.h"

static const struct option options[] = {
	{ "method", required_argument, NULL, 'X' }, { "header", required_argument, NULL, 'H' },
	{ "client", required_argument, NULL, 'c' }, { "listener", required_argument, NULL, 'l' },
	{ "mark", required_argument, NULL, 'm' },   {},
};

/* What the options add to the head. */
struct additions {
	const char *method;
	FILE *headers;
	bool has_host;
};

static const char *one_line(const char *text)
{
	if (strpbrk(text, "\r\n"))
		errx(EXIT_USAGE, "an argument holds a line break");
	return text;
}

static u32 read_mark(const char *text)
{
	char *end;
	unsigned long long mark = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (!isdigit((u8)*text) || *end || mark > U32_MAX)
		errx(EXIT_USAGE, "--mark takes a number below 2^32");
	return mark;
}

static void read_client(struct gale_address *client, const char *text)
{
	if (!gale_address_parse(client, text, strlen(text)))
		errx(EXIT_USAGE, "--client takes an IP address");
}

static void read_option(struct question *question, struct additions *additions, int option)
{
	switch (option) {
	case 'X':
		additions->method = one_line(optarg);
		break;
	case 'H':
		if (!strchr(optarg, ':'))
			errx(EXIT_USAGE, "--header takes 'NAME: TEXT'");
		additions->has_host |= !strncasecmp(optarg, "host:", 5);
		fprintf(additions->headers, "%s\r\n", one_line(optarg));
		break;
	case 'c':
		read_client(&question->request.client, optarg);
		break;
	case 'l':
		question->listener = optarg;
		break;
	case 'm':
		question->request.mark = read_mark(optarg);
		break;
	default:
		exit(galectl_misused());
	}
}

/* As a browser does, it leaves the fragment out and takes a URL without a scheme as http. */
static void write_start(struct question *question, const struct additions *additions,
			const char *url, FILE *out)
{
	const char *host = url, *target, *port;

	question->request.https = !strncasecmp(url, "https://", 8);
	if (question->request.https || !strncasecmp(url, "http://", 7))
		host = strstr(url, "://") + 3;
	target = host + strcspn(host, "/?#");
	if (target == host || target[-1] == ':')
		errx(EXIT_USAGE, "a URL is written http://HOST/PATH or https://HOST/PATH");
	for (port = target; port > host && isdigit((u8)port[-1]); port--)
		continue;
	question->url_port = question->request.https ? 443 : 80;
	if (port > host && port[-1] == ':')
		question->url_port = strtoul(port, NULL, 10);
	fprintf(out, "%s %s%.*s HTTP/1.1\r\n", additions->method, *target == '/' ? "" : "/",
		(int)strcspn(target, "#"), target);
	if (!additions->has_host)
		fprintf(out, "Host: %.*s\r\n", (int)(target - host), host);
}

void question_read(struct question *question, int argc, char **argv)
{
	struct additions additions = { .method = "GET" };
	size_t headers_size;
	char *headers;
	FILE *out;
	int option;

	*question = (struct question){ .request.head = &question->parser.head };
	additions.headers = open_memstream(&headers, &headers_size);
	out = open_memstream(&question->text, &question->length);
	if (!additions.headers || !out)
		err(EXIT_REFUSED, NULL);
	read_client(&question->request.client, "192.0.2.1");
	while ((option = getopt_long(argc, argv, "X:H:", options, NULL)) != -1)
		read_option(question, &additions, option);
	if (argc - optind != 1 && argc - optind != 2)
		exit(galectl_misused());
	question->file = argc - optind == 2 ? argv[optind] : DEFAULT_FILE;
	write_start(question, &additions, one_line(argv[argc - 1]), out);
	fclose(additions.headers);
	fprintf(out, "%s\r\n", headers);
	fclose(out);
	free(headers);
}

static bool is_asked_for(const struct question *question, const struct gale_listen_config *listen)
{
	char port[8];

	if (!question->listener)
		return listen->at.port == question->url_port;
	snprintf(port, sizeof(port), "%u", listen->at.port);
	return !strcmp(question->listener, port) ||
	       (listen->name && !strcmp(question->listener, listen->name));
}

static const struct gale_listen_config *choose_listener(const struct question *question,
							const struct gale_config *config)
{
	for (u32 i = 0; i < config->listen_count; i++)
		if (is_asked_for(question, &config->listens[i]))
			return &config->listens[i];
	if (question->listener)
		errx(EXIT_USAGE, "no listener has the name or port given with --listener");
	return config->listens;
}

int question_pose(struct question *question, const struct gale_config *config)
{
	struct gale_field *fields = calloc(config->max_fields, sizeof(*fields));

	if (!fields)
		err(EXIT_REFUSED, NULL);
	question->request.listener = choose_listener(question, config);
	gale_parser_init(&question->parser, GALE_KIND_REQUEST, fields, config->max_fields,
			 config->max_head_size);
	question->parser.alphabets = config->protection.alphabets;
	return gale_parse_scalar(&question->parser, (const u8 *)question->text, question->length);
}

void question_free(struct question *question)
{
	free(question->parser.head.fields);
	free(question->text);
}
