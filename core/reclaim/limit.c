// SPDX-License-Identifier: GPL-2.0
/*
 * Living at the limit.
 *
 * A pool with callbacks keeps some headroom: pages under the limit that no class has. An
 * allocation that would use it first evicts a small amount. That usually frees blocks of its own
 * class, and costs no page. If not, it takes a page of the headroom, and a worker wins one back
 * by compaction.
 *
 * Some evictions arrive late: through RCU, or because only a worker can run the callback. For
 * those the worker evicts ahead of need, and holds the live bytes at a target under the limit.
 * A soft limit is just such a target.
 */

#include "reclaim.h"

/* Shares of the limit. */
#define EVICTION_SHARE		64	/* one eviction */
#define LEAD_SHARE		8	/* how far ahead to evict, if evictions arrive late */
#define CACHED_SHARE		32	/* how far past its target a pool may go unnoticed */
#define REFILL_GAIN_SHARE	16	/* what the worker's compaction is to gain, */
#define URGENT_GAIN_SHARE	6	/* and that of an allocation with no headroom left */

#define MAX_EVICTION		SZ_128K
#define MAX_ATOMIC_EVICTION	SZ_16K

static bool keeps_headroom(struct pool_reclaim *reclaim)
{
	return READ_ONCE(reclaim->heap->limit) && pool_callback_can(&reclaim->callbacks,
								    POOL_EVICT);
}

/* Would a run of @pages come out of the headroom? */
bool pool_limit_is_near(struct pool_reclaim *reclaim, unsigned int pages)
{
	return keeps_headroom(reclaim) && pool_heap_is_near_limit(reclaim->heap, pages);
}

/* How much to evict at a time: enough to come here seldom, and little beside the pool. */
size_t pool_limit_eviction(struct pool_reclaim *reclaim, size_t size, gfp_t gfp)
{
	size_t bytes = min(pool_heap_held(reclaim->heap), pool_heap_limit(reclaim->heap)) *
		       (PAGE_SIZE / EVICTION_SHARE);

	return max(size, clamp_t(size_t, bytes, SZ_4K,
				 pool_limit_is_hurried(gfp) ? MAX_ATOMIC_EVICTION : MAX_EVICTION));
}

/* Bytes that wait for RCU, or that callbacks in other tasks are being asked for. */
static size_t on_its_way(struct pool_reclaim *reclaim)
{
	return pool_defer_bytes(reclaim->heap->base) + READ_ONCE(reclaim->callbacks.asked);
}

static unsigned long class_bit(unsigned int class)
{
	return BIT(class % BITS_PER_LONG);
}

/*
 * Should an allocation of @class evict before it takes @pages of the headroom? Not if enough is on
 * its way. Nor if the class has lately evicted in vain: the cache is giving up other sizes, and
 * for it to be paid twice the pages that the class takes is enough.
 */
bool pool_limit_should_evict(struct pool_reclaim *reclaim, struct pool_bin *bin, unsigned int class,
			     unsigned int pages, gfp_t gfp)
{
	size_t price = 2 * pages * PAGE_SIZE, unspent = READ_ONCE(reclaim->unspent);
	struct pool_heap *heap = reclaim->heap;

	/* The first eviction is the worker's if it can be, to see whether evictions arrive late. */
	if (!gfpflags_allow_blocking(gfp) && READ_ONCE(reclaim->lag) == POOL_LAG_SUSPECTED &&
	    !atomic64_read(&reclaim->callbacks.calls) && pool_heap_room(heap) >= pages)
		return false;
	if (on_its_way(reclaim) > max(READ_ONCE(heap->limit) / LEAD_SHARE, price))
		return false;
	if (unspent < price ||
	    (bin && READ_ONCE(bin->nr_pages) && !(READ_ONCE(reclaim->in_vain) & class_bit(class))))
		return true;
	WRITE_ONCE(reclaim->unspent, unspent - price);
	return false;
}

/* An allocation of @class has evicted @bytes, and has got a block by that or not. */
void pool_limit_evicted(struct pool_reclaim *reclaim, unsigned int class, size_t bytes, bool helped)
{
	unsigned long in_vain = READ_ONCE(reclaim->in_vain);

	/* Tasks may overwrite each other's news here, which only costs an eviction. */
	if (!helped) {
		WRITE_ONCE(reclaim->in_vain, in_vain | class_bit(class));
		WRITE_ONCE(reclaim->unspent, bytes);
	} else if (in_vain) {
		WRITE_ONCE(reclaim->in_vain, 0);
		WRITE_ONCE(reclaim->unspent, 0);
	}
}

