// SPDX-License-Identifier: GPL-2.0
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "fw/net/budget.h"
#include "tls/channel.h"
#include "tls/worker.h"

#define VERDICT_SECONDS 10

struct offer {
	const struct gale_config *config;
	u64 serial; /* 0 without a configuration */
};

/* An open file. It takes on one role, for good. */
struct end {
	struct mutex turn; /* of a worker's calls */
	bool works;
	struct gale_tls_worker worker;
};

static DEFINE_MUTEX(lock);
static DECLARE_WAIT_QUEUE_HEAD(changes);
static struct end *parent;
static struct pid *parent_process;
static struct offer running, proposed;
static u64 last_serial;
static u64 shown_serial; /* the newest that the parent has read */
static struct gale_config_error *awaited; /* takes the verdict on the proposal */

static void publish(void)
{
	gale_tls_workers_choose(running.serial, proposed.serial);
	wake_up(&changes);
}

static void conclude(int code, const char *text)
{
	if (!awaited)
		return;
	awaited->code = code;
	strscpy(awaited->text, text, sizeof(awaited->text));
	WRITE_ONCE(awaited, NULL);
	wake_up(&changes);
}

int gale_channel_prepare(const struct gale_config *config, struct gale_config_error *error)
{
	mutex_lock(&lock);
	proposed = (struct offer){ config, ++last_serial };
	awaited = parent ? error : NULL;
	publish();
	mutex_unlock(&lock);
	wait_event_timeout(changes, !READ_ONCE(awaited), VERDICT_SECONDS * HZ);
	mutex_lock(&lock);
	conclude(-ETIMEDOUT, "galed did not answer within " __stringify(VERDICT_SECONDS) " s");
	mutex_unlock(&lock);
	return error->code;
}

static void settle_on(const struct offer *offer)
{
	mutex_lock(&lock);
	running = *offer;
	proposed = (struct offer){};
	publish();
	mutex_unlock(&lock);
}

void gale_channel_commit(void)
{
	settle_on(&proposed);
}

void gale_channel_abort(void)
{
	settle_on(&running);
}

void gale_channel_stop(void)
{
	settle_on(&(struct offer){});
}

static const struct offer *unseen_offer(void)
{
	if (running.serial > shown_serial)
		return &running;
	return awaited && proposed.serial > shown_serial ? &proposed : NULL;
}

static ssize_t read_offer(char __user *to, size_t size)
{
	const struct offer *offer = unseen_offer();
	const struct gale_bundle *bundle;
	struct gale_offer header;

	if (!offer)
		return -EAGAIN;
	bundle = &offer->config->bundle;
	if (size < sizeof(header) + bundle->size)
		return -EINVAL;
	memset(&header, 0, sizeof(header));
	header.serial = offer->serial;
	header.running = offer == &running;
	if (copy_to_user(to, &header, sizeof(header)) ||
	    copy_to_user(to + sizeof(header), bundle->bytes, bundle->size))
		return -EFAULT;
	shown_serial = offer->serial;
	return sizeof(header) + bundle->size;
}

static ssize_t write_verdict(const char __user *from, size_t size)
{
	struct gale_verdict verdict;

	if (size != sizeof(verdict) || copy_from_user(&verdict, from, size))
		return -EINVAL;
	verdict.error.text[sizeof(verdict.error.text) - 1] = '\0';
	if (verdict.serial == proposed.serial)
		conclude(verdict.error.code ? -EINVAL : 0, verdict.error.text);
	return size;
}

static ssize_t transfer(struct end *end, char __user *to, const char __user *from, size_t size)
{
	bool works = smp_load_acquire(&end->works);
	struct mutex *mutex = works ? &end->turn : &lock;
	ssize_t result = -EPERM;

	if (mutex_lock_interruptible(mutex))
		return -ERESTARTSYS;
	if (works)
		result = to ? gale_tls_worker_read(&end->worker, to, size) :
			      gale_tls_worker_write(&end->worker, from, size);
	else if (end == parent)
		result = to ? read_offer(to, size) : write_verdict(from, size);
	mutex_unlock(mutex);
	return result;
}

static ssize_t end_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	return transfer(file->private_data, to, NULL, size);
}

static ssize_t end_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	return transfer(file->private_data, NULL, from, size);
}

static __poll_t end_poll(struct file *file, poll_table *table)
{
	bool readable;

	poll_wait(file, &changes, table);
	mutex_lock(&lock);
	readable = file->private_data == parent && unseen_offer();
	mutex_unlock(&lock);
	return readable ? EPOLLIN : 0;
}

static long attach(struct end *end, unsigned long version)
{
	if (version != GALE_CHANNEL_VERSION)
		return -EPROTO;
	if (parent)
		return -EBUSY;
	parent = end;
	parent_process = get_task_pid(current, PIDTYPE_TGID);
	shown_serial = 0;
	return gale_tls_ciphers_probe();
}

static long employ(struct end *end, u64 serial)
{
	if (!serial || (serial != running.serial && serial != proposed.serial))
		return -ESTALE;
	gale_tls_worker_add(&end->worker, serial);
	smp_store_release(&end->works, true);
	return 0;
}

static long end_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct end *end = file->private_data;
	long result = -ENOTTY;

	mutex_lock(&lock);
	if (end->works || end == parent)
		result = -EPERM;
	else if (command == GALE_ATTACH)
		result = attach(end, value);
	else if (command == GALE_WORK)
		result = employ(end, value);
	else if (command == GALE_PARENT)
		result = parent ? pid_vnr(parent_process) : 0;
	mutex_unlock(&lock);
	return result;
}

static int end_open(struct inode *inode, struct file *file)
{
	struct end *end;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	end = gale_alloc(sizeof(*end));
	if (!end)
		return -ENOMEM;
	mutex_init(&end->turn);
	file->private_data = end;
	return stream_open(inode, file);
}

static int end_release(struct inode *inode, struct file *file)
{
	struct end *end = file->private_data;

	if (end->works)
		gale_tls_worker_remove(&end->worker);
	mutex_lock(&lock);
	if (end == parent) {
		parent = NULL;
		put_pid(parent_process);
		conclude(-EPIPE, "galed ended during the reload");
	}
	mutex_unlock(&lock);
	gale_free(end);
	return 0;
}

static const struct file_operations end_operations = {
	.owner = THIS_MODULE,
	.open = end_open,
	.release = end_release,
	.read = end_read,
	.write = end_write,
	.poll = end_poll,
	.unlocked_ioctl = end_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = GALE_DEVICE,
	.fops = &end_operations,
	.mode = 0600,
};

int gale_channel_init(void)
{
	return misc_register(&device);
}

void gale_channel_exit(void)
{
	misc_deregister(&device);
}
