// SPDX-License-Identifier: GPL-2.0
/*
 * Shedding: before the pool grows for one class, this CPU gives up the unused blocks that it
 * keeps for others. A class that is past its peak would otherwise keep its runs from emptying.
 */

#include "cpu.h"

/* Smaller blocks seldom empty a run. */
#define MIN_SIZE	256

static void discard_older(struct pool_cpu_cache *cache)
{
	unsigned int blocks = pool_cpu_count(cache);

	if (pool_sizing_finds_in_use(cache, blocks))
		return;
	if (pool_class_is_large(cache->depot->bin.class) && blocks)
		pool_drain_own(cache);
	else if (blocks > 1 && pool_cpu_is_mine(cache) && !cache->revoked)
		pool_cpu_keep_newest(cache);
	else
		return;
	pool_depot_note_unused(cache->depot, blocks);
}

static bool is_worth_shedding(struct pool_cpu_cache *cache, struct pool_class *needy)
{
	return cache->depot->bin.class != needy && cache->depot->bin.size >= MIN_SIZE;
}

static bool has_unused(struct pool_cpu *cpu, struct pool_class *needy)
{
	unsigned long allocs = 0, blocks = 0, flags;
	struct pool_cpu_cache *cache;
	bool unused;

	spin_lock_irqsave(&cpu->lock, flags);
	for_each_pool_cpu_cache(cache, cpu) {
		allocs += pool_slot_pops(cache->slot);
		if (is_worth_shedding(cache, needy))
			blocks += pool_cpu_count(cache);
	}
	unused = pool_sizing_finds_unused(cpu, allocs, blocks);
	spin_unlock_irqrestore(&cpu->lock, flags);
	return unused;
}

/* The pool is about to grow for the class @needy. Returns whether this made any page idle. */
bool pool_shed(struct pool_magazines *mags, struct pool_class *needy)
{
	unsigned long idle = pool_arena_idle_pages(mags->heap, NUMA_NO_NODE);
	struct pool_cpu *cpu = raw_cpu_ptr(mags->cpu);
	struct pool_cpu_cache *cache;

	if (pool_heap_held(mags->heap) <= POOL_IDLE_FLOOR || !has_unused(cpu, needy))
		return false;
	for_each_pool_cpu_cache(cache, cpu) {
		if (is_worth_shedding(cache, needy))
			pool_drain_cache(cache, discard_older);
	}
	return pool_arena_idle_pages(mags->heap, NUMA_NO_NODE) > idle;
}
