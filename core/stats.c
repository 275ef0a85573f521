// SPDX-License-Identifier: GPL-2.0
/* Statistics. The fast paths keep none of their own: they follow from what the batches hold. */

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

static void add_batch(struct pool_class_stats *stats, const struct pool_batch *batch)
{
	stats->cached += pool_batch_peek(batch);
	stats->allocs += pool_batch_peek_state(batch) >> POOL_COUNT_BITS;
}

static void add_cpu(struct pool_class_stats *stats, struct pool_cpu *cpu, unsigned int class)
{
	spin_lock(&cpu->lock);
	add_batch(stats, cpu->loaded[class]);
	add_batch(stats, cpu->spare[class]);
	spin_unlock(&cpu->lock);
}

static void add_bin(struct pool_class_stats *stats, struct pool_bin *bin)
{
	spin_lock(&bin->lock);
	stats->live += bin->nr_out;
	stats->cached += bin->nr_depot;
	stats->free += bin->nr_free;
	stats->runs += bin->nr_runs;
	stats->held += bin->nr_pages << PAGE_SHIFT;
	stats->allocs += bin->allocs;
	stats->locks += bin->locks;
	spin_unlock(&bin->lock);
}

void pool_class_stats(struct pool *pool, unsigned int class, struct pool_class_stats *stats)
{
	struct pool_node *node;
	unsigned long flags;
	unsigned int id;

	*stats = (struct pool_class_stats){};
	spin_lock_irqsave(&pool->stats_lock, flags);
	for_each_pool_node(node, pool) {
		if (pool_bin(node, class))
			add_bin(stats, pool_bin(node, class));
	}
	for_each_possible_cpu(id)
		add_cpu(stats, per_cpu_ptr(pool->cpu, id), class);
	spin_unlock_irqrestore(&pool->stats_lock, flags);

	if (pool->check)
		stats->cached += READ_ONCE(pool->check->delayed_by_class[class]);
	/* In a busy pool a batch can be counted twice, on its way between tiers. */
	stats->live -= min(stats->live, stats->cached);
}

/* Fills in @sum's counts of allocations and locks, and returns the live bytes. */
static size_t sum_classes(struct pool *pool, struct pool_class_stats *sum)
{
	struct pool_class_stats stats;
	size_t live_bytes = 0;
	unsigned int class;

	*sum = (struct pool_class_stats){};
	for_each_set_bit(class, pool->classes, POOL_NR_CLASSES) {
		pool_class_stats(pool, class, &stats);
		live_bytes += stats.live * pool_class_size(class);
		sum->allocs += stats.allocs;
		sum->locks += stats.locks;
	}
	return pool->check ? atomic_long_read(&pool->check->in_use) : live_bytes;
}

size_t pool_in_use(struct pool *pool)
{
	struct pool_class_stats sum;

	return sum_classes(pool, &sum);
}

void pool_get_stats(struct pool *pool, struct pool_stats *stats)
{
	struct pool_class_stats sum;
	size_t in_use = sum_classes(pool, &sum);
	struct pool_node *node;
	unsigned int cause;

	*stats = (struct pool_stats){
		.held = pool_held(pool) << PAGE_SHIFT,
		.in_use = in_use,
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
