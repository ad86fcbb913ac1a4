/* SPDX-License-Identifier: GPL-2.0 */
/* The request that `galectl route` is asked about. Both functions exit on a bad argument. */
#ifndef GALECTL_QUESTION_H
#define GALECTL_QUESTION_H

#include "fw/http/parser.h"
#include "fw/route/request.h"

struct question {
	const char *file;
	const char *listener; /* a name or a port, or NULL */
	u32 url_port;
	char *text; /* the head, as a client would send it */
	size_t length;
	struct gale_parser parser;
	struct gale_request request;
};

void question_read(struct question *question, int argc, char **argv);
/* Chooses the listener and parses the head. Returns GALE_OK, or why Gale would refuse it. */
int question_pose(struct question *question, const struct gale_config *config);
void question_free(struct question *question);

#endif
