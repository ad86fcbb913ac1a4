// SPDX-License-Identifier: GPL-2.0
#include "galed/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

int galed_log_subscribe(u64 id)
{
	struct gale_subscription wish = { GALE_LOG_VERSION, id };
	int log = open(GALE_LOG_FILE, O_RDWR), cause;

	if (log < 0 || !ioctl(log, GALE_SUBSCRIBE, &wish))
		return log;
	cause = errno;
	close(log);
	errno = cause;
	return -1;
}

static int compare(const void *left, const void *right)
{
	const struct gale_log_entry *const *a = left, *const *b = right;

	if ((*a)->ended_at != (*b)->ended_at)
		return (*a)->ended_at < (*b)->ended_at ? -1 : 1;
	return (*a > *b) - (*a < *b);
}

/* The module gives one CPU's entries after another's. */
ssize_t galed_batch_read(struct galed_batch *batch, int log)
{
	ssize_t size = read(log, batch->bytes, sizeof(batch->bytes));
	const struct gale_log_entry *entry;
	bool is_sorted = true;
	u64 latest = 0;

	batch->count = batch->missed = 0;
	for (ssize_t at = 0; at < size; at += entry->size) {
		entry = (const void *)batch->bytes + at;
		batch->missed += entry->missed;
		if (entry->missed)
			continue;
		batch->entries[batch->count++] = entry;
		is_sorted &= entry->ended_at >= latest;
		latest = entry->ended_at;
	}
	if (!is_sorted)
		qsort(batch->entries, batch->count, sizeof(*batch->entries), compare);
	return size;
}
