// SPDX-License-Identifier: GPL-2.0
/* A pool's statistics, gathered from its layers. */

#include "pool.h"

const char * const pool_stats_failure_names[POOL_NR_FAILURES] = {
	[POOL_FAIL_LIMIT] = "limit",
	[POOL_FAIL_NOMEM] = "nomem",
	[POOL_FAIL_SIZE] = "size",
	[POOL_FAIL_FLAGS] = "flags",
	[POOL_FAIL_INJECTED] = "injected",
	[POOL_FAIL_NOLOCK] = "nolock",
};

void pool_get_stats(struct pool *pool, struct pool_stats *stats)
{
	struct pool_census sum;
	struct pool_arena *arena;
	unsigned int cause;

	pool_census_take(&pool->mags, &sum);
	*stats = (struct pool_stats){
		.held = pool_heap_held(&pool->heap) << PAGE_SHIFT,
		.in_use = pool_census_usable(&pool->mags, &sum),
		.overhead = atomic_long_read(&pool->base.overhead),
		.allocs = sum.allocs - min_t(u64, sum.allocs, atomic64_read(&pool->undone)),
		.reclaim_calls = atomic64_read(&pool->reclaim.callbacks.calls),
		.shared_locks = sum.locks,
		.limit = READ_ONCE(pool->heap.limit),
		.soft_limit = READ_ONCE(pool->reclaim.soft_limit),
	};
	for_each_pool_arena(arena, &pool->heap)
		stats->shared_locks += READ_ONCE(arena->locks);
	stats->peak_held = max_t(size_t, atomic_long_read(&pool->heap.peak_held) << PAGE_SHIFT,
				 stats->held);
	for (cause = 0; cause < POOL_NR_FAILURES; cause++)
		stats->failures += atomic64_read(&pool->failures[cause]);
}
EXPORT_SYMBOL_GPL(pool_get_stats);
