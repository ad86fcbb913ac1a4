// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/seq_file.h>

#include "fw/control/control.h"
#include "fw/control/names.h"
#include "fw/control/replan.h"
#include "fw/net/loop.h"
#include "fw/proxy/generation.h"
#include "fw/upstream/names.h"

#define RETRY (HZ / 10)

static bool replan_changed(const struct gale_generation *generation)
{
	bool done = true;

	for (u32 i = 0; generation && i < generation->config->group_count; i++) {
		const struct gale_group_config *config = &generation->config->groups[i];

		if (gale_names_changed_since(config, generation->groups[i]->names_version))
			done &= gale_replan(config);
		cond_resched();
	}
	gale_replan_finish();
	return done;
}

/* A reload holds the control lock while it waits for answers, so their writer cannot take it. */
static void follow_answers(struct work_struct *work)
{
	if (gale_control_trylock()) {
		bool done = replan_changed(gale_control_generation());

		gale_control_unlock();
		if (done)
			return;
	}
	queue_delayed_work(gale_workers, to_delayed_work(work), RETRY);
}

static DECLARE_DELAYED_WORK(follower, follow_answers);

static int show(struct seq_file *file, void *unused)
{
	WRITE_ONCE(file->private, (void *)(unsigned long)gale_names_edition());
	return gale_names_show(file);
}

static bool is_resolver(const struct file *file)
{
	return file->f_mode & FMODE_READ && file->f_mode & FMODE_WRITE;
}

/* A resolver pins the module, since its poll waits on a queue that lies there. */
static int open_names(struct inode *inode, struct file *file)
{
	int error;

	if (file->f_mode & FMODE_WRITE && !capable(CAP_NET_ADMIN))
		return -EACCES;
	if (!is_resolver(file))
		return single_open(file, show, NULL);
	if (!try_module_get(THIS_MODULE))
		return -ENOENT;
	error = single_open(file, show, NULL);
	if (error)
		module_put(THIS_MODULE);
	else
		gale_names_count_resolvers(1);
	return error;
}

static int release_names(struct inode *inode, struct file *file)
{
	if (is_resolver(file)) {
		gale_names_count_resolvers(-1);
		module_put(THIS_MODULE);
	}
	return single_release(inode, file);
}

static __poll_t poll_names(struct file *file, poll_table *table)
{
	struct seq_file *list = file->private_data;
	__poll_t events = 0;

	if (!is_resolver(file))
		return DEFAULT_POLLMASK;
	poll_wait(file, &gale_names_changes, table);
	if ((unsigned long)READ_ONCE(list->private) != gale_names_edition())
		events |= EPOLLIN;
	return gale_names_count() ? events | EPOLLPRI : events;
}

static int take_line(const char *line)
{
	struct gale_resolution *answer = kvzalloc(sizeof(*answer), GFP_KERNEL);
	int result = -EINVAL;

	if (!answer)
		return -ENOMEM;
	if (gale_resolution_parse(answer, line) && answer->state != GALE_NAME_PENDING)
		result = gale_names_answer(answer);
	kvfree(answer);
	if (result > 0)
		mod_delayed_work(gale_workers, &follower, 0);
	return min(result, 0);
}

static ssize_t write_answer(struct file *file, const char __user *data, size_t size, loff_t *at)
{
	char *line = size < GALE_RESOLUTION_TEXT ? memdup_user_nul(data, size) : ERR_PTR(-EINVAL);
	int error;

	if (IS_ERR(line))
		return PTR_ERR(line);
	error = take_line(line);
	kfree(line);
	return error ?: (ssize_t)size;
}

const struct proc_ops gale_names_file = {
	.proc_open = open_names,
	.proc_read = seq_read,
	.proc_write = write_answer,
	.proc_lseek = seq_lseek,
	.proc_poll = poll_names,
	.proc_release = release_names,
};

void gale_names_exit(void)
{
	cancel_delayed_work_sync(&follower);
	gale_names_keep(NULL);
}
