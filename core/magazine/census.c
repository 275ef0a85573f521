// SPDX-License-Identifier: GPL-2.0
/*
 * Counting a pool's blocks. The inline paths count nothing but pops, so a block is known to be
 * live by being nowhere else: out of its run, and in no magazine. That is exact in a quiet pool.
 */

#include "magazine.h"

/* @blocks that are out of their runs turn out to be free. */
static void add_cached(struct pool_census *census, unsigned int class, size_t blocks)
{
	census->cached += blocks;
	census->live -= blocks;
	census->live_bytes -= blocks * pool_class_size(class);
}

static void add_allocs(struct pool_census *census, unsigned int class, u64 allocs)
{
	census->allocs += allocs;
	census->alloc_bytes += allocs * pool_class_size(class);
}

static void count_cpu(struct pool_census *census, struct pool_cpu *cpu, unsigned int class,
		      unsigned int end)
{
	if (!READ_ONCE(cpu->classes))
		return;
	spin_lock(&cpu->lock);
	for_each_set_bit_from(class, cpu->table.heap->classes, end) {
		add_cached(census, class, pool_cpu_count(cpu, class));
		add_allocs(census, class, pool_cpu_pops(cpu, class));
	}
	spin_unlock(&cpu->lock);
}

static void count_bin(struct pool_census *census, struct pool_bin *bin)
{
	spin_lock(&bin->lock);
	census->live += bin->nr_out;
	census->live_bytes += bin->nr_out * bin->size;
	add_cached(census, bin->class, pool_depot_of(bin)->nr_blocks);
	add_allocs(census, bin->class, bin->allocs);
	census->free += bin->nr_free;
	census->runs += bin->nr_runs;
	census->held += bin->nr_pages << PAGE_SHIFT;
	census->locks += bin->locks;
	spin_unlock(&bin->lock);
}

/* Sums up the classes from @first to before @end, taking each lock once. */
void pool_census_take(struct pool_magazines *mags, unsigned int first, unsigned int end,
		      struct pool_census *census)
{
	struct pool_bin *bin;
	unsigned long flags;
	unsigned int i;

	*census = (struct pool_census){};
	spin_lock_irqsave(&mags->census_lock, flags);
	for_each_pool_bin(bin, mags->heap) {
		if (bin->class >= first && bin->class < end)
			count_bin(census, bin);
	}
	for_each_possible_cpu(i)
		count_cpu(census, per_cpu_ptr(mags->cpu, i), first, end);
	spin_unlock_irqrestore(&mags->census_lock, flags);

	for (i = first; mags->quarantine && i < end; i++)
		add_cached(census, i, pool_quarantine_count(mags, i));

	/* In a busy pool a magazine can be counted twice, on its way from the depot to a CPU. */
	census->live = max(census->live, 0L);
	census->live_bytes = max(census->live_bytes, 0L);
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

	pool_census_take(mags, 0, POOL_NR_CLASSES, &census);
	return pool_census_usable(mags, &census);
}

u64 pool_census_freed(struct pool_magazines *mags)
{
	struct pool_census census;

	pool_census_take(mags, 0, POOL_NR_CLASSES, &census);
	return pool_census_freed_of(&census);
}

/* The most bytes that can be free without having reached their runs. Takes no lock. */
size_t pool_census_most_cached(struct pool_magazines *mags)
{
	return atomic_long_read(&mags->capacity) + pool_quarantine_bytes(mags);
}