/* The live bytes that leave room for evictions that arrive late, or SIZE_MAX. */
static size_t lead_target(struct pool_reclaim *reclaim)
{
	size_t limit = READ_ONCE(reclaim->heap->limit);

	if (!limit || READ_ONCE(reclaim->lag) < POOL_LAG_SUSPECTED)
		return SIZE_MAX;
	return limit - limit / LEAD_SHARE;
}

/* The live bytes that the worker is to hold the pool at, or SIZE_MAX. */
static size_t target(struct pool_reclaim *reclaim)
{
	return min_not_zero(READ_ONCE(reclaim->soft_limit), lead_target(reclaim));
}

/*
 * Cheap, because it takes the CPUs' magazines to be as full as the worker last found them. Since
 * they may have emptied, it believes that only up to a point.
 */
static bool seems_over_target(struct pool_reclaim *reclaim)
{
	size_t most = target(reclaim);

	if (most == SIZE_MAX)
		return false;
	most += most / EVICTION_SHARE + min(READ_ONCE(reclaim->cached), most / CACHED_SHARE);
	return pool_census_on_cpus(reclaim->mags) > most + on_its_way(reclaim);
}

static unsigned long over_limit(struct pool_heap *heap)
{
	return pool_excess(pool_heap_held(heap), pool_heap_limit(heap));
}

/* Is half of the headroom gone, with no picked runs to make up for it? */
static bool lacks_headroom(struct pool_reclaim *reclaim)
{
	struct pool_heap *heap = reclaim->heap;

	return keeps_headroom(reclaim) && pool_heap_room(heap) + atomic_long_read(&heap->picked) <
					  pool_heap_headroom(heap) / 2 + over_limit(heap);
}

/* Is half of the lead used up, so that the rest may not last for a grace period? */
static bool is_lead_running_out(struct pool_reclaim *reclaim)
{
	size_t limit = READ_ONCE(reclaim->heap->limit);

	return limit && pool_census_on_cpus(reclaim->mags) > limit - limit / LEAD_SHARE / 2;
}

static void wake_worker(struct pool_reclaim *reclaim)
{
	if (!work_pending(&reclaim->background))
		queue_work(pool_work_blocking, &reclaim->background);
}

/* Each allocation that has been to the depot or further calls this. @grew: it took pages. */
void pool_limit_allocated(struct pool_reclaim *reclaim, gfp_t gfp, bool grew)
{
	struct pool_base *base = reclaim->heap->base;
	enum pool_lag lag = READ_ONCE(reclaim->lag);

	/* Without __GFP_KSWAPD_RECLAIM, the caller may hold a lock that a wake-up needs. */
	if (!pool_callback_can(&reclaim->callbacks, POOL_EVICT) || !(gfp & __GFP_KSWAPD_RECLAIM))
		return;

	/* A caller that cannot wait must not be the one to find out that evictions are late. */
	if (lag == POOL_LAG_UNKNOWN && !gfpflags_allow_blocking(gfp))
		WRITE_ONCE(reclaim->lag, POOL_LAG_SUSPECTED);
	else if (lag != POOL_LAG_SEEN && pool_defer_bytes(base) && READ_ONCE(reclaim->in_vain))
		WRITE_ONCE(reclaim->lag, POOL_LAG_SEEN);
	/* If only the worker can evict for such callers, the headroom has proved too small. */
	if (grew && !gfpflags_allow_blocking(gfp) && lacks_headroom(reclaim) &&
	    !pool_callback_can(&reclaim->callbacks, POOL_EVICT_ATOMIC))
		WRITE_ONCE(reclaim->lag, POOL_LAG_SEEN);

	if (lag == POOL_LAG_SEEN && READ_ONCE(base->defers) &&
	    (grew || is_lead_running_out(reclaim)))
		pool_defer_hurry();
	if (seems_over_target(reclaim) ||
	    ((grew || over_limit(reclaim->heap)) && lacks_headroom(reclaim)))
		wake_worker(reclaim);
}

