// SPDX-License-Identifier: GPL-2.0
/* The table of commands, and what all of them share. */
#include <err.h>
#include <errno.h>
#include <linux/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/version.h"
#include "scripts/galectl/galectl.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *arguments; /* with "[--json]" in it, main() takes that option out of argv */
	const char *summary;
	const char *details; /* for "galectl COMMAND --help"; whole lines */
};

/* clang-format off */
static const struct command commands[] = {
	{ "start", galectl_start, "[FILE]",
	  "check the configuration, load the module and start galed",
	  "FILE is " DEFAULT_FILE " unless given. If a step fails, nothing stays loaded.\n" },
	{ "stop", galectl_stop, "[--drain TIME]",
	  "close the listeners, let exchanges finish, end galed and unload the module",
	  "What is left after grace_shutdown_time, after TIME or at Ctrl-C is cut off.\n" },
	{ "reload", galectl_reload, "",
	  "read the configuration and its keys again, and drop no connection",
	  "If the file is refused, nothing changes.\n" },
	{ "upgrade", galectl_upgrade, "[--drain TIME]",
	  "replace the running version with the installed one, or go back if that fails",
	  "It checks, drains as stop does, and swaps. New connections are refused meanwhile.\n" },
	{ "doctor", galectl_doctor, "[FILE] [--json]",
	  "check the installation and the host, and say what to change",
	  "It changes nothing. The exit status is 1 if it has advice.\n" },
	{ "check", galectl_check, "[FILE] [--json]",
	  "read a configuration and its keys as Gale would, and warn of what is amiss",
	  "FILE is " DEFAULT_FILE " unless given. The exit status is 1 if it is refused.\n" },
	{ "route", galectl_route, "[FILE] URL [OPTION...] [--json]",
	  "say what would become of a request, and why",
	  "FILE is " DEFAULT_FILE " unless given. The exit status is 1 if it is refused.\n\n"
	  "  -X, --method METHOD       GET unless given\n"
	  "  -H, --header 'NAME: TEXT' may be repeated\n"
	  "      --client ADDR         the client, behind any trusted proxies; 192.0.2.1 unless given\n"
	  "      --listener NAME|PORT  that of the URL's port, or else the first, unless given\n"
	  "      --mark N              the netfilter mark\n" },
	{ "status", galectl_status, "[--json]",
	  "show the counters, failures, servers and DNS names of the running module",
	  "The exit status is 1 unless Gale is running.\n" },
	{ "top", galectl_top, "[--interval TIME] [--count N] [--json]",
	  "watch rates, response times, failures and servers",
	  "The arrow and page keys scroll, and q ends it. Without a terminal, or with --count or\n"
	  "--json, it prints one view after the other.\n\n"
	  "  -i, --interval TIME  between views; 1s unless given\n"
	  "  -n, --count N        end after so many views\n" },
	{ "conns", galectl_conns, "[--json]",
	  "list the connections of clients, and what each is doing" },
	{ "server", galectl_server, "drain|enable [GROUP/]HOST:PORT [--wait] [--json]",
	  "take a server out of service, or put it back",
	  "A drained server finishes its requests and gets no new ones, not even of sticky sessions.\n"
	  "That lasts through reloads. HOST is an address, or a DNS name for all of its addresses.\n"
	  "Without GROUP, every group that has the server is meant.\n\n"
	  "  -w, --wait  return only when Gale has no connection to the server left\n" },
	{ "log", galectl_log, "[OPTION...] [--json]",
	  "show requests as they end, with or without an access_log",
	  "A request is shown if it passes every option.\n\n"
	  "      --status CODE       such as 404, 5xx or 500-504\n"
	  "      --failed            it has a failure reason\n"
	  "      --slower TIME       it took this long or longer, such as 250ms\n"
	  "      --vhost NAME\n"
	  "      --path PREFIX       of the target, as it was sent\n"
	  "      --client CIDR\n"
	  "      --server ADDR:PORT\n"
	  "  -n, --count N           end after N lines\n" },
	{ "blocks", galectl_blocks, "[--json]",
	  "list the blocked clients, with the seconds that are left" },
	{ "block", galectl_block, "ADDR [TIME] [--json]",
	  "drop a client's packets, for an hour unless TIME is given" },
	{ "unblock", galectl_unblock, "ADDR [--json]",
	  "end a block" },
	{ "purge", galectl_purge, "URL... [--json]",
	  "remove URLs from the cache",
	  "A * at the end of a URL, or alone, matches any rest.\n" },
};
/* clang-format on */

static const struct command *chosen;
bool galectl_json;

static void show_commands(FILE *to)
{
	fputs("usage: galectl COMMAND [ARGUMENT...]\n\n", to);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %s%s%s\n      %s\n", commands[i].name,
			*commands[i].arguments ? " " : "", commands[i].arguments,
			commands[i].summary);
	fputs("\n\"galectl COMMAND --help\" says more.\n", to);
}

static void show_usage(FILE *to)
{
	if (!chosen) {
		show_commands(to);
		return;
	}
	fprintf(to, "usage: galectl %s%s%s\n  %s\n", chosen->name, *chosen->arguments ? " " : "",
		chosen->arguments, chosen->summary);
	if (chosen->details)
		fprintf(to, "\n%s", chosen->details);
}

int galectl_misused(void)
{
	show_usage(stderr);
	return EXIT_USAGE;
}

struct gale_config *galectl_load(const char *path)
{
	struct gale_config_error error;
	struct gale_config *config = gale_config_load(path, &error);

	if (!config)
		fprintf(stderr, "%s\n", error.text);
	return config;
}

void galectl_print_json(json_t *value)
{
	if (!value)
		errx(EXIT_REFUSED, "out of memory");
	json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
	putchar('\n');
	json_decref(value);
}

json_t *galectl_json_text(const char *text)
{
	json_t *string = json_string(text);
	char *mended = string ? NULL : calloc(strlen(text) + 1, strlen("\uFFFD"));

	if (!mended)
		return string;
	for (char *to = mended; *text; text++)
		to = *text & 0x80 ? stpcpy(to, "\uFFFD") : mempcpy(to, text, 1);
	string = json_string(mended);
	free(mended);
	return string;
}

int galectl_proc_failed(const char *path)
{
	if (errno == ENOENT)
		warnx("Gale is not loaded; \"galectl start\" loads it");
	else if (errno == EACCES)
		warnx("%s is for root only; try again with sudo", path);
	else
		warn("%s", path);
	return EXIT_REFUSED;
}

/* Removes the word from the arguments, and says whether it was among them. */
static bool take_option(int *argc, char **argv, const char *word)
{
	int kept = 1, given = *argc;

	for (int i = 1; i < given; i++)
		if (strcmp(argv[i], word))
			argv[kept++] = argv[i];
	argv[kept] = NULL;
	*argc = kept;
	return kept < given;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			chosen = &commands[i];
	if (take_option(&argc, argv, "--help") || take_option(&argc, argv, "-h")) {
		show_usage(stdout);
		return EXIT_OK;
	}
	if (argc == 2 && !strcmp(argv[1], "--version")) {
		puts("galectl " GALE_VERSION);
		return EXIT_OK;
	}
	if (!chosen)
		return galectl_misused();
	if (strstr(chosen->arguments, "[--json]"))
		galectl_json = take_option(&argc, argv, "--json");
	return chosen->run(argc - 1, argv + 1);
}
