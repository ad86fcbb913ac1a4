// SPDX-License-Identifier: GPL-2.0
#include <linux/ratelimit.h>
#include <net/tcp.h>

#include "fw/net/budget.h"
#include "fw/observe/counters.h"

/* Before each block of gale_alloc(), for its size. It keeps the block's alignment. */
#define PREFIX SMP_CACHE_BYTES
/* A response stands in two sockets and a chain, and pins more than its bytes. */
#define QUEUES_PER_SOURCE 4
#define FEWEST_SOURCES 64
#define PRESSURE_TENTHS 8
/* In a burst, a response's first few segments each pin a large page of the driver's. */
#define NEWCOMER_SIZE SZ_256K

enum gale_pressure gale_pressure_level __read_mostly;
u32 gale_window_size __read_mostly = GALE_LARGEST_WINDOW;
static long limit __read_mostly = LONG_MAX / 100;
static void (*on_pressure)(void);
static atomic_long_t used ____cacheline_aligned;
static atomic_long_t in_sockets;
static atomic_long_t leaving;
static atomic_t sources, newcomers;

/* Half of the mark at which the host's TCP starts to squeeze every socket. */
static long socket_limit(void)
{
	return READ_ONCE(tcp_prot.sysctl_mem[1]) / 2 * PAGE_SIZE;
}

static long tenths_of(long bytes, long most)
{
	return bytes / max(most / 10, 1L);
}

static long tenths_in_use(long bytes)
{
	return max(tenths_of(bytes, READ_ONCE(limit)),
		   tenths_of(atomic_long_read(&in_sockets), socket_limit()));
}

/* If every server connection fills its windows at once, that must still fit the limit. */
static u32 window_at(long tenths)
{
	long share =
		READ_ONCE(limit) / QUEUES_PER_SOURCE / max(atomic_read(&sources), FEWEST_SOURCES);

	if (tenths >= 7)
		return GALE_SMALLEST_WINDOW;
	return rounddown_pow_of_two(clamp_t(long, share, 2 * GALE_SMALLEST_WINDOW,
					    tenths < 5 ? GALE_LARGEST_WINDOW : SZ_64K));
}

/* Racing updates may leave a level too high for a moment; whoever relieves it looks again. */
void gale_budget_charge(long bytes)
{
	long tenths = tenths_in_use(atomic_long_add_return(bytes, &used));
	enum gale_pressure level =
		clamp_t(long, tenths - PRESSURE_TENTHS + 1, 0, GALE_PRESSURE_OVER);
	enum gale_pressure before = gale_pressure();
	void (*relieve)(void);

	if (window_at(tenths) != gale_window())
		WRITE_ONCE(gale_window_size, window_at(tenths));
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

void gale_budget_add_leaving(long bytes)
{
	atomic_long_add(bytes, &leaving);
}

bool gale_budget_awaits_relief(void)
{
	long gone = atomic_long_read(&leaving);

	return gone && gale_pressure() &&
	       tenths_in_use(gale_budget_used() - gone) < PRESSURE_TENTHS;
}

void gale_budget_add_sources(int count)
{
	atomic_add(count, &sources);
}

void gale_budget_close(struct gale_loop *loop)
{
	gale_budget_publish(loop);
	per_cpu(gale_loops, loop->cpu) = NULL;
}

long gale_budget_limit_of(u64 bytes)
{
	return min_t(u64, bytes ?: totalram_pages() / 4 * PAGE_SIZE, LONG_MAX);
}

void gale_budget_set(u64 bytes, void (*relieve)(void))
{
	WRITE_ONCE(limit, gale_budget_limit_of(bytes));
	WRITE_ONCE(on_pressure, relieve);
	gale_budget_charge(0);
}

long gale_budget_limit(void)
{
	return READ_ONCE(limit);
}

/* TCP offers half of a buffer, and keeps the rest for its own overhead. */
void gale_budget_narrow(struct sock *sk, u32 window)
{
	WRITE_ONCE(sk->sk_rcvbuf, min_t(int, sk->sk_rcvbuf, 2 * window));
}

void gale_budget_fit(struct sock *sk)
{
	int usual = READ_ONCE(sock_net(sk)->ipv4.sysctl_tcp_rmem[1]);
	struct tcp_sock *tp = tcp_sk(sk);
	u32 window = gale_window(), offer;

	/* Bytes that TCP cannot send yet wait better in Gale, where they hold back their source. */
	WRITE_ONCE(tp->notsent_lowat, window);
	WRITE_ONCE(sk->sk_rcvbuf, max(sk->sk_rcvbuf, usual));
	offer = tcp_full_space(sk);
	/* The lock keeps TCP's own tuning from raising the offer again. */
	sk->sk_userlocks &= ~SOCK_RCVBUF_LOCK;
	if (window < GALE_LARGEST_WINDOW) {
		sk->sk_userlocks |= SOCK_RCVBUF_LOCK;
		/* With room for less than a segment, a sender would wait for a timer each time. */
		offer = min(offer, max(window, 2U * tp->advmss));
	}
	WRITE_ONCE(tp->window_clamp, offer);
	tp->rcv_ssthresh = min(tp->rcv_ssthresh, offer);
}

void gale_budget_add_newcomers(int count)
{
	atomic_add(count, &newcomers);
}

static long places_for_newcomers(void)
{
	long room = min(READ_ONCE(limit) / 10 * 11 - gale_budget_used(),
			socket_limit() / 10 * 11 - atomic_long_read(&in_sockets));

	return room / NEWCOMER_SIZE - atomic_read(&newcomers);
}

/* A few always may, or clients that hold every server connection would lock all others out. */
int gale_budget_allow_connects(int wanted, int under_way)
{
	static struct ratelimit_state few =
		RATELIMIT_STATE_INIT_FLAGS(few, HZ / 10, 2, RATELIMIT_MSG_ON_RELEASE);
	long count = places_for_newcomers() - under_way;

	return count > 0 ? min_t(long, count, wanted) : __ratelimit(&few);
}

/* The few that always may connect pass here too, also if two ticks' worth arrive together. */
bool gale_budget_allow_newcomer(void)
{
	static struct ratelimit_state few =
		RATELIMIT_STATE_INIT_FLAGS(few, HZ / 10, 4, RATELIMIT_MSG_ON_RELEASE);

	return places_for_newcomers() > 0 || __ratelimit(&few);
}

u32 gale_budget_backlog(void)
{
	return min_t(long, READ_ONCE(limit) / 4 / (2 * GALE_SMALLEST_WINDOW), U32_MAX);
}

long gale_budget_used(void)
{
	return atomic_long_read(&used);
}

void gale_budget_show(struct seq_file *file)
{
	long total = gale_budget_used(), sockets = 0, kept = 0, references = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct gale_loop *loop = gale_loop_of(cpu);

		total += READ_ONCE(loop->store.charged);
		sockets += READ_ONCE(loop->socket_charge);
		kept += gale_store_kept(&loop->store);
		references += READ_ONCE(loop->store.references);
	}
	gale_show(file, "Memory limit", "%ld", READ_ONCE(limit));
	gale_show(file, "Memory used", "%ld", total);
	gale_show(file, "Memory in sockets", "%ld", sockets);
	gale_show(file, "Memory kept for reuse", "%ld", kept);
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
