// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "fw/guard/filter.h"
#include "fw/guard/state.h"
#include "fw/net/budget.h"
#include "fw/observe/counters.h"

/* The client table takes this share of memory_limit. The blocks take a quarter of that again. */
#define SHARE 16
#define LARGEST_TABLE SZ_8M

struct gale_table *gale_client_table __read_mostly;
siphash_key_t gale_own_cookie_key __read_mostly;
int gale_blocking __read_mostly;

/* A table of their own, so that no flood of newcomers makes Gale forget a block. */
static struct gale_table *blocks __read_mostly;
static size_t table_size;
static DEFINE_MUTEX(state_lock);

static void tend_filter(struct work_struct *work);
static DECLARE_DELAYED_WORK(tender, tend_filter);

static bool provide(struct gale_table **place, size_t size)
{
	struct gale_table *table;
	hsiphash_key_t secret;

	lockdep_assert_held(&state_lock);
	if (*place)
		return true;
	table = gale_alloc(size);
	if (!table)
		return false;
	get_random_bytes(&secret, sizeof(secret));
	gale_table_init(table, size, &secret);
	smp_store_release(place, table);
	return true;
}

static bool provide_blocks(void)
{
	return provide(&blocks, table_size / 4);
}

bool gale_guard_prepare(const struct gale_config *config)
{
	u64 limit = gale_budget_limit_of(config->memory_limit);
	bool ready;

	mutex_lock(&state_lock);
	table_size = min_t(u64, limit / SHARE, LARGEST_TABLE);
	ready = (!config->protection.meters || provide(&gale_client_table, table_size)) &&
		(!config->protection.blocks || provide_blocks());
	mutex_unlock(&state_lock);
	return ready;
}

void gale_guard_fit(void)
{
	struct gale_table *old = gale_client_table, *smaller = NULL;

	mutex_lock(&state_lock);
	if (old && old->set_count * sizeof(old->sets[0]) > 2 * table_size &&
	    provide(&smaller, table_size)) {
		smp_store_release(&gale_client_table, smaller);
		synchronize_net();
		gale_free(old);
	}
	mutex_unlock(&state_lock);
}

const struct gale_table *gale_block_table(void)
{
	return smp_load_acquire(&blocks);
}

static u64 blocked_until(const struct gale_address *address)
{
	struct gale_table *table = smp_load_acquire(&blocks);

	return table ? gale_table_get(table, gale_client_key(address), GALE_METER_BLOCK) : 0;
}

bool gale_blocks_have(const struct gale_address *address)
{
	u64 until = blocked_until(address);

	return until && until > ktime_get_coarse_ns();
}

/* Until the last block ends, in nanoseconds. */
static u64 time_left(void)
{
	u64 now = ktime_get_coarse_ns(), last = now;

	for (u32 set = 0; set < blocks->set_count; set++)
		for (u32 slot = 0; slot < GALE_SET_SLOTS; slot++)
			last = max(last, READ_ONCE(blocks->sets[set].slots[slot].until));
	return last - now;
}

/* Keeps the filter attached for just as long as somebody is blocked. */
static void tend_filter(struct work_struct *work)
{
	u64 left = time_left();

	if (!left) {
		/* A block is either seen by the second look, or finds the flag clear and calls. */
		xchg(&gale_blocking, 0);
		left = time_left();
	}
	if (!left) {
		gale_filter_detach();
		return;
	}
	WRITE_ONCE(gale_blocking, 1);
	queue_delayed_work(system_wq, &tender,
			   gale_filter_attach() ? nsecs_to_jiffies(left) + 1 : HZ);
}

static void block_until(const struct gale_address *address, u64 until)
{
	gale_table_set(blocks, gale_client_key(address), GALE_METER_BLOCK, until);
	gale_count_add(GALE_COUNT_BLOCKS, !!until);
}

static u64 after(u32 milliseconds)
{
	return ktime_get_coarse_ns() + (u64)milliseconds * NSEC_PER_MSEC;
}

void gale_block_offender(const struct gale_address *address, u32 milliseconds)
{
	block_until(address, max(after(milliseconds), blocked_until(address)));
	if (!xchg(&gale_blocking, 1))
		mod_delayed_work(system_wq, &tender, 0);
}

static void change_now(const struct gale_address *address, u64 until)
{
	local_bh_disable();
	block_until(address, until);
	local_bh_enable();
	mod_delayed_work(system_wq, &tender, 0);
	flush_delayed_work(&tender);
}

int gale_block_add(const struct gale_address *address, u32 milliseconds)
{
	bool ready;

	if (gale_filter_trusts(address))
		return -EPERM;
	mutex_lock(&state_lock);
	ready = provide_blocks();
	mutex_unlock(&state_lock);
	if (!ready)
		return -ENOMEM;
	change_now(address, after(milliseconds));
	return 0;
}

int gale_block_lift(const struct gale_address *address)
{
	if (!gale_blocks_have(address))
		return -ESRCH;
	change_now(address, 0);
	return 0;
}

void gale_guard_init(void)
{
	get_random_bytes(&gale_own_cookie_key, sizeof(gale_own_cookie_key));
	/* An operator may add a block before the first configuration is read. */
	table_size = LARGEST_TABLE;
}

void gale_guard_exit(void)
{
	cancel_delayed_work_sync(&tender);
	gale_filter_detach();
	if (blocks)
		synchronize_net();
	gale_free(blocks);
	gale_free(gale_client_table);
}
