/* SPDX-License-Identifier: GPL-2.0 */
/* The files of /proc/gale as JSON. A label such as "Response time 50%" becomes response_time_50. */
#ifndef GALECTL_SNAPSHOT_H
#define GALECTL_SNAPSHOT_H

#include "scripts/galectl/galectl.h"

/* The object of `galectl status --json`; or NULL, with errno, if perfstat cannot be read. */
json_t *snapshot_take(void);
/* An array, in the order of groups and addresses; or NULL, with errno. */
json_t *snapshot_servers(void);
/* NULL if the group has no such server. */
json_t *snapshot_server(const char *group, const char *address);

/* 0 and "" stand in for what is not there. */
static inline double number_in(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

#endif
