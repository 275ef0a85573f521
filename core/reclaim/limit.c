// SPDX-License-Identifier: GPL-2.0
/* Making room under the limit outside an allocation: in the background, or for a new limit. */

#include "reclaim.h"

bool pool_limit_is_valid(const char *name, size_t limit)
{
	if (!limit || limit >= PAGE_SIZE)
		return true;
	pr_err("%s: a limit of %zu bytes is under one page, %lu\n", name, limit, PAGE_SIZE);
	return false;
}

/* Has a worker do what an allocation could not, because it could not sleep. */
void pool_limit_reclaim_later(struct pool_reclaim *reclaim, size_t bytes)
{
	atomic_long_set(&reclaim->background_bytes, bytes);
	queue_work(pool_work_blocking, &reclaim->background);
}

static void background(struct work_struct *work)
{
	struct pool_reclaim *reclaim = container_of(work, struct pool_reclaim, background);
	struct pool_demand demand = {
		.bytes = atomic_long_xchg(&reclaim->background_bytes, 0),
		.gfp = GFP_KERNEL,
	};

	if (demand.bytes)
		pool_callback_run(reclaim, &demand);
	mutex_lock(&reclaim->mags->drain_mutex);
	pool_release_cached(reclaim->mags, POOL_HOUSEKEEPING, NUMA_NO_NODE);
	mutex_unlock(&reclaim->mags->drain_mutex);
	pool_decay_soon(reclaim);
}

static bool trim_to_limit(struct pool_reclaim *reclaim, struct pool_demand *demand)
{
	unsigned long limit = pool_heap_limit(reclaim->heap);

	if (pool_heap_held(reclaim->heap) > limit)
		pool_release_all_free(reclaim->mags);
	demand->bytes = pool_excess(pool_heap_held(reclaim->heap), limit) << PAGE_SHIFT;
	return !demand->bytes;
}

/* A pool that cannot get below a new limit stops growing, and keeps no page that empties. */
void pool_limit_set(struct pool_reclaim *reclaim, size_t limit)
{
	struct pool_demand demand = { .gfp = GFP_KERNEL, .retry = trim_to_limit };

	WRITE_ONCE(reclaim->heap->limit, limit);
	if (!trim_to_limit(reclaim, &demand))
		pool_callback_run(reclaim, &demand);
}

void pool_limit_init(struct pool_reclaim *reclaim)
{
	INIT_WORK(&reclaim->background, background);
}
