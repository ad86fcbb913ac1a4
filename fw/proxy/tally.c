// SPDX-License-Identifier: GPL-2.0
#include <linux/hashtable.h>
#include <linux/stringhash.h>

#include "fw/net/budget.h"
#include "fw/proxy/tally.h"

static DEFINE_MUTEX(lock);
static DEFINE_HASHTABLE(tallies, 10);

static long counts_size(void)
{
	return sizeof(struct gale_tally_counts) * num_possible_cpus();
}

static struct gale_tally *find_or_add(const char *name)
{
	u32 length = strlen(name), hash = full_name_hash(NULL, name, length);
	struct gale_tally *tally;

	hash_for_each_possible(tallies, tally, named, hash)
		if (!strcmp(tally->name, name))
			return tally;
	tally = gale_alloc(struct_size(tally, name, length + 1));
	if (!tally)
		return NULL;
	tally->counts = alloc_percpu_gfp(struct gale_tally_counts, GFP_KERNEL | __GFP_NOWARN);
	if (!tally->counts) {
		gale_free(tally);
		return NULL;
	}
	gale_budget_charge(counts_size());
	memcpy(tally->name, name, length);
	hash_add(tallies, &tally->named, hash);
	return tally;
}

struct gale_tally *gale_tally_use(const char *name)
{
	struct gale_tally *tally;

	mutex_lock(&lock);
	tally = find_or_add(name);
	if (tally)
		tally->users++;
	mutex_unlock(&lock);
	return tally;
}

void gale_tally_leave(struct gale_tally *tally)
{
	mutex_lock(&lock);
	if (!--tally->users) {
		hash_del(&tally->named);
		free_percpu(tally->counts);
		gale_budget_charge(-counts_size());
		gale_free(tally);
	}
	mutex_unlock(&lock);
}
