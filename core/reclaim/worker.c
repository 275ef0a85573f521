// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's worker, which runs the callbacks outside any allocation. It acts on the pool's state as
 * it finds it, and only allocations, decay and a new limit wake it, so a pool at rest has no work.
 */

#include "reclaim.h"

void pool_worker_wake(struct pool_reclaim *reclaim)
{
	if (!work_pending(&reclaim->background))
		queue_work(pool_work_blocking, &reclaim->background);
}

/* Each allocation that has been to the depot or further calls this. @grew: it took pages. */
void pool_worker_allocated(struct pool_reclaim *reclaim, gfp_t gfp, bool grew)
{
	/* Without __GFP_KSWAPD_RECLAIM, the caller may hold a lock that a wake-up needs. */
	if (!pool_callback_can(&reclaim->callbacks, POOL_EVICT) || !(gfp & __GFP_KSWAPD_RECLAIM))
		return;

	pool_target_learn(reclaim, gfp, grew);
	if (pool_target_seems_passed(reclaim) ||
	    ((grew || pool_heap_over_limit(reclaim->heap)) && pool_headroom_is_low(reclaim)))
		pool_worker_wake(reclaim);
}

/* An allocation of @size that could not sleep has failed. The worker does what it could not. */
void pool_worker_failed(struct pool_reclaim *reclaim, size_t size, bool for_system)
{
	atomic_long_set(&reclaim->failed[for_system],
			pool_headroom_eviction(reclaim, size, GFP_ATOMIC));
	if (pool_defer_bytes(reclaim->heap->base))
		pool_defer_hurry();
	pool_worker_wake(reclaim);
}

/* Has the worker compact the pool, if that is still worth it by then. */
void pool_worker_compact(struct pool_reclaim *reclaim)
{
	WRITE_ONCE(reclaim->wants_compaction, true);
	pool_worker_wake(reclaim);
}

/* Drops the work that allocations have asked for. Their objects are about to go. */
void pool_worker_forget(struct pool_reclaim *reclaim)
{
	atomic_long_set(&reclaim->failed[false], 0);
	atomic_long_set(&reclaim->failed[true], 0);
}

static void recover_from_failure(struct pool_reclaim *reclaim, bool for_system)
{
	size_t bytes = atomic_long_xchg(&reclaim->failed[for_system], 0);

	if (!bytes)
		return;
	pool_evict_bytes(reclaim, pool_excess(bytes, pool_evict_on_its_way(reclaim)), GFP_KERNEL,
			 for_system);
	pool_release_uncache(reclaim->mags, POOL_QUIETLY);
}

static void background(struct work_struct *work)
{
	struct pool_reclaim *reclaim = container_of(work, struct pool_reclaim, background);

	recover_from_failure(reclaim, false);
	recover_from_failure(reclaim, true);
	pool_target_keep(reclaim);
	pool_headroom_refill(reclaim);
	if (READ_ONCE(reclaim->wants_compaction)) {
		WRITE_ONCE(reclaim->wants_compaction, false);
		pool_compact(reclaim, POOL_FOR_SYSTEM(POOL_COMPACT),
			     pool_compact_idle_gain(reclaim->heap), POOL_QUIETLY, GFP_KERNEL);
	}
}

void pool_worker_init(struct pool_reclaim *reclaim)
{
	INIT_WORK(&reclaim->background, background);
}
