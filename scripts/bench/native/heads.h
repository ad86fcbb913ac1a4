/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up heads in the shapes that real programs send. Each call writes another one. */
#ifndef GALE_BENCH_HEADS_H
#define GALE_BENCH_HEADS_H

#define HEAD_ROOM 4096

void write_browser_request(char *at);
void write_program_request(char *at);
void write_response(char *at);

#endif
