// SPDX-License-Identifier: GPL-2.0
/*
 * Shedding: before the pool grows for one class, this CPU gives up blocks that it keeps for
 * others. A class that is past its peak would otherwise keep its runs from emptying.
 */

#include "magazine.h"

#define SHED_PRICE	4	/* allocations for each block shed */
#define SHED_SIZE	256	/* smaller blocks seldom empty a run */
#define SHED_SAVINGS	16	/* how many times the price can be saved up */

static void discard_older(struct pool_cpu *cpu, struct pool_depot *depot)
{
	if (depot->bin.class >= POOL_NR_SMALL)
		pool_drain_own(cpu, depot);
	else if (pool_cpu_is_mine(cpu) && !test_bit(depot->bin.class, cpu->revoked))
		pool_cpu_keep_newest(cpu, depot);
}

static bool is_worth_shedding(unsigned int class, unsigned int needy)
{
	return class != needy && pool_class_size(class) >= SHED_SIZE;
}

/*
 * Each block shed is paid for by earlier allocations on this CPU. That bounds the cost, and
 * classes that take turns quickly cannot pay, so they get room for all their blocks.
 */
static bool pay_for_shedding(struct pool_cpu *cpu, unsigned int needy)
{
	unsigned long allocs = 0, price = 0, credit, flags;
	unsigned int class;

	spin_lock_irqsave(&cpu->lock, flags);
	for_each_set_bit(class, cpu->table.heap->classes, POOL_NR_CLASSES) {
		allocs += pool_cpu_pops(cpu, class);
		if (is_worth_shedding(class, needy))
			price += pool_cpu_count(cpu, class) * SHED_PRICE;
	}
	credit = min(allocs - cpu->shed_paid, price * SHED_SAVINGS);
	if (credit < price)
		price = 0;
	if (price)
		cpu->shed_paid = allocs - credit + price;
	spin_unlock_irqrestore(&cpu->lock, flags);
	return price;
}

static bool shed_others(struct pool_magazines *mags, unsigned int needy)
{
	unsigned long idle = pool_arena_idle_pages(mags->heap, NUMA_NO_NODE);
	unsigned int id = raw_smp_processor_id(), class;

	if (pool_heap_held(mags->heap) <= POOL_IDLE_FLOOR ||
	    !pay_for_shedding(per_cpu_ptr(mags->cpu, id), needy))
		return false;
	for_each_set_bit(class, mags->heap->classes, POOL_NR_CLASSES) {
		if (is_worth_shedding(class, needy))
			pool_drain_class(mags, id, class, discard_older);
	}
	return pool_arena_idle_pages(mags->heap, NUMA_NO_NODE) > idle;
}

/*
 * With so many large classes, each keeping what it last needed, this CPU could keep many times
 * the live memory. If it keeps over a quarter of the pool, empty the class that has most.
 */
static bool shed_large(struct pool_magazines *mags)
{
	size_t tolerated = pool_heap_held(mags->heap) * (PAGE_SIZE / 4) + SZ_128K;
	struct pool_cpu *cpu = raw_cpu_ptr(mags->cpu);
	unsigned int class = POOL_NR_SMALL, worst = 0;
	size_t total = 0, most = 0;
	unsigned long flags;

	if (atomic_long_read(&mags->capacity) <= tolerated)
		return false;

	spin_lock_irqsave(&cpu->lock, flags);
	for_each_set_bit_from(class, mags->heap->classes, POOL_NR_CLASSES) {
		size_t bytes = pool_cpu_count(cpu, class) * pool_class_size(class);

		total += bytes;
		if (bytes > most) {
			most = bytes;
			worst = class;
		}
	}
	spin_unlock_irqrestore(&cpu->lock, flags);

	if (total <= tolerated)
		return false;
	pool_drain_class(mags, raw_smp_processor_id(), worst, pool_drain_own);
	return true;
}

/* The pool is about to grow for the class @needy. Returns whether this may have made room. */
bool pool_shed(struct pool_magazines *mags, unsigned int needy)
{
	return shed_others(mags, needy) || shed_large(mags);
}
