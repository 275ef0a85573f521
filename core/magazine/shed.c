// SPDX-License-Identifier: GPL-2.0
/*
 * Shedding: before the pool grows for one class, this CPU gives up the unused blocks that it
 * keeps for others. A class that is past its peak would otherwise keep its runs from emptying.
 */

#include "magazine.h"

/* Smaller blocks seldom empty a run. */
#define MIN_SIZE	256

static void discard_older(struct pool_cpu *cpu, struct pool_depot *depot)
{
	unsigned int class = depot->bin.class, blocks = pool_cpu_count(cpu, class);

	if (class >= POOL_NR_SMALL && blocks)
		pool_drain_own(cpu, depot);
	else if (blocks > 1 && pool_cpu_is_mine(cpu) && !test_bit(class, cpu->revoked))
		pool_cpu_keep_newest(cpu, depot);
	else
		return;
	pool_depot_note_unused(depot, blocks);
}

static bool is_worth_shedding(unsigned int class, unsigned int needy)
{
	return class != needy && pool_class_size(class) >= MIN_SIZE;
}

static bool has_unused(struct pool_cpu *cpu, unsigned int needy)
{
	unsigned long allocs = 0, blocks = 0, flags;
	unsigned int class;
	bool unused;

	spin_lock_irqsave(&cpu->lock, flags);
	for_each_set_bit(class, cpu->table.heap->classes, POOL_NR_CLASSES) {
		allocs += pool_cpu_pops(cpu, class);
		if (is_worth_shedding(class, needy))
			blocks += pool_cpu_count(cpu, class);
	}
	unused = pool_sizing_finds_unused(cpu, allocs, blocks);
	spin_unlock_irqrestore(&cpu->lock, flags);
	return unused;
}

/* The pool is about to grow for the class @needy. Returns whether this made any page idle. */
bool pool_shed(struct pool_magazines *mags, unsigned int needy)
{
	unsigned long idle = pool_arena_idle_pages(mags->heap, NUMA_NO_NODE);
	unsigned int id = raw_smp_processor_id(), class;

	if (pool_heap_held(mags->heap) <= POOL_IDLE_FLOOR ||
	    !has_unused(per_cpu_ptr(mags->cpu, id), needy))
		return false;
	for_each_set_bit(class, mags->heap->classes, POOL_NR_CLASSES) {
		if (is_worth_shedding(class, needy))
			pool_drain_class(mags, id, class, discard_older);
	}
	return pool_arena_idle_pages(mags->heap, NUMA_NO_NODE) > idle;
}
