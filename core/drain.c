// SPDX-License-Identifier: GPL-2.0
/*
 * Taking batches away from a CPU.
 *
 * Another CPU does it in two steps, so that the inline paths need no atomics. It retires the
 * batch, by closing the slot. Then it waits out any push or pop that was under way: for an RCU
 * grace period, which disturbs nobody, or, if it is in a hurry, for an IPI to find the guard
 * free. Neither needs the CPU to run a task. Such a push or pop has opened the slot again, with
 * the batch intact. The IPI then closes it for good; after a grace period both steps are repeated.
 */

#include "cache.h"

#include <linux/smp.h>

#define SHED_PRICE	4	/* allocations for each block shed */
#define SHED_SIZE	256	/* smaller blocks seldom empty a run */
#define SHED_SAVINGS	16	/* how many times the price can be saved up */

static struct pool_bin *cpu_bin(struct pool *pool, unsigned int id, unsigned int class)
{
	return pool_bin(pool_node(pool, READ_ONCE(per_cpu(pool_cpu_node, id))), class);
}

/* One step of a drain, on one class of one CPU, with that CPU's lock held. */
typedef void drain_step(struct pool_cpu *cpu, struct pool_bin *bin);

/* Returns whether the CPU is left with a retired batch. */
static bool drain_class(struct pool *pool, unsigned int id, unsigned int class, drain_step *step)
{
	struct pool_cpu *cpu = per_cpu_ptr(pool->cpu, id);
	struct pool_bin *bin;
	unsigned long flags;
	bool retired;

	spin_lock_irqsave(&pool->stats_lock, flags);
	spin_lock(&cpu->lock);
	bin = cpu_bin(pool, id, class);
	if (bin && cpu->hands)
		step(cpu, bin);
	retired = test_bit(class, cpu->retired);
	spin_unlock(&cpu->lock);
	spin_unlock_irqrestore(&pool->stats_lock, flags);
	return retired;
}

static bool drain_classes(struct pool *pool, unsigned int id, drain_step *step)
{
	bool retired = false;
	unsigned int class;

	for_each_set_bit(class, pool->classes, POOL_NR_CLASSES)
		retired |= drain_class(pool, id, class, step);
	return retired;
}

static void close_slot(struct pool_cpu *cpu, unsigned int class)
{
	pool_batch_note_top(cpu->hands[class].loaded, xchg(&cpu->slots[class].top, pool_closed));
}

static void retire(struct pool_cpu *cpu, struct pool_bin *bin)
{
	pool_hand_discard(&cpu->hands[bin->class].spare, bin);
	if (cpu->hands[bin->class].loaded && !__test_and_set_bit(bin->class, cpu->retired))
		close_slot(cpu, bin->class);
}

static void discard_retired(struct pool_cpu *cpu, struct pool_bin *bin)
{
	if (!test_bit(bin->class, cpu->retired))
		return;
	if (unlikely(READ_ONCE(cpu->slots[bin->class].top) != pool_closed)) {
		close_slot(cpu, bin->class);
		return;
	}
	pool_hand_discard(&cpu->hands[bin->class].loaded, bin);
	__clear_bit(bin->class, cpu->retired);
}

static void discard_own(struct pool_cpu *cpu, struct pool_bin *bin)
{
	if (pool_cpu_is_mine(cpu))
		pool_hand_empty(cpu, bin);
	else
		pool_hand_discard(&cpu->hands[bin->class].spare, bin);
}

struct visit {
	struct pool *pool;
	bool busy;
};

/*
 * From afar, a slot in constant use might open again every time. This takes no lock: the owner
 * changes a retired class only by closing its slot, and the one other writer is waiting for us.
 */
static void close_retired(void *info)
{
	struct visit *visit = info;
	struct pool_cpu *cpu = this_cpu_ptr(visit->pool->cpu);
	unsigned int class;

	visit->busy = raw_cpu_read(pool_guard.busy);
	if (visit->busy)
		return;
	for (class = 0; class < POOL_NR_CLASSES; class++) {
		if (test_bit(class, cpu->retired))
			close_slot(cpu, class);
	}
}

static void drain_cpu(struct pool *pool, unsigned int id)
{
	struct visit visit = { .pool = pool };
	drain_step *step;

	for (step = retire; drain_classes(pool, id, step); step = discard_retired) {
		/* The call fails for an offline CPU, which is in no push or pop. */
		while (!smp_call_function_single(id, close_retired, &visit, true) && visit.busy)
			cond_resched();
	}
}

/* Each failing atomic allocation comes here, so what is already empty costs no lock. */
static void drain_this_cpu(struct pool *pool)
{
	unsigned int id = raw_smp_processor_id(), class;
	struct pool_hand *hands = READ_ONCE(per_cpu_ptr(pool->cpu, id)->hands);

	if (!hands)
		return;
	for_each_set_bit(class, pool->classes, POOL_NR_CLASSES) {
		/* A stale answer only costs a lock, or misses blocks that came after the call. */
		if (data_race(hands[class].loaded || hands[class].spare))
			drain_class(pool, id, class, discard_own);
	}
}

/* By the command line or by a cpuset partition. Newer kernels replace the masks under RCU. */
static bool is_isolated(unsigned int id)
{
	bool isolated;

	rcu_read_lock();
	isolated = cpu_is_isolated(id) || !housekeeping_test_cpu(id, HK_TYPE_TICK);
	rcu_read_unlock();
	return isolated;
}

