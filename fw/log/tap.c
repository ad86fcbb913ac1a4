// SPDX-License-Identifier: GPL-2.0
#include <linux/kref.h>
#include <linux/uaccess.h>

#include "fw/log/tap.h"
#include "fw/net/budget.h"
#include "fw/observe/counters.h"

#define SHARE_OF_LIMIT 32
#define SMALLEST_RING SZ_32K
#define LARGEST_RING SZ_4M
/* A reader lets entries gather for this long, or until a ring is an eighth full. */
#define GATHERING (HZ / 10)
#define NOBODY_WAITS U32_MAX

/* Both places only grow, and wrap around. */
struct ring {
	u32 head;
	u32 missed;
	u32 tail ____cacheline_aligned;
	u32 missed_told;
	u8 bytes[] ____cacheline_aligned;
};

struct gale_tap {
	struct list_head listed;
	u64 id;
	u32 size; /* of each ring */
	u32 wake_at; /* a loop whose ring holds this much wakes the reader */
	bool is_closed;
	struct kref references;
	struct mutex reading ____cacheline_aligned;
	u32 next_cpu;
	struct ring *rings[] ____cacheline_aligned;
};

LIST_HEAD(gale_open_taps);
static DEFINE_MUTEX(list_lock);
static DECLARE_WAIT_QUEUE_HEAD(readers);
static bool unloading;

static u32 place_of(const struct gale_tap *tap, u32 position)
{
	return position & (tap->size - 1);
}

static u32 before_wrap(const struct gale_tap *tap, u32 position, u32 length)
{
	return min(length, tap->size - place_of(tap, position));
}

static void append(struct gale_tap *tap, struct ring *ring, const struct gale_log_entry *entry)
{
	u32 used = ring->head - smp_load_acquire(&ring->tail), first;

	if (unlikely(!entry || used + entry->size > tap->size)) {
		WRITE_ONCE(ring->missed, ring->missed + 1);
		gale_count_add(GALE_COUNT_LOG_LOST, !!tap->id);
		return;
	}
	first = before_wrap(tap, ring->head, entry->size);
	memcpy(ring->bytes + place_of(tap, ring->head), entry, first);
	if (unlikely(first < entry->size))
		memcpy(ring->bytes, (const u8 *)entry + first, entry->size - first);
	smp_store_release(&ring->head, ring->head + entry->size);
	gale_count_add(GALE_COUNT_LOG_LINES, !!tap->id);
	/* Pairs with has_reached(). */
	smp_mb();
	if (unlikely(used + entry->size >= READ_ONCE(tap->wake_at))) {
		WRITE_ONCE(tap->wake_at, NOBODY_WAITS);
		wake_up(&readers);
	}
}

void gale_log_put(struct gale_loop *loop, const struct gale_log_entry *entry)
{
	struct gale_tap *tap;

	gale_loop_assert(loop);
	list_for_each_entry_rcu(tap, &gale_open_taps, listed, rcu_read_lock_bh_held())
		append(tap, tap->rings[loop->cpu], entry);
}

/* An entry's size never straddles the ring's end, since each begins at a multiple of 8. */
static u32 size_at(const struct gale_tap *tap, const struct ring *ring, u32 position)
{
	return *(const u32 *)(ring->bytes + place_of(tap, position));
}

static void destroy(struct kref *references)
{
	struct gale_tap *tap = container_of(references, struct gale_tap, references);
	int cpu;

	for_each_possible_cpu(cpu) {
		struct ring *ring = tap->rings[cpu];

		for (; ring && tap->id && ring->tail != ring->head;
		     ring->tail += size_at(tap, ring, ring->tail))
			gale_count(GALE_COUNT_LOG_LOST);
		gale_free(ring);
	}
	gale_free(tap);
}

struct gale_tap *gale_tap_new(u64 id, u64 memory_limit)
{
	u64 share = gale_budget_limit_of(memory_limit) / SHARE_OF_LIMIT / num_possible_cpus();
	struct gale_tap *tap = gale_alloc(struct_size(tap, rings, nr_cpu_ids));
	int cpu;

	if (!tap)
		return NULL;
	tap->id = id;
	tap->size = rounddown_pow_of_two(clamp_t(u64, share, SMALLEST_RING, LARGEST_RING));
	tap->wake_at = NOBODY_WAITS;
	INIT_LIST_HEAD(&tap->listed);
	kref_init(&tap->references);
	mutex_init(&tap->reading);
	for_each_possible_cpu(cpu) {
		tap->rings[cpu] =
			gale_alloc_node(sizeof(struct ring) + tap->size, cpu_to_node(cpu));
		if (!tap->rings[cpu]) {
			gale_tap_put(tap);
			return NULL;
		}
	}
	return tap;
}

