// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "fw/cache/cache.h"
#include "fw/control/purge.h"

static bool read_pattern(struct gale_url_pattern *pattern, struct gale_text text)
{
	struct gale_url url = { { text.at, text.at }, text };
	static const u8 root[] = "/";

	if (!gale_text_is(text, "*") &&
	    (!gale_url_parse(&url, text) || memchr(url.host.at, '*', gale_text_length(url.host))))
		return false;
	if (!gale_text_length(url.target))
		url.target = (struct gale_text){ root, root + 1 };
	*pattern = gale_url_pattern_of(url);
	return true;
}

static ssize_t purge_write(struct file *file, const char __user *data, size_t length, loff_t *at)
{
	struct gale_url_pattern pattern;
	bool is_valid;
	u8 *text;

	if (length > GALE_LONGEST_URL + strlen("https://*\n"))
		return -EINVAL;
	text = memdup_user(data, length);
	if (IS_ERR(text))
		return PTR_ERR(text);
	is_valid =
		read_pattern(&pattern, gale_text_trim((struct gale_text){ text, text + length }));
	if (is_valid)
		file->private_data = (void *)(unsigned long)gale_cache_purge(&pattern);
	kfree(text);
	*at = 0;
	return is_valid ? length : -EINVAL;
}

static ssize_t purge_read(struct file *file, char __user *data, size_t length, loff_t *at)
{
	char text[24];

	return simple_read_from_buffer(data, length, at, text,
				       sprintf(text, "%lu\n", (unsigned long)file->private_data));
}

const struct proc_ops gale_purge_ops = {
	.proc_open = nonseekable_open,
	.proc_write = purge_write,
	.proc_read = purge_read,
};
