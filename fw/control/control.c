// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/fs_struct.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>

#include "fw/cache/cache.h"
#include "fw/control/control.h"
#include "fw/control/listeners.h"
#include "fw/control/procfs.h"
#include "fw/guard/filter.h"
#include "fw/guard/state.h"
#include "fw/log/readers.h"
#include "fw/net/budget.h"
#include "fw/proxy/cache_fill.h"
#include "fw/proxy/roster.h"
#include "fw/upstream/names.h"
#include "tls/channel.h"

static DEFINE_MUTEX(control_lock);
static char config_path[PATH_MAX];
static bool unloading;

/* Its own lock, so that it can be read while a stop drains. */
static DEFINE_MUTEX(error_lock);
static struct gale_config_error last_error;

static struct gale_generation *running(void)
{
	return rcu_dereference_protected(gale_generation, lockdep_is_held(&control_lock));
}

struct gale_generation *gale_control_generation(void)
{
	return running();
}

int gale_control_lock(void)
{
	return mutex_lock_killable(&control_lock);
}

bool gale_control_trylock(void)
{
	return mutex_trylock(&control_lock);
}

void gale_control_unlock(void)
{
	mutex_unlock(&control_lock);
}

bool gale_is_running(void)
{
	return rcu_access_pointer(gale_generation);
}

static int fail(struct gale_config_error *error, int code, const char *cause)
{
	snprintf(error->text, sizeof(error->text), "%.400s: %s", config_path, cause);
	return error->code = code;
}

static bool prepare_groups(struct gale_generation *generation, struct gale_plan **plans)
{
	const struct gale_config *config = generation->config;
	u32 index;

	if (!gale_names_prepare(config))
		return false;
	for (index = 0; index < config->group_count; index++) {
		plans[index] = gale_plan_prepare(&config->groups[index]);
		if (!plans[index])
			return false;
		generation->groups[index] = plans[index]->group;
		if (!gale_procfs_add(plans[index]))
			return false;
	}
	return true;
}

/* Those that the new generation, if there is one, does not have. */
static void retire_groups(struct gale_generation *old, const struct gale_generation *new)
{
	u32 index;

	for (index = 0; index < old->config->group_count; index++) {
		struct gale_group *group = old->groups[index];

		if (new && group->generation == new)
			continue;
		gale_group_retire(group);
		gale_procfs_prune(rcu_dereference_protected(group->plan, true));
	}
}

static void relieve(void)
{
	gale_cache_relieve();
	gale_rosters_relieve();
}

/* It cannot fail. plans then holds those that were replaced. */
static void commit(struct gale_generation *generation, struct gale_plan **plans)
{
	const struct gale_config *config = generation->config;
	struct gale_generation *old = running();
	u32 index;

	gale_channel_commit();
	gale_log_commit();
	for (index = 0; index < config->group_count; index++) {
		generation->groups[index]->generation = generation;
		plans[index] = gale_plan_commit(plans[index]);
	}
	gale_filter_configure(config);
	gale_budget_set(config->memory_limit, relieve);
	gale_cache_commit(config);
	rcu_assign_pointer(gale_generation, generation);
	gale_service_set(GALE_SERVING);
	gale_listeners_commit();
	gale_guard_fit();
	if (!old)
		return;
	synchronize_net();
	retire_groups(old, generation);
	gale_generation_end(old);
}

/* While Gale runs, most of what it holds is traffic, which pressure can shed. */
static bool leaves_room(const struct gale_config *config)
{
	u64 fixed = running() ? gale_config_size(config) : gale_budget_used();

	return !config->memory_limit || fixed <= config->memory_limit / 2;
}

