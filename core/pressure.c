// SPDX-License-Identifier: GPL-2.0
/* Giving memory back when the system is short of it. */

#include "pool.h"

#include <linux/oom.h>

/* Enough to lift a zone over its watermark in a few tries. */
#define OOM_PAGES	(SZ_1M / PAGE_SIZE)

/* By how many pages the pool has shrunk since it held @held. A callback may have grown it. */
static unsigned long shrunk_from(struct pool *pool, unsigned long held)
{
	return held - min(held, pool_held(pool));
}

/* Tries to give @goal pages to the kernel, the least missed first. */
static void shrink_idle(struct pool *pool, unsigned long goal)
{
	mutex_lock(&pool->drain_mutex);
	pool_flush_depots(pool, goal, true);
	if (pool_idle_pages(pool) < goal) {
		pool_drain(pool, POOL_HOUSEKEEPING);
		pool_free_empty_batches(pool);
	}
	pool_release(pool, goal, true);
	mutex_unlock(&pool->drain_mutex);
}

/* Returns whether the callbacks had that much to give. */
static bool shrink_live(struct pool *pool, unsigned long goal, gfp_t gfp)
{
	struct pool_demand demand = { .bytes = goal << PAGE_SHIFT, .gfp = gfp };
	bool met = pool_reclaim(pool, &demand);

	/* They freed into this CPU's cache, be it isolated or not. */
	pool_cache_drain(pool, POOL_THIS_CPU);
	shrink_idle(pool, goal);
	return met;
}

static unsigned long count_pages(struct shrinker *shrinker, struct shrink_control *sc)
{
	struct pool *pool = pool_shrinker_data(shrinker);

	if (!list_empty_careful(&pool->reclaimers))
		return pool_held(pool);
	return min(pool_held(pool), pool_idle_pages(pool) + PFN_UP(pool_cached_bytes(pool)));
}

static unsigned long scan_pages(struct shrinker *shrinker, struct shrink_control *sc)
{
	struct pool *pool = pool_shrinker_data(shrinker);
	unsigned long held = pool_held(pool), released;
	bool evicting = false;

	shrink_idle(pool, sc->nr_to_scan);
	released = shrunk_from(pool, held);
	if (released < sc->nr_to_scan && !list_empty_careful(&pool->reclaimers)) {
		evicting = shrink_live(pool, sc->nr_to_scan - released, sc->gfp_mask & GFP_KERNEL);
		released = shrunk_from(pool, held);
	}
	mm_account_reclaimed_pages(released);

	/* Evictions that have not emptied a page yet are a reason to go on. */
	return released || evicting ? released : SHRINK_STOP;
}

/*
 * The page allocator retries only for the sake of LRU pages. With few of those, it turns to the
 * OOM killer after one pass over the shrinkers, however much they have left to give.
 */
static int avert_oom(struct notifier_block *notifier, unsigned long unused, void *freed)
{
	struct pool *pool = container_of(notifier, struct pool, oom_notifier);
	unsigned long held = pool_held(pool);
	/* As in reclaim, a callback's allocation must not come back here. */
	unsigned int scope = memalloc_noreclaim_save();
	size_t live = SIZE_MAX, before;

	shrink_idle(pool, OOM_PAGES);
	while (shrunk_from(pool, held) < OOM_PAGES) {
		before = live;
		live = pool_in_use(pool);
		if (live >= before)
			break;
		/* The allocation's own mask is not known here. */
		shrink_live(pool, OOM_PAGES, GFP_NOIO);
	}
	memalloc_noreclaim_restore(scope);

	*(unsigned long *)freed += shrunk_from(pool, held);
	return NOTIFY_OK;
}

int pool_pressure_init(struct pool *pool)
{
	pool->shrinker = pool_shrinker_create(pool->name, count_pages, scan_pages, pool);
	if (!pool->shrinker)
		return -ENOMEM;
	pool->oom_notifier.notifier_call = avert_oom;
	register_oom_notifier(&pool->oom_notifier);
	return 0;
}

void pool_pressure_exit(struct pool *pool)
{
	unregister_oom_notifier(&pool->oom_notifier);
	shrinker_free(pool->shrinker);
}
