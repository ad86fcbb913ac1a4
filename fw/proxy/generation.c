// SPDX-License-Identifier: GPL-2.0
#include "fw/net/budget.h"
#include "fw/proxy/generation.h"

struct gale_generation __rcu *gale_generation __read_mostly;
static atomic_t alive;
static u32 last_serial;

static bool use_tallies(struct gale_generation *generation)
{
	const struct gale_config *config = generation->config;

	generation->tallies = gale_alloc((config->vhost_count + 1) * sizeof(*generation->tallies));
	for (u32 number = 0; generation->tallies && number <= config->vhost_count; number++) {
		generation->tallies[number] =
			gale_tally_use(number ? config->vhosts[number - 1] : "");
		if (!generation->tallies[number])
			return false;
		cond_resched();
	}
	return generation->tallies;
}

static void leave_tallies(struct gale_generation *generation)
{
	struct gale_tally **tallies = generation->tallies;

	for (u32 i = 0; tallies && i <= generation->config->vhost_count && tallies[i]; i++) {
		gale_tally_leave(tallies[i]);
		cond_resched();
	}
	gale_free(tallies);
}

static void destroy(struct work_struct *work)
{
	struct gale_generation *generation = container_of(work, struct gale_generation, undertaker);
	struct gale_config *config = generation->config;
	u32 index;

	for (index = 0; index < config->group_count && generation->groups[index]; index++) {
		gale_group_leave(generation->groups[index]);
		cond_resched();
	}
	leave_tallies(generation);
	percpu_ref_exit(&generation->users);
	gale_budget_charge(-gale_config_size(config));
	gale_config_free(config);
	gale_free(generation);
	atomic_dec(&alive);
}

static void on_unused(struct percpu_ref *users)
{
	queue_work(gale_workers, &container_of(users, struct gale_generation, users)->undertaker);
}

struct gale_generation *gale_generation_new(struct gale_config *config)
{
	struct gale_generation *generation =
		gale_alloc(struct_size(generation, groups, config->group_count));

	if (!generation || percpu_ref_init(&generation->users, on_unused, 0, GFP_KERNEL)) {
		gale_free(generation);
		gale_config_free(config);
		return NULL;
	}
	generation->config = config;
	generation->serial = ++last_serial;
	generation->is_plain = !config->routed && !config->protection.guards &&
			       !config->top.request_rules.count &&
			       !config->top.response_rules.count;
	generation->is_plain &= !config->cache.is_a_stage && !config->tls.verifies_clients;
	gale_via_init(&generation->via, config->via);
	gale_encoded_via_init(&generation->encoded_via, &generation->via);
	INIT_WORK(&generation->undertaker, destroy);
	gale_budget_charge(gale_config_size(config));
	atomic_inc(&alive);
	if (use_tallies(generation))
		return generation;
	gale_generation_end(generation);
	return NULL;
}

void gale_generation_end(struct gale_generation *generation)
{
	percpu_ref_kill(&generation->users);
}

int gale_generations_alive(void)
{
	return atomic_read(&alive);
}

const struct gale_listen_config *gale_generation_listener(const struct gale_generation *generation,
							  const struct gale_endpoint *local)
{
	static const struct gale_listen_config removed;

	return gale_config_listener(generation->config, local) ?: &removed;
}
