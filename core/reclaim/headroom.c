// SPDX-License-Identifier: GPL-2.0
/*
 * The headroom: pages under the limit that no class has, in a pool that can evict.
 *
 * An allocation that would use it first evicts a small amount. That usually frees blocks of its own
 * class, and costs no page. If not, it takes a page of the headroom, and compaction wins one back.
 */

#include "reclaim.h"

/* Shares of the limit. */
#define EVICTION_SHARE		64	/* one eviction */
#define REFILL_GAIN_SHARE	16	/* what the worker's compaction is to gain, */
#define URGENT_GAIN_SHARE	6	/* and that of one in a shift of size */

#define MAX_EVICTION		SZ_128K
#define MAX_ATOMIC_EVICTION	SZ_16K

static bool is_kept(struct pool_reclaim *reclaim)
{
	return READ_ONCE(reclaim->heap->limit) &&
	       pool_callback_can(&reclaim->callbacks, POOL_EVICT);
}

/* Would a run of @pages come out of the headroom? */
bool pool_headroom_is_near(struct pool_reclaim *reclaim, unsigned int pages)
{
	return is_kept(reclaim) && pool_heap_is_near_limit(reclaim->heap, pages);
}

/* Is half of the headroom gone, with no picked runs to make up for it? */
bool pool_headroom_is_low(struct pool_reclaim *reclaim)
{
	struct pool_heap *heap = reclaim->heap;
	unsigned long needed = pool_heap_headroom(heap) / 2 + pool_heap_over_limit(heap);

	return is_kept(reclaim) &&
	       pool_heap_room(heap) < pool_excess(needed, atomic_long_read(&heap->picked));
}

/* How much to evict at a time: enough to come here seldom, and little beside the pool. */
size_t pool_headroom_eviction(struct pool_reclaim *reclaim, size_t size, gfp_t gfp)
{
	size_t bytes = min(pool_heap_held(reclaim->heap), pool_heap_limit(reclaim->heap)) *
		       (PAGE_SIZE / EVICTION_SHARE);

	return max(size, clamp_t(size_t, bytes, SZ_4K,
				 pool_evict_is_hurried(gfp) ? MAX_ATOMIC_EVICTION : MAX_EVICTION));
}

static unsigned long class_bit(struct pool_class *class)
{
	return BIT(class->id % BITS_PER_LONG);
}

/*
 * Should an allocation of @class evict before it takes @pages of the headroom? Not if enough is on
 * its way. Nor if the class has lately evicted in vain: the cache is giving up other sizes, and
 * the class may take half as much in pages as it has evicted before it evicts again.
 */
bool pool_headroom_should_evict(struct pool_reclaim *reclaim, struct pool_bin *bin,
				struct pool_class *class, unsigned int pages, gfp_t gfp)
{
	size_t price = 2 * pages * PAGE_SIZE, unspent = READ_ONCE(reclaim->unspent);
	struct pool_heap *heap = reclaim->heap;

	/* The first eviction is the worker's if it can be, to see whether evictions arrive late. */
	if (!gfpflags_allow_blocking(gfp) && READ_ONCE(reclaim->lag) == POOL_LAG_SUSPECTED &&
	    !atomic64_read(&reclaim->callbacks.calls) && pool_heap_room(heap) >= pages)
		return false;
	if (pool_evict_on_its_way(reclaim) > max(READ_ONCE(heap->limit) / POOL_LEAD_SHARE, price))
		return false;
	if (unspent < price ||
	    (bin && READ_ONCE(bin->nr_pages) && !(READ_ONCE(reclaim->in_vain) & class_bit(class))))
		return true;
	WRITE_ONCE(reclaim->unspent, unspent - price);
	return false;
}

/* An allocation of @class has evicted @bytes, and has got a block by that or not. */
void pool_headroom_evicted(struct pool_reclaim *reclaim, struct pool_class *class, size_t bytes,
			   bool helped)
{
	unsigned long in_vain = READ_ONCE(reclaim->in_vain);

	/* Tasks may overwrite each other's news here, which only costs an eviction. */
	if (helped && READ_ONCE(reclaim->shifting))
		WRITE_ONCE(reclaim->shifting, false);
	if (!helped) {
		WRITE_ONCE(reclaim->in_vain, in_vain | class_bit(class));
		WRITE_ONCE(reclaim->unspent, bytes);
	} else if (in_vain) {
		WRITE_ONCE(reclaim->in_vain, 0);
		WRITE_ONCE(reclaim->unspent, 0);
	}
}

/*
 * Evicts until a @share of the limit and @pages more are free, as blocks or pages, and has the
 * client gather the blocks. Returns whether that may have made room.
 */
static bool evict_and_compact(struct pool_reclaim *reclaim, unsigned int share, unsigned long pages,
			      enum pool_reach reach, gfp_t gfp)
{
	struct pool_heap *heap = reclaim->heap;
	size_t lacking;
	bool made;

	/* One task at a time, or each would evict the whole share. */
	if (!pool_callback_can(&reclaim->callbacks, POOL_COMPACT) ||
	    pool_compact_is_running(reclaim) || atomic_xchg(&reclaim->making_room, true))
		return false;
	pages += READ_ONCE(heap->limit) / share >> PAGE_SHIFT;

	pool_release_uncache(reclaim->mags, reach);
	lacking = pool_excess(pool_excess(pages, pool_heap_room(heap)), pool_pick_gain(heap));
	lacking = pool_excess(lacking << PAGE_SHIFT, pool_evict_on_its_way(reclaim));
	if (pool_evict_bytes(reclaim, lacking, gfp, false) || pool_defer_bytes(heap->base)) {
		pool_defer_settle(heap->base, jiffies + HZ);
		pool_release_uncache(reclaim->mags, reach);
	}
	WRITE_ONCE(reclaim->shifting, true);

	/* Objects that go in the order in which they came empty their pages unaided. */
	made = pool_heap_room(heap) >= pages / 2 ||
	       pool_compact(reclaim, POOL_COMPACT, pages / 4, reach, gfp);
	atomic_set_release(&reclaim->making_room, false);
	return made;
}

/* For an allocation that may sleep, and has found no @pages. Returns whether to try again. */
bool pool_headroom_make_now(struct pool_reclaim *reclaim, unsigned int pages, gfp_t gfp)
{
	return pool_compact_wait(reclaim) ||
	       evict_and_compact(reclaim, URGENT_GAIN_SHARE, pages, POOL_ALL_CPUS, gfp);
}
EXPORT_SYMBOL_FOR_POOL_TESTS(pool_headroom_make_now);

/* Has the pool get under its limit, and regain its headroom, as the cache turns over. */
void pool_headroom_refill_slowly(struct pool_reclaim *reclaim)
{
	struct pool_heap *heap = reclaim->heap;

	if (is_kept(reclaim))
		pool_compact_slowly(reclaim, pool_heap_over_limit(heap) +
				    pool_excess(pool_heap_headroom(heap), pool_heap_room(heap)));
}

/* The same at once, if the client can compact. For the worker. */
void pool_headroom_refill(struct pool_reclaim *reclaim)
{
	unsigned int share = READ_ONCE(reclaim->shifting) ? URGENT_GAIN_SHARE : REFILL_GAIN_SHARE;

	if (!pool_headroom_is_low(reclaim))
		return;
	pool_depot_flush(reclaim->mags, NUMA_NO_NODE, pool_heap_headroom(reclaim->heap), true);
	if (!pool_headroom_is_low(reclaim))
		return;
	evict_and_compact(reclaim, share, 0, POOL_QUIETLY, GFP_KERNEL);
	pool_headroom_refill_slowly(reclaim);
}