/* An allocation of @size that could not sleep has failed. The worker does what it could not. */
void pool_limit_failed(struct pool_reclaim *reclaim, size_t size, bool for_system)
{
	atomic_long_set(&reclaim->failed[for_system],
			pool_limit_eviction(reclaim, size, GFP_ATOMIC));
	if (pool_defer_bytes(reclaim->heap->base))
		pool_defer_hurry();
	wake_worker(reclaim);
}

/* Has the worker compact the pool, if that is still worth it by then. */
void pool_limit_compact_later(struct pool_reclaim *reclaim)
{
	WRITE_ONCE(reclaim->wants_compaction, true);
	wake_worker(reclaim);
}

/* Evicts until there are @pages' worth of free blocks, and has the client gather them. */
static bool evict_and_compact(struct pool_reclaim *reclaim, unsigned long pages,
			      enum pool_reach reach, gfp_t gfp)
{
	struct pool_heap *heap = reclaim->heap;
	unsigned long lacking;

	if (!pool_callback_can(&reclaim->callbacks, POOL_COMPACT) ||
	    pool_compact_is_running(reclaim))
		return false;
	pool_release_uncache(reclaim->mags, reach);
	lacking = pool_excess(pages, pool_pick_gain(heap) + pool_heap_room(heap));
	if (pool_evict_bytes(reclaim, pool_excess(lacking << PAGE_SHIFT, on_its_way(reclaim)), gfp,
			     false) || pool_defer_bytes(heap->base)) {
		pool_defer_settle(heap->base, jiffies + HZ);
		pool_release_uncache(reclaim->mags, reach);
	}
	/* Objects that go in the order in which they came empty their pages unaided. */
	return pool_heap_room(heap) >= pages / 2 || pool_compact(reclaim, POOL_COMPACT, pages / 4,
								 reach,
						       gfp);
}

/* For an allocation that may sleep, and has found no @pages. Returns whether to try again. */
bool pool_limit_compact_now(struct pool_reclaim *reclaim, unsigned int pages, gfp_t gfp)
{
	unsigned long gain = pool_heap_limit(reclaim->heap) / URGENT_GAIN_SHARE;

	return pool_compact_wait(reclaim) ||
	       evict_and_compact(reclaim, gain + pages, POOL_ALL_CPUS, gfp);
}

/* Gets the pool under its limit, with its headroom, at once if the client can compact. */
static void refill_headroom(struct pool_reclaim *reclaim, enum pool_reach reach)
{
	struct pool_heap *heap = reclaim->heap;
	unsigned long limit = pool_heap_limit(heap);

	pool_depot_flush(reclaim->mags, NUMA_NO_NODE, pool_heap_headroom(heap), true);
	if (!lacks_headroom(reclaim))
		return;
	evict_and_compact(reclaim, limit / REFILL_GAIN_SHARE, reach, GFP_KERNEL);
	pool_compact_slowly(reclaim, over_limit(heap) +
			    pool_excess(pool_heap_headroom(heap), pool_heap_room(heap)));
}

static size_t excess_over_target(struct pool_reclaim *reclaim, const struct pool_census *census)
{
	size_t soft_limit = READ_ONCE(reclaim->soft_limit) ?: SIZE_MAX;
	size_t over_soft = pool_excess(pool_census_usable(reclaim->mags, census), soft_limit);
	/* Against the hard limit, a block counts with its redzones. */
	size_t over_lead = pool_excess(census->live_bytes, lead_target(reclaim));

	/* Until evictions are known to be late, one small one is enough to find out. */
	if (READ_ONCE(reclaim->lag) != POOL_LAG_SEEN)
		over_lead = min_t(size_t, over_lead, pool_limit_eviction(reclaim, 0, GFP_ATOMIC));
	return pool_excess(max(over_soft, over_lead), on_its_way(reclaim));
}

