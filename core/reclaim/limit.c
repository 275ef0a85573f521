// SPDX-License-Identifier: GPL-2.0
/* Setting a pool's limits, and bringing it under them. */

#include "reclaim.h"

bool pool_limit_are_valid(const char *name, size_t limit, size_t soft_limit)
{
	if (limit && limit < PAGE_SIZE)
		pr_err("%s: a limit of %zu bytes is under one page, %lu\n", name, limit, PAGE_SIZE);
	else if (limit && soft_limit > limit)
		pr_err("%s: the soft limit, %zu, is above the limit, %zu\n", name, soft_limit,
		       limit);
	else
		return true;
	return false;
}

/* Only records valid limits. pool_limit_enforce() acts on them. */
void pool_limit_set(struct pool_reclaim *reclaim, size_t limit, size_t soft_limit)
{
	WRITE_ONCE(reclaim->heap->limit, limit);
	WRITE_ONCE(reclaim->soft_limit, soft_limit);
	pool_sizing_set_limit(reclaim->mags, soft_limit ?: limit);
}

/* Does all that needs no eviction. Returns the pages that are still over the limit. */
static unsigned long shrink_to_limit(struct pool_reclaim *reclaim)
{
	struct pool_heap *heap = reclaim->heap;

	if (!pool_heap_over_limit(heap))
		return 0;
	pool_defer_settle(heap->base, jiffies + HZ);
	pool_release_all_free(reclaim->mags);
	pool_compact_wait(reclaim);
	if (pool_heap_over_limit(heap) &&
	    pool_compact(reclaim, POOL_COMPACT, 1, POOL_ALL_CPUS, GFP_KERNEL))
		pool_release_all_free(reclaim->mags);
	return pool_heap_over_limit(heap);
}

/*
 * Evicts what is over the limit for as long as that empties pages. Where it does not, the objects
 * that are left lie in all of them, and more eviction would take nearly the whole cache.
 */
void pool_limit_enforce(struct pool_reclaim *reclaim)
{
	struct pool_heap *heap = reclaim->heap;
	unsigned long left, before;

	pool_compact_start_afresh(reclaim);
	left = shrink_to_limit(reclaim);

	/* Go on while each eviction wins back at least a quarter of what was over. */
	for (before = ULONG_MAX; left && left < before - before / 4; ) {
		before = left;
		pool_evict_bytes(reclaim, (left + pool_heap_headroom(heap)) << PAGE_SHIFT,
				 GFP_KERNEL, false);
		left = shrink_to_limit(reclaim);
	}
	if (left)
		pool_headroom_refill_slowly(reclaim);
	if (READ_ONCE(reclaim->soft_limit))
		pool_worker_wake(reclaim);
}
