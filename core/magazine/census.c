// SPDX-License-Identifier: GPL-2.0
/*
 * Counting a pool's blocks. The inline paths count nothing but pops, so a block is known to be
 * live by being nowhere else: out of its run, and in no magazine. That is exact in a quiet pool.
 */

#include "cpu.h"

/* Adds the depot's blocks to @census, and those that CPUs have from it. Returns the live ones. */
static long count_depot(struct pool_depot *depot, struct pool_census *census)
{
	struct pool_bin *bin = &depot->bin;
	struct pool_cpu_cache *cache;
	struct pool_cpu *cpu;
	long out, cached;

	spin_lock(&bin->lock);
	out = bin->nr_out;
	cached = depot->nr_blocks + READ_ONCE(depot->quarantined);
	census->allocs += bin->allocs;
	census->free += bin->nr_free;
	census->runs += bin->nr_runs;
	census->held += bin->nr_pages << PAGE_SHIFT;
	census->locks += bin->locks;
	spin_unlock(&bin->lock);

	for_each_pool_cpu(cpu, depot->mags) {
		cache = READ_ONCE(depot->caches[cpu->id]);
		if (!cache)
			continue;
		spin_lock(&cpu->lock);
		cached += pool_cpu_count(cache);
		spin_unlock(&cpu->lock);
		census->allocs += pool_slot_pops(&cache->own.slot);
	}
	census->cached += cached;
	/* In a busy pool a magazine can be counted twice, on its way from the depot to a CPU. */
	return max(out - cached, 0L);
}

/* Adds one class to @census. */
void pool_census_add(struct pool_magazines *mags, struct pool_class *class,
		     struct pool_census *census)
{
	u64 allocs_before = census->allocs;
	struct pool_cpu *cpu;
	struct pool_bin *bin;
	unsigned long flags;
	unsigned int id;
	long live = 0;

	spin_lock_irqsave(&mags->census_lock, flags);
	for (id = 0; id <= POOL_ARENA_RESERVE; id++) {
		bin = pool_class_bin(class, id);
		if (bin)
			live += count_depot(pool_depot_of(bin), census);
	}
	spin_unlock_irqrestore(&mags->census_lock, flags);

	if (!pool_class_is_large(class)) {
		for_each_pool_cpu(cpu, mags)
			census->allocs += pool_slot_pops(per_cpu_ptr(class->slot, cpu->id));
	}
	census->allocs += (u64)atomic_read(&class->wraps) << 32;
	census->live += live;
	census->live_bytes += live * class->size;
	census->alloc_bytes += (census->allocs - allocs_before) * class->size;
}

/* Sums up all classes. */
void pool_census_take(struct pool_magazines *mags, struct pool_census *census)
{
	struct pool_class *class;

	*census = (struct pool_census){};
	for_each_pool_class(class, mags->heap)
		pool_census_add(mags, class, census);
}

/* The usable bytes of the live objects, given a @census of all classes. */
size_t pool_census_usable(struct pool_magazines *mags, const struct pool_census *census)
{
	struct pool_tracker *tracker = mags->heap->tracker;

	return tracker ? atomic_long_read(&tracker->in_use) : census->live_bytes;
}

size_t pool_census_in_use(struct pool_magazines *mags)
{
	struct pool_census census;

	pool_census_take(mags, &census);
	return pool_census_usable(mags, &census);
}

u64 pool_census_freed(struct pool_magazines *mags)
{
	struct pool_census census;

	pool_census_take(mags, &census);
	return pool_census_freed_of(&census);
}

/* The most bytes that can be free without having reached their runs. Takes no lock. */
size_t pool_census_most_cached(struct pool_magazines *mags)
{
	return atomic_long_read(&mags->capacity) + pool_quarantine_bytes(mags);
}