static int apply(struct gale_config *config, struct gale_config_error *error)
{
	u32 count = config->group_count, index;
	struct gale_generation *generation = gale_generation_new(config);
	struct gale_plan **plans;
	int code;

	if (!generation)
		return fail(error, -ENOMEM, "out of memory");
	plans = gale_alloc(count * sizeof(*plans));
	if (!plans || !prepare_groups(generation, plans) || !gale_guard_prepare(config) ||
	    !gale_log_prepare(config) ||
	    gale_cache_prepare(config, running() ? running()->config : NULL))
		code = fail(error, -ENOMEM, "out of memory");
	else if (!leaves_room(config))
		code = fail(error, -EINVAL, "Gale and its configuration take half of memory_limit");
	else
		code = gale_channel_prepare(config, error) ?: gale_listeners_prepare(config, error);
	if (code)
		gale_channel_abort();
	else
		commit(generation, plans);
	for (index = 0; plans && index < count; index++) {
		gale_procfs_prune(plans[index]);
		gale_plan_free(plans[index]);
	}
	gale_free(plans);
	gale_names_keep(running() ? running()->config : NULL);
	if (code) {
		gale_log_abort();
		gale_generation_end(generation);
	}
	return code;
}

static int load(struct gale_config_error *error)
{
	struct gale_config *config = gale_config_load(config_path, error);
	const struct gale_config_warning *warning;

	if (!config)
		return error->code;
	for (warning = config->warnings; warning; warning = warning->next)
		pr_warn_ratelimited("%s\n", warning->text);
	return apply(config, error);
}

int gale_start(void)
{
	struct gale_config_error error = {};
	bool reloads;
	int code;

	mutex_lock(&control_lock);
	reloads = running();
	code = READ_ONCE(unloading) ? fail(&error, -EBUSY, "Gale is unloading") : load(&error);
	if (code)
		pr_err("%s\n", error.text);
	else
		pr_info("%s with %s\n", reloads ? "reloaded" : "started", config_path);
	mutex_lock(&error_lock);
	last_error = error;
	mutex_unlock(&error_lock);
	mutex_unlock(&control_lock);
	return code;
}

void gale_last_error_show(struct seq_file *file)
{
	mutex_lock(&error_lock);
	if (last_error.code)
		seq_printf(file, "%s\n", last_error.text);
	mutex_unlock(&error_lock);
}

/* Nothing adds to these counters while they are awaited, so a sum of zero is true. */
static bool any(enum gale_counter counter)
{
	return gale_counter_read(counter);
}

static void drain(u32 grace)
{
	u64 deadline = gale_now() + grace;

	gale_service_set(GALE_DRAINING);
	while (any(GALE_COUNT_CLIENT_ACTIVE) && gale_now() < deadline && !READ_ONCE(unloading) &&
	       !signal_pending(current))
		msleep_interruptible(10);
}

static void stop_locked(void)
{
	struct gale_generation *generation = running();

	if (generation) {
		gale_listeners_stop();
		drain(generation->config->grace_shutdown_time);
		while (any(GALE_COUNT_CLIENT_ACTIVE)) {
			gale_service_set(GALE_STOPPING);
			msleep(5);
		}
		gale_fills_abort();
		while (any(GALE_COUNT_CACHE_FILLS))
			msleep(5);
		gale_cache_commit(NULL);
		RCU_INIT_POINTER(gale_generation, NULL);
		gale_channel_stop();
		gale_log_commit();
		gale_filter_configure(NULL);
		synchronize_net();
		retire_groups(generation, NULL);
		gale_generation_end(generation);
		pr_info("stopped\n");
	}
	while (gale_generations_alive() || gale_groups_alive() || any(GALE_COUNT_ATTEMPTS))
		msleep(5);
	gale_loops_trim();
}

void gale_stop(void)
{
	mutex_lock(&control_lock);
	stop_locked();
	mutex_unlock(&control_lock);
}

/* Symbolic links are kept as they are, so that a reload follows one that was switched. */
int gale_control_init(const char *path)
{
	char *buffer = NULL, *folder = "";
	struct path directory;
	int length;

	if (*path != '/') {
		buffer = __getname();
		if (!buffer)
			return -ENOMEM;
		get_fs_pwd(current->fs, &directory);
		folder = d_path(&directory, buffer, PATH_MAX);
		path_put(&directory);
	}
	length = IS_ERR(folder) ? PATH_MAX :
				  snprintf(config_path, PATH_MAX, "%s%s%s", folder,
					   strlen(folder) > 1 ? "/" : "", path);
	if (buffer)
		__putname(buffer);
	return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

void gale_control_exit(void)
{
	WRITE_ONCE(unloading, true);
	gale_stop();
}
