/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALECTL_H
#define GALECTL_H

#include <jansson.h>

#include "fw/config/config.h"

#define DEFAULT_FILE "/etc/gale/gale.conf"
#define BLOCKS "/proc/gale/blocks"
#define DRAIN "/proc/gale/drain"

enum {
	EXIT_OK,
	EXIT_REFUSED,
	EXIT_USAGE
};

/* --json was given, to a command whose row in the table has it. */
extern bool galectl_json;

/* Prints the value on one line, and takes its reference. NULL stands for a failed allocation. */
void galectl_print_json(json_t *value);
/* A JSON string. Where the text is not UTF-8, each byte outside ASCII becomes U+FFFD. */
json_t *galectl_json_text(const char *text);
/* Says why a file in /proc/gale could not be used, by errno, and returns EXIT_REFUSED. */
int galectl_proc_failed(const char *path);
/* Prints the error and returns NULL if the file is refused. */
struct gale_config *galectl_load(const char *path);
/* Prints the verdict. Only a start needs the log: later galed serves on while it cannot open it. */
bool galectl_check_file(const char *path, bool with_log);
/* Prints how the command is used, and returns EXIT_USAGE. */
int galectl_misused(void);

/* argv[0] is the command's name. */
int galectl_start(int argc, char **argv);
int galectl_stop(int argc, char **argv);
int galectl_reload(int argc, char **argv);
int galectl_upgrade(int argc, char **argv);
int galectl_doctor(int argc, char **argv);
int galectl_check(int argc, char **argv);
int galectl_route(int argc, char **argv);
int galectl_blocks(int argc, char **argv);
int galectl_block(int argc, char **argv);
int galectl_unblock(int argc, char **argv);
int galectl_purge(int argc, char **argv);
int galectl_status(int argc, char **argv);
int galectl_top(int argc, char **argv);
int galectl_conns(int argc, char **argv);
int galectl_server(int argc, char **argv);
int galectl_log(int argc, char **argv);

#endif