/* Sends the blocks in per-CPU batches back to their runs: those of node @nid, or of any. */
void pool_cache_drain(struct pool *pool, enum pool_reach reach, int nid)
{
	unsigned int id;

	if (reach == POOL_THIS_CPU) {
		drain_this_cpu(pool);
		return;
	}

	lockdep_assert_held(&pool->drain_mutex);
	for_each_possible_cpu(id) {
		if (nid != NUMA_NO_NODE && nid != READ_ONCE(per_cpu(pool_cpu_node, id)))
			continue;
		if (reach == POOL_ALL_CPUS || (reach == POOL_HOUSEKEEPING && !is_isolated(id)) ||
		    !cpu_online(id))
			drain_cpu(pool, id);
		cond_resched();
	}
}

static void discard_older(struct pool_cpu *cpu, struct pool_bin *bin)
{
	if (bin->class >= POOL_NR_SMALL)
		discard_own(cpu, bin);
	else if (pool_cpu_is_mine(cpu) && !test_bit(bin->class, cpu->retired))
		pool_hand_thin(cpu, bin);
}

static bool is_worth_shedding(unsigned int class, unsigned int needy)
{
	return class != needy && pool_class_size(class) >= SHED_SIZE;
}

/* Shedding is earned by allocations, so classes that take turns quickly get room for all. */
static bool pay_for_shedding(struct pool_cpu *cpu, unsigned int needy)
{
	unsigned long allocs = 0, price = 0, credit, flags;
	unsigned int class;

	spin_lock_irqsave(&cpu->lock, flags);
	for_each_set_bit(class, cpu->pool->classes, POOL_NR_CLASSES) {
		allocs += pool_cache_pops(cpu, class);
		if (is_worth_shedding(class, needy))
			price += pool_cache_count(cpu, class) * SHED_PRICE;
	}
	credit = min(allocs - cpu->shed_paid, price * SHED_SAVINGS);
	if (credit < price)
		price = 0;
	if (price)
		cpu->shed_paid = allocs - credit + price;
	spin_unlock_irqrestore(&cpu->lock, flags);
	return price;
}

/* A class past its peak leaves its blocks in the cache, where they keep runs from emptying. */
static bool shed_others(struct pool *pool, unsigned int needy)
{
	unsigned int id = raw_smp_processor_id(), class;
	unsigned long idle = pool_idle_pages(pool);

	if (pool_held(pool) <= POOL_IDLE_FLOOR ||
	    !pay_for_shedding(per_cpu_ptr(pool->cpu, id), needy))
		return false;
	for_each_set_bit(class, pool->classes, POOL_NR_CLASSES) {
		if (is_worth_shedding(class, needy))
			drain_class(pool, id, class, discard_older);
	}
	return pool_idle_pages(pool) > idle;
}

/*
 * With so many large classes, each keeping what it last needed, this CPU's cache could hold
 * many times the live memory. If it holds much, this empties the class that has most.
 */
static bool shed_large(struct pool *pool)
{
	size_t tolerated = pool_held(pool) * (PAGE_SIZE / 4) + SZ_128K;
	struct pool_cpu *cpu = raw_cpu_ptr(pool->cpu);
	unsigned int class = POOL_NR_SMALL, worst = 0;
	size_t total = 0, most = 0;
	unsigned long flags;

	if (atomic_long_read(&pool->cache_room) <= tolerated)
		return false;

	spin_lock_irqsave(&cpu->lock, flags);
	for_each_set_bit_from(class, pool->classes, POOL_NR_CLASSES) {
		size_t bytes = pool_cache_count(cpu, class) * pool_class_size(class);

		total += bytes;
		if (bytes > most) {
			most = bytes;
			worst = class;
		}
	}
	spin_unlock_irqrestore(&cpu->lock, flags);

	if (total <= tolerated)
		return false;
	drain_class(pool, raw_smp_processor_id(), worst, discard_own);
	return true;
}

/* Before the pool grows for the class @needy. Returns whether that may have made room. */
bool pool_cache_shed(struct pool *pool, unsigned int needy)
{
	return shed_others(pool, needy) || shed_large(pool);
}

static void retire_if_unused(struct pool_cpu *cpu, struct pool_bin *bin)
{
	struct pool_batch *batch = cpu->hands[bin->class].loaded;
	/* A pop changes the one and a push the other. */
	u16 digest = pool_cache_pops(cpu, bin->class) * 1021 + pool_cache_count(cpu, bin->class);

	if (!batch || batch->seen == digest)
		retire(cpu, bin);
	else
		batch->seen = digest;
}

/* Frees the batches that the last call retired, and retires those unused since then. */
void pool_cache_decay(struct pool *pool)
{
	bool retired = false;
	unsigned int id;

	lockdep_assert_held(&pool->drain_mutex);
	if (!poll_state_synchronize_rcu(pool->retired_at))
		return;

	for_each_possible_cpu(id) {
		drain_classes(pool, id, discard_retired);
		retired |= drain_classes(pool, id, retire_if_unused);
		cond_resched();
	}
	pool->retired_at = retired ? start_poll_synchronize_rcu() : get_completed_synchronize_rcu();
}