u64 gale_tap_id(const struct gale_tap *tap)
{
	return tap->id;
}

struct gale_tap *gale_tap_get(struct gale_tap *tap)
{
	kref_get(&tap->references);
	return tap;
}

void gale_tap_put(struct gale_tap *tap)
{
	kref_put(&tap->references, destroy);
}

/* In one step where there are both, so that each entry goes to exactly one of them. */
void gale_tap_replace(struct gale_tap *old, struct gale_tap *new)
{
	mutex_lock(&list_lock);
	if (old && new)
		list_replace_rcu(&old->listed, &new->listed);
	else if (old)
		list_del_rcu(&old->listed);
	else if (new)
		list_add_tail_rcu(&new->listed, &gale_open_taps);
	mutex_unlock(&list_lock);
	if (!old)
		return;
	synchronize_net();
	smp_store_release(&old->is_closed, true);
	wake_up(&readers);
}

void gale_taps_exit(void)
{
	smp_store_release(&unloading, true);
	wake_up(&readers);
}

static bool has_ended(const struct gale_tap *tap)
{
	return smp_load_acquire(&tap->is_closed) || smp_load_acquire(&unloading);
}

/* If no ring holds that much yet, the loop whose ring comes to it wakes the reader. */
static bool has_reached(struct gale_tap *tap, u32 bytes)
{
	int cpu;

	smp_store_mb(tap->wake_at, bytes);
	for_each_possible_cpu(cpu)
		if (READ_ONCE(tap->rings[cpu]->head) - tap->rings[cpu]->tail >= bytes)
			return true;
	return has_ended(tap);
}

static int await_batch(struct gale_tap *tap)
{
	int error = wait_event_interruptible(readers, has_reached(tap, 1));

	if (!error)
		wait_event_interruptible_timeout(readers, has_reached(tap, tap->size / 8),
						 GATHERING);
	WRITE_ONCE(tap->wake_at, NOBODY_WAITS);
	return error;
}

static ssize_t read_missed(struct gale_tap *tap, char __user *to)
{
	struct gale_log_entry notice;
	int cpu;

	memset(&notice, 0, sizeof(notice));
	notice.size = sizeof(notice);
	for_each_possible_cpu(cpu) {
		struct ring *ring = tap->rings[cpu];
		u32 missed = READ_ONCE(ring->missed);

		notice.missed += missed - ring->missed_told;
		ring->missed_told = missed;
	}
	if (!notice.missed)
		return 0;
	return copy_to_user(to, &notice, sizeof(notice)) ? -EFAULT : sizeof(notice);
}

static ssize_t read_ring(struct gale_tap *tap, struct ring *ring, char __user *to, size_t room)
{
	u32 tail = ring->tail, length = smp_load_acquire(&ring->head) - tail, first;

	if (length > room)
		for (length = 0; length + size_at(tap, ring, tail + length) <= room;)
			length += size_at(tap, ring, tail + length);
	first = before_wrap(tap, tail, length);
	if (copy_to_user(to, ring->bytes + place_of(tap, tail), first) ||
	    copy_to_user(to + first, ring->bytes, length - first))
		return -EFAULT;
	smp_store_release(&ring->tail, tail + length);
	return length;
}

/* Each read begins with another ring, so that a busy one cannot keep the others from being read. */
static ssize_t read_rings(struct gale_tap *tap, char __user *to, size_t size)
{
	ssize_t total = read_missed(tap, to), length;
	int cpu;

	tap->next_cpu = (tap->next_cpu + 1) % nr_cpu_ids;
	for_each_cpu_wrap(cpu, cpu_possible_mask, tap->next_cpu) {
		length = total < 0 ? total :
				     read_ring(tap, tap->rings[cpu], to + total, size - total);
		if (length < 0)
			return length;
		total += length;
	}
	return total;
}

ssize_t gale_tap_read(struct gale_tap *tap, char __user *to, size_t size, bool waits)
{
	ssize_t result;
	bool ended;

	if (size < 2 * GALE_LARGEST_ENTRY)
		return -EINVAL;
	if (waits ? mutex_lock_interruptible(&tap->reading) : !mutex_trylock(&tap->reading))
		return waits ? -ERESTARTSYS : -EAGAIN;
	result = waits ? await_batch(tap) : 0;
	ended = has_ended(tap);
	result = result ?: read_rings(tap, to, size);
	mutex_unlock(&tap->reading);
	return result || ended ? result : -EAGAIN;
}
