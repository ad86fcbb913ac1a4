// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "fw/log/readers.h"
#include "fw/log/tap.h"
#include "fw/net/budget.h"
#include "fw/observe/counters.h"

static DEFINE_MUTEX(lock);
static struct gale_tap *running, *proposed; /* each has a reference; they may be the same */

static struct gale_tap *get_file_tap(u64 id)
{
	if (running && gale_tap_id(running) == id)
		return gale_tap_get(running);
	return proposed && gale_tap_id(proposed) == id ? gale_tap_get(proposed) : NULL;
}

bool gale_log_prepare(const struct gale_config *config)
{
	u64 id = config->log.id;

	if (!id)
		return true;
	mutex_lock(&lock);
	proposed = get_file_tap(id) ?: gale_tap_new(id, config->memory_limit);
	mutex_unlock(&lock);
	return proposed;
}

/* Keeps one of the two as the running one. */
static void settle(struct gale_tap *kept, struct gale_tap *other)
{
	mutex_lock(&lock);
	running = kept;
	proposed = NULL;
	mutex_unlock(&lock);
	if (other)
		gale_tap_put(other);
}

void gale_log_abort(void)
{
	if (proposed != running)
		gale_tap_replace(proposed, NULL);
	settle(running, proposed);
}

void gale_log_commit(void)
{
	if (proposed != running)
		gale_tap_replace(running, proposed);
	settle(proposed, running);
}

static struct gale_tap *new_follower(void)
{
	struct gale_tap *tap;

	if (gale_counter_read(GALE_COUNT_LOG_FOLLOWERS) >= GALE_MOST_FOLLOWERS)
		return ERR_PTR(-EUSERS);
	/* All of them together take as much as the file's. */
	tap = gale_tap_new(0, gale_budget_limit() / GALE_MOST_FOLLOWERS);
	if (!tap)
		return ERR_PTR(-ENOMEM);
	gale_tap_replace(NULL, tap);
	gale_count(GALE_COUNT_LOG_FOLLOWERS);
	return tap;
}

static long subscribe(struct file *file, unsigned int command, unsigned long argument)
{
	struct gale_subscription wish;
	struct gale_tap *tap;

	if (command != GALE_SUBSCRIBE)
		return -ENOTTY;
	if (copy_from_user(&wish, (const void __user *)argument, sizeof(wish)))
		return -EFAULT;
	if (wish.version != GALE_LOG_VERSION)
		return -EPROTO;
	mutex_lock(&lock);
	if (file->private_data)
		tap = ERR_PTR(-EISCONN);
	else
		tap = wish.id ? get_file_tap(wish.id) ?: ERR_PTR(-ESTALE) : new_follower();
	if (!IS_ERR(tap))
		smp_store_release(&file->private_data, tap);
	mutex_unlock(&lock);
	return PTR_ERR_OR_ZERO(tap);
}

static ssize_t read_entries(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct gale_tap *tap = smp_load_acquire(&file->private_data);

	return tap ? gale_tap_read(tap, to, size, !(file->f_flags & O_NONBLOCK)) : -ENOTCONN;
}

static ssize_t write_losses(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	u64 lost;

	if (!READ_ONCE(file->private_data))
		return -ENOTCONN;
	if (size != sizeof(lost) || copy_from_user(&lost, from, size))
		return -EINVAL;
	gale_count_add(GALE_COUNT_LOG_LOST, lost);
	return size;
}

static int unsubscribe(struct inode *inode, struct file *file)
{
	struct gale_tap *tap = file->private_data;
	bool follows = tap && !gale_tap_id(tap);

	if (follows)
		gale_tap_replace(tap, NULL);
	if (tap)
		gale_tap_put(tap);
	mutex_lock(&lock);
	gale_count_add(GALE_COUNT_LOG_FOLLOWERS, -follows);
	mutex_unlock(&lock);
	return 0;
}

const struct proc_ops gale_log_ops = {
	.proc_open = nonseekable_open,
	.proc_ioctl = subscribe,
	.proc_read = read_entries,
	.proc_write = write_losses,
	.proc_release = unsubscribe,
};
