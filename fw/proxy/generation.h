/* SPDX-License-Identifier: GPL-2.0 */
/* A configuration in force. Each exchange pins the one under which it began. */
#ifndef GALE_PROXY_GENERATION_H
#define GALE_PROXY_GENERATION_H

#include <linux/percpu-refcount.h>
#include <linux/workqueue.h>

#include "fw/http/list_response.h"
#include "fw/proxy/tally.h"
#include "fw/upstream/group.h"

struct gale_generation {
	struct percpu_ref users;
	struct gale_config *config;
	struct gale_tally **tallies; /* by vhost_number */
	u32 serial;
	struct gale_via via;
	struct gale_encoded_via encoded_via;
	bool is_plain; /* every request goes to one group, and no rule looks at it */
	struct work_struct undertaker;
	struct gale_group *groups[]; /* as in config */
};

/* Set from before the first client is accepted until the last is gone. */
extern struct gale_generation __rcu *gale_generation;

static inline struct gale_generation *gale_generation_now(void)
{
	return rcu_dereference_bh(gale_generation);
}

/* Takes the configuration, also if it fails. The caller fills in the groups. */
struct gale_generation *gale_generation_new(struct gale_config *config);
/* Frees it once its exchanges are over. No loop may still find it as the current one. */
void gale_generation_end(struct gale_generation *generation);
int gale_generations_alive(void);
/* The line that takes connections to local. One with no name stands in if a reload removed it. */
const struct gale_listen_config *gale_generation_listener(const struct gale_generation *generation,
							  const struct gale_endpoint *local);

#endif
