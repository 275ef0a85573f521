// SPDX-License-Identifier: GPL-2.0
/*
 * Peak memory, in bytes. The floor is the bytes requested.
 *
 * The real kmalloc caches would hide part of a workload in the room that the rest
 * of the system left in them. So kmalloc's part is played by new, empty caches of
 * its classes, and what they hold is the growth of the kernel's slab page count.
 */

#include <linux/mm.h>
#include <linux/rcupdate.h>

#include "heap.h"

/* Allocations between two looks at a pool's overhead. It keeps peak_held itself. */
#define OVERHEAD_INTERVAL 64

struct meter {
	struct job *job;
	long baseline;
	size_t requested;
	size_t peak;	/* a pool's: of its overhead */
	unsigned int allocs;
};

/* The global count lags by what each CPU has not yet folded into it. */
static long slab_bytes(void)
{
	const enum node_stat_item item = NR_SLAB_UNRECLAIMABLE_B;
	long pages = atomic_long_read(&vm_node_stat[item]);
#ifdef CONFIG_SMP
	int node, cpu;

	for_each_online_node(node) {
		struct per_cpu_nodestat __percpu *stats = NODE_DATA(node)->per_cpu_nodestats;

		for_each_online_cpu(cpu)
			pages += per_cpu_ptr(stats, cpu)->vm_node_stat_diff[item];
	}
#endif
	return pages * PAGE_SIZE;
}

/* Turns a request to kmalloc into one to the stand-in for its class. */
static enum contender stand_in(enum contender who, size_t *size)
{
	if (who != BY_KMALLOC || *size > KMALLOC_MAX_CACHE_SIZE)
		return who;
	*size = kmalloc_size_roundup(*size);
	return BY_CACHE;
}

static void start_meter(struct meter *meter, struct job *job)
{
	unsigned int n = 0;
	size_t size;

	while (job->who == BY_KMALLOC && (size = nth_size(job->row, job->plan, n++)))
		if (stand_in(job->who, &size) == BY_CACHE &&
		    heap_add_cache(job->heaps[0], BY_CACHE, size))
			job->failed = true;
	/* Frees left over from earlier rows would be credited to this one. */
	rcu_barrier();
	*meter = (struct meter) { .job = job, .baseline = slab_bytes() };
}

static void read_meter(struct meter *meter)
{
	struct pool_stats stats;

	if (uses_pool(meter->job->who)) {
		pool_get_stats(meter->job->heaps[0]->pool, &stats);
		meter->peak = max(meter->peak, stats.overhead);
		meter->job->cost = stats.peak_held + meter->peak;
	} else {
		long now = meter->job->who == BY_FLOOR ? meter->requested :
							 slab_bytes() - meter->baseline;

		meter->peak = max_t(long, meter->peak, now);
		meter->job->cost = meter->peak;
	}
	meter->job->ops = 1;
}

static void metered_take(struct meter *meter, unsigned int slot, size_t size)
{
	struct job *job = meter->job;
	enum contender who;

	meter->requested += size;
	who = stand_in(job->who, &size);
	job->slots[slot] = job->failed ? NULL : take(job, who, job->heaps[0], size, GFP_KERNEL);
	if (!uses_pool(who) || meter->allocs++ % OVERHEAD_INTERVAL == 0)
		read_meter(meter);
}

static void metered_give(struct meter *meter, unsigned int slot, size_t size)
{
	struct job *job = meter->job;
	enum contender who;

	meter->requested -= size;
	who = stand_in(job->who, &size);
	if (job->slots[slot])
		give(who, job->heaps[0], job->slots[slot], size);
}

static void hold(struct job *job)
{
	struct meter meter;
	unsigned int i;

	start_meter(&meter, job);
	for (i = 0; i < job->row->count; i++)
		metered_take(&meter, i, job->row->size);
	read_meter(&meter);
	for (i = 0; i < job->row->count; i++)
		metered_give(&meter, i, job->row->size);
}

static void replay(struct job *job)
{
	const struct event *event, *end = job->plan->events + job->plan->length;
	struct meter meter;

	start_meter(&meter, job);
	for (event = job->plan->events; event < end; event++) {
		if (event->size < 0)
			metered_give(&meter, event->slot, -event->size);
		else
			metered_take(&meter, event->slot, event->size);
	}
	read_meter(&meter);
}

/* What each of many pools costs that hold one object each. */
static void hold_one_each(struct job *job)
{
	const struct row *row = job->row;
	struct heap **heaps = kvcalloc(row->count, sizeof(*heaps), GFP_KERNEL);
	struct pool_stats stats;
	unsigned int made, i;

	job->failed = !heaps;
	for (made = 0; made < row->count && !job->failed; made++) {
		heaps[made] = heap_create(job->who, row, job->plan);
		if (IS_ERR(heaps[made])) {
			job->failed = true;
			break;
		}
		job->slots[made] = take(job, job->who, heaps[made], row->size, GFP_KERNEL);
	}
	for (i = 0; i < made; i++) {
		pool_get_stats(heaps[i]->pool, &stats);
		job->cost += stats.held + stats.overhead;
	}
	job->ops = made;
	for (i = 0; i < made; i++) {
		pool_free(job->slots[i]);
		heap_destroy(heaps[i]);
	}
	kvfree(heaps);
}

#define ENTRANTS (VS_ALL & ~BIT(BY_SHEAVES))

static const struct workload unused = { POOL_ONLY, { [BY_POOL] = hold } };
static const struct workload each = { BOTH_POOLS, { [0 ... NR_CONTENDERS - 1] = hold_one_each } };
static const struct workload live = { ENTRANTS, { [0 ... NR_CONTENDERS - 1] = hold } };
static const struct workload trace = { ENTRANTS, { [0 ... NR_CONTENDERS - 1] = replay } };

#define LIVE(size, count) { "memory/live-" #size "x" #count, &live, size, count, .untimed = true }
#define MILLION(size) LIVE(size, 1000000)

const struct row memory_rows[] = {
	{ "memory/unused", &unused, .untimed = true },
	{ "memory/1-pool-64x1", &each, 64, 1, .untimed = true },
	{ "memory/1000-pools-64x1", &each, 64, 1000, .untimed = true },
	{ "memory/trace-*", &trace, .replays = true, .untimed = true },
	MILLION(8), MILLION(16), MILLION(24), MILLION(32),
	MILLION(40), MILLION(48), MILLION(56), MILLION(64),
	MILLION(72), MILLION(80), MILLION(88), MILLION(96),
	MILLION(104), MILLION(112), MILLION(120), MILLION(128),
	LIVE(200, 20000), LIVE(600, 20000), LIVE(768, 20000), LIVE(1200, 20000),
	LIVE(1500, 20000), LIVE(2200, 20000), LIVE(3300, 20000),
	LIVE(5000, 2000), LIVE(9000, 2000), LIVE(18000, 2000),
	{ }
};
