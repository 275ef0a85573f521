// SPDX-License-Identifier: GPL-2.0
/*
 * Decay: memory that goes unused for a while returns to the kernel by itself.
 *
 * The work runs only while the pool is over POOL_IDLE_FLOOR and has something cached or idle, so
 * a pool at rest sets no timer. Every slow path restarts it. That is enough, because a pool grows
 * only on a slow path, and a pool at rest has no magazine left for a fast path to use.
 */

#include "reclaim.h"

/*
 * Memory takes five periods at most to leave: a magazine is seen, found unused, and emptied;
 * then its pages are seen, and found unused.
 */
#define DECAY_PERIOD	(3 * HZ)

void pool_decay_soon(struct pool_reclaim *reclaim)
{
	if (pool_heap_held(reclaim->heap) > POOL_IDLE_FLOOR &&
	    !delayed_work_pending(&reclaim->decay) && !pool_is_dead(reclaim->heap->base))
		queue_delayed_work(pool_work_freeing, &reclaim->decay, DECAY_PERIOD);
}

static void decay(struct work_struct *work)
{
	struct pool_reclaim *reclaim = container_of(work, struct pool_reclaim, decay.work);
	struct pool_magazines *mags = reclaim->mags;
	struct pool_heap *heap = reclaim->heap;
	struct pool_arena *arena;
	struct pool_bin *bin;

	if (pool_heap_held(heap) <= POOL_IDLE_FLOOR)
		return;

	mutex_lock(&mags->drain_mutex);
	pool_quarantine_decay(mags);
	pool_drain_unused(mags);
	for_each_pool_bin(bin, heap)
		pool_depot_decay(pool_depot_of(bin));
	for_each_pool_arena(arena, heap)
		pool_arena_release(arena, pool_arena_unused(arena), true);
	mutex_unlock(&mags->drain_mutex);

	if (pool_callback_can(&reclaim->callbacks, POOL_FOR_SYSTEM(POOL_COMPACT)) &&
	    pool_compact_would_gain(reclaim, pool_compact_idle_gain(heap))) {
		pool_worker_compact(reclaim);
		pool_decay_soon(reclaim);
	}
	if (pool_census_most_cached(mags) || pool_arena_idle_pages(heap, NUMA_NO_NODE))
		pool_decay_soon(reclaim);
}

void pool_decay_init(struct pool_reclaim *reclaim)
{
	INIT_DELAYED_WORK(&reclaim->decay, decay);
}
