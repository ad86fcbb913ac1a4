// SPDX-License-Identifier: GPL-2.0
#include <net/tcp.h>

#include "fw/net/budget.h"
#include "fw/observe/counters.h"

/* Before each block of gale_alloc(), for its size. It keeps the block's alignment. */
#define PREFIX SMP_CACHE_BYTES

enum gale_pressure gale_pressure_level __read_mostly;
static long limit __read_mostly = LONG_MAX / 100;
static void (*on_pressure)(void);
static atomic_long_t used ____cacheline_aligned;
static atomic_long_t in_sockets;

/* Half of the mark at which the host's TCP starts to squeeze every socket. */
static long socket_limit(void)
{
	return READ_ONCE(tcp_prot.sysctl_mem[1]) / 2 * PAGE_SIZE;
}

static enum gale_pressure level_of(long bytes, long most)
{
	if (bytes >= most)
		return GALE_PRESSURE_FULL;
	return bytes >= most / 5 * 4 ? GALE_PRESSURE_HIGH : GALE_PRESSURE_NONE;
}

/* Racing updates may leave a level too high for a moment; whoever relieves it looks again. */
void gale_budget_charge(long bytes)
{
	enum gale_pressure before = gale_pressure(), level;
	void (*relieve)(void);

	level = max(level_of(atomic_long_add_return(bytes, &used), READ_ONCE(limit)),
		    level_of(atomic_long_read(&in_sockets), socket_limit()));
	if (level == before)
		return;
	WRITE_ONCE(gale_pressure_level, level);
	rcu_read_lock();
	relieve = READ_ONCE(on_pressure);
	if (level > before && relieve)
		relieve();
	rcu_read_unlock();
}

void gale_budget_publish(struct gale_loop *loop)
{
	long bytes = loop->store.charged;

	atomic_long_add(loop->socket_bytes, &in_sockets);
	WRITE_ONCE(loop->socket_bytes, 0);
	WRITE_ONCE(loop->store.charged, 0);
	gale_budget_charge(bytes);
}

void gale_budget_close(struct gale_loop *loop)
{
	gale_budget_publish(loop);
	per_cpu(gale_loops, loop->cpu) = NULL;
}

void gale_budget_set(u64 bytes, void (*relieve)(void))
{
	WRITE_ONCE(limit, min_t(u64, bytes ?: totalram_pages() / 4 * PAGE_SIZE, LONG_MAX));
	WRITE_ONCE(on_pressure, relieve);
	gale_budget_charge(0);
}

long gale_budget_limit(void)
{
	return READ_ONCE(limit);
}

long gale_budget_used(void)
{
	return atomic_long_read(&used);
}

void gale_budget_show(struct seq_file *file)
{
	long total = gale_budget_used(), sockets = atomic_long_read(&in_sockets), references = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct gale_loop *loop = gale_loop_of(cpu);

		total += READ_ONCE(loop->store.charged);
		sockets += READ_ONCE(loop->socket_bytes);
		references += READ_ONCE(loop->store.references);
	}
	gale_show(file, "Memory limit", "%ld", READ_ONCE(limit));
	gale_show(file, "Memory used", "%ld", total);
	gale_show(file, "Memory in sockets", "%ld", sockets);
	gale_show(file, "Memory pressure", "%d", gale_pressure());
	gale_show(file, "Page references", "%ld", references);
}

void *gale_alloc_node(size_t size, int node)
{
	size_t *block;

	if (gale_fault(GALE_FAULT_CONTROL))
		return NULL;
	block = kvzalloc_node(PREFIX + size, GFP_KERNEL | __GFP_NOWARN, node);
	if (!block)
		return NULL;
	*block = PREFIX + size;
	gale_budget_charge(*block);
	return (u8 *)block + PREFIX;
}

void gale_free(const void *memory)
{
	const size_t *block;

	if (!memory)
		return;
	block = memory - PREFIX;
	gale_budget_charge(-*block);
	kvfree(block);
}
