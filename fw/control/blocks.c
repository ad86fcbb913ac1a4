// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>

#include "fw/control/blocks.h"
#include "fw/control/order.h"
#include "fw/guard/state.h"

static void *set_at(struct seq_file *file, loff_t *position)
{
	const struct gale_table *table = gale_block_table();

	return table && *position < table->set_count ? (void *)&table->sets[*position] : NULL;
}

static void *next_set(struct seq_file *file, void *set, loff_t *position)
{
	++*position;
	return set_at(file, position);
}

static void stop(struct seq_file *file, void *set)
{
}

static int show_set(struct seq_file *file, void *item)
{
	struct gale_slot slots[GALE_SET_SLOTS];
	u64 now = ktime_get_coarse_ns();
	struct gale_set *set = item;

	spin_lock_bh(&set->lock);
	memcpy(slots, set->slots, sizeof(slots));
	spin_unlock_bh(&set->lock);
	for (u32 i = 0; i < GALE_SET_SLOTS; i++) {
		char text[GALE_ADDRESS_TEXT];
		struct gale_cidr network;

		if (slots[i].until <= now)
			continue;
		network = gale_client_network(slots[i].client);
		gale_address_format(text, &network.base);
		seq_printf(file, "%s%s %llu\n", text, network.bits == 64 ? "/64" : "",
			   DIV_ROUND_UP(slots[i].until - now, NSEC_PER_SEC));
	}
	return 0;
}

static int open_list(struct inode *inode, struct file *file)
{
	static const struct seq_operations sets = {
		.start = set_at,
		.next = next_set,
		.stop = stop,
		.show = show_set,
	};

	return seq_open(file, &sets);
}

static int obey(char *order)
{
	const char *verb = strsep(&order, " "), *client = strsep(&order, " ");
	struct gale_address address;
	u32 time;

	if (!client || !gale_address_parse(&address, client, strlen(client)))
		return -EINVAL;
	if (!order)
		return strcmp(verb, "unblock") ? -EINVAL : gale_block_lift(&address);
	if (strcmp(verb, "block") || kstrtou32(order, 10, &time) || !time)
		return -EINVAL;
	return gale_block_add(&address, time);
}

static ssize_t take_order(struct file *file, const char __user *data, size_t size, loff_t *position)
{
	return gale_order_take(file, data, size, obey);
}

const struct proc_ops gale_blocks_file = {
	.proc_open = open_list,
	.proc_read = seq_read,
	.proc_write = take_order,
	.proc_lseek = seq_lseek,
	.proc_release = seq_release,
};