/* Evicts the excess over the target. Returns true if that showed evictions to arrive late. */
static bool evict_to_target(struct pool_reclaim *reclaim)
{
	struct pool_demand demand = { .gfp = GFP_KERNEL };
	struct pool_magazines *mags = reclaim->mags;
	struct pool_base *base = reclaim->heap->base;
	enum pool_lag lag = READ_ONCE(reclaim->lag);
	struct pool_census census;
	s64 freed;

	if (target(reclaim) == SIZE_MAX)
		return false;
	pool_census_take(mags, 0, POOL_NR_CLASSES, &census);
	WRITE_ONCE(reclaim->cached, pool_excess(pool_census_on_cpus(mags), census.live_bytes));
	demand.bytes = excess_over_target(reclaim, &census);
	if (!demand.bytes)
		return false;

	pool_evict_until_met(reclaim, &demand);
	freed = -pool_census_freed_of(&census);
	pool_census_take(mags, 0, POOL_NR_CLASSES, &census);
	freed += pool_census_freed_of(&census);
	WRITE_ONCE(reclaim->cached, pool_excess(pool_census_on_cpus(mags), census.live_bytes));
	if (!demand.claimed)
		return false;
	if (freed >= (s64)min(demand.claimed, demand.bytes) / 2) {
		if (lag == POOL_LAG_SUSPECTED)
			WRITE_ONCE(reclaim->lag, POOL_LAG_NONE);
		return false;
	}

	/* A client's own deferred frees are not counted. Wait, so as not to ask for them twice. */
	if (!pool_defer_bytes(base)) {
		pool_defer_await(base, jiffies + HZ);
		/* Nothing came: the callback's word is no reason to evict ahead. */
		if (pool_census_freed(mags) == pool_census_freed_of(&census))
			return false;
	}
	WRITE_ONCE(reclaim->lag, POOL_LAG_SEEN);
	return lag != POOL_LAG_SEEN;
}

static void recover_from_failure(struct pool_reclaim *reclaim, bool for_system)
{
	size_t bytes = atomic_long_xchg(&reclaim->failed[for_system], 0);

	if (!bytes)
		return;
	pool_evict_bytes(reclaim, pool_excess(bytes, on_its_way(reclaim)), GFP_KERNEL, for_system);
	pool_release_uncache(reclaim->mags, POOL_QUIETLY);
}

static void background(struct work_struct *work)
{
	struct pool_reclaim *reclaim = container_of(work, struct pool_reclaim, background);

	recover_from_failure(reclaim, false);
	recover_from_failure(reclaim, true);
	if (evict_to_target(reclaim))
		evict_to_target(reclaim);
	if (lacks_headroom(reclaim))
		refill_headroom(reclaim, POOL_QUIETLY);
	if (READ_ONCE(reclaim->wants_compaction)) {
		WRITE_ONCE(reclaim->wants_compaction, false);
		pool_compact(reclaim, POOL_FOR_SYSTEM(POOL_COMPACT),
			     pool_compact_idle_gain(reclaim->heap), POOL_QUIETLY, GFP_KERNEL);
	}
}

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

	if (!over_limit(heap))
		return 0;
	pool_defer_settle(heap->base, jiffies + HZ);
	pool_release_all_free(reclaim->mags);
	pool_compact_wait(reclaim);
	if (over_limit(heap) && pool_compact(reclaim, POOL_COMPACT, 1, POOL_ALL_CPUS, GFP_KERNEL))
		pool_release_all_free(reclaim->mags);
	return over_limit(heap);
}

/*
 * Evicts what is over the limit for as long as that empties pages. Where it does not, the objects
 * that are left lie in all of them, and more eviction would take nearly the whole cache.
 */
void pool_limit_enforce(struct pool_reclaim *reclaim)
{
	struct pool_heap *heap = reclaim->heap;
	unsigned long left = shrink_to_limit(reclaim), before;

	/* Go on while each eviction wins back at least a quarter of what was over. */
	for (before = ULONG_MAX; left && left < before - before / 4; ) {
		before = left;
		pool_evict_bytes(reclaim, (left + pool_heap_headroom(heap)) << PAGE_SHIFT,
				 GFP_KERNEL, false);
		left = shrink_to_limit(reclaim);
	}
	if (left && keeps_headroom(reclaim))
		pool_compact_slowly(reclaim, left + pool_heap_headroom(heap));
	if (READ_ONCE(reclaim->soft_limit))
		wake_worker(reclaim);
}

/* Drops the work that allocations have asked for. Their objects are about to go. */
void pool_limit_forget(struct pool_reclaim *reclaim)
{
	atomic_long_set(&reclaim->failed[false], 0);
	atomic_long_set(&reclaim->failed[true], 0);
}

void pool_limit_init(struct pool_reclaim *reclaim)
{
	INIT_WORK(&reclaim->background, background);
}
