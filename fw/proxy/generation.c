// SPDX-License-Identifier: GPL-2.0
#include "fw/net/budget.h"
#include "fw/proxy/generation.h"

struct gale_generation __rcu *gale_generation __read_mostly;
static atomic_t alive;
static u64 last_serial;

static void destroy(struct work_struct *work)
{
	struct gale_generation *generation = container_of(work, struct gale_generation, undertaker);
	struct gale_config *config = generation->config;
	u32 index;

	for (index = 0; index < config->group_count && generation->groups[index]; index++) {
		gale_group_leave(generation->groups[index]);
		cond_resched();
	}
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
	generation->is_plain = !config->routed && !config->top.request_rules.count &&
			       !config->top.response_rules.count;
	gale_via_init(&generation->via, config->via);
	INIT_WORK(&generation->undertaker, destroy);
	gale_budget_charge(gale_config_size(config));
	atomic_inc(&alive);
	return generation;
}

void gale_generation_end(struct gale_generation *generation)
{
	percpu_ref_kill(&generation->users);
}

int gale_generations_alive(void)
{
	return atomic_read(&alive);
}

static bool takes(const struct gale_listen_config *listen, const struct gale_endpoint *local)
{
	const struct gale_address *address = &listen->at.address;

	if (listen->at.port != local->port)
		return false;
	if (gale_address_is_unspecified(address) && !listen->any)
		return gale_address_is_v4(address) == gale_address_is_v4(&local->address);
	return listen->any || !memcmp(address, &local->address, sizeof(*address));
}

const struct gale_listen_config *gale_generation_listener(const struct gale_generation *generation,
							  const struct gale_endpoint *local)
{
	static const struct gale_listen_config removed;
	const struct gale_config *config = generation->config;
	u32 index;

	for (index = 0; index < config->listen_count; index++)
		if (takes(&config->listens[index], local))
			return &config->listens[index];
	return &removed;
}
