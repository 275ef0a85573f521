// SPDX-License-Identifier: GPL-2.0
/* Statistics. The fast paths only count pops: the rest follows from what the batches hold. */

#include "pool.h"
#include "check.h"

const char * const pool_failure_names[POOL_NR_FAILURES] = {
	[POOL_FAIL_LIMIT] = "limit",
	[POOL_FAIL_NOMEM] = "nomem",
	[POOL_FAIL_SIZE] = "size",
	[POOL_FAIL_FLAGS] = "flags",
	[POOL_FAIL_INJECTED] = "injected",
	[POOL_FAIL_NOLOCK] = "nolock",
};

static void add_cached(struct pool_class_stats *stats, struct pool_cpu *cpu, unsigned int class,
		       unsigned int end)
{
	spin_lock(&cpu->lock);
	for_each_set_bit_from(class, cpu->pool->classes, end) {
		size_t count = pool_cache_count(cpu, class);

		stats->cached += count;
		stats->live -= count;
		stats->live_bytes -= count * pool_class_size(class);
		stats->allocs += pool_cache_pops(cpu, class);
		stats->alloc_bytes += pool_cache_pops(cpu, class) * pool_class_size(class);
	}
	spin_unlock(&cpu->lock);
}

static void add_bin(struct pool_class_stats *stats, struct pool_bin *bin)
{
	spin_lock(&bin->lock);
	stats->live += bin->nr_out - bin->nr_depot;
	stats->live_bytes += (bin->nr_out - bin->nr_depot) * bin->size;
	stats->cached += bin->nr_depot;
	stats->free += bin->nr_free;
	stats->runs += bin->nr_runs;
	stats->held += bin->nr_pages << PAGE_SHIFT;
	stats->allocs += bin->allocs;
	stats->alloc_bytes += bin->allocs * bin->size;
	stats->locks += bin->locks;
	spin_unlock(&bin->lock);
}

/* Sums up the classes from @first to before @end, taking each lock once. */
void pool_class_stats(struct pool *pool, unsigned int first, unsigned int end,
		      struct pool_class_stats *stats)
{
	struct pool_bin *bin;
	unsigned long flags;
	unsigned int i;

	*stats = (struct pool_class_stats){};
	spin_lock_irqsave(&pool->stats_lock, flags);
	for_each_pool_bin(bin, pool) {
		if (bin->class >= first && bin->class < end)
			add_bin(stats, bin);
	}
	for_each_possible_cpu(i)
		add_cached(stats, per_cpu_ptr(pool->cpu, i), first, end);
	spin_unlock_irqrestore(&pool->stats_lock, flags);

	for (i = first; pool->check && i < end; i++) {
		unsigned int delayed = READ_ONCE(pool->check->delayed_by_class[i]);

		stats->cached += delayed;
		stats->live -= delayed;
		stats->live_bytes -= delayed * pool_class_size(i);
	}
	/* In a busy pool a batch can be counted twice, on its way between tiers. */
	stats->live = max(stats->live, 0L);
	stats->live_bytes = max(stats->live_bytes, 0L);
}

static size_t in_use(struct pool *pool, const struct pool_class_stats *sum)
{
	return pool->check ? atomic_long_read(&pool->check->in_use) : sum->live_bytes;
}

size_t pool_in_use(struct pool *pool)
{
	struct pool_class_stats sum;

	pool_class_stats(pool, 0, POOL_NR_CLASSES, &sum);
	return in_use(pool, &sum);
}

/* Bytes of all the blocks ever freed, which unlike pool_in_use() no allocation can hide. */
u64 pool_freed_bytes(struct pool *pool)
{
	struct pool_class_stats sum;

	pool_class_stats(pool, 0, POOL_NR_CLASSES, &sum);
	return sum.alloc_bytes - sum.live_bytes;
}

void pool_get_stats(struct pool *pool, struct pool_stats *stats)
{
	struct pool_class_stats sum;
	struct pool_node *node;
	unsigned int cause;

	pool_class_stats(pool, 0, POOL_NR_CLASSES, &sum);
	*stats = (struct pool_stats){
		.held = pool_held(pool) << PAGE_SHIFT,
		.in_use = in_use(pool, &sum),
		.overhead = atomic_long_read(&pool->overhead),
		.allocs = sum.allocs - min_t(u64, sum.allocs, atomic64_read(&pool->undone)),
		.reclaim_calls = atomic64_read(&pool->reclaim_calls),
		.shared_locks = sum.locks,
	};
	for_each_pool_node(node, pool)
		stats->shared_locks += READ_ONCE(node->locks);
	stats->peak_held = max_t(size_t, atomic_long_read(&pool->peak_held) << PAGE_SHIFT,
				 stats->held);
	for (cause = 0; cause < POOL_NR_FAILURES; cause++)
		stats->failures += atomic64_read(&pool->failures[cause]);
}
EXPORT_SYMBOL_GPL(pool_get_stats);
