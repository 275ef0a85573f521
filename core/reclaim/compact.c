// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction: turning scattered free blocks into idle pages.
 *
 * The limit counts pages, but a callback frees objects, and in random order a page empties only
 * when nearly all of a cache has gone. So the pool picks the runs that it wants, and has the
 * client move its objects out of them. With no compact callback, picked runs still empty, as the
 * cache turns over.
 *
 * A client walks all its objects for each call, so a call is made only for a large gain. One task
 * at a time compacts a pool, and only that task picks runs.
 */

#include "reclaim.h"

/* When nobody is waiting for pages, the gain must be this share of the pool. */
#define IDLE_GAIN_SHARE		4
/* A call that gains little may only have found the client's lock busy. Believe this many. */
#define MAX_MISSES		3

static bool begin(struct pool_reclaim *reclaim)
{
	return !atomic_xchg(&reclaim->compacting, true);
}

static void end(struct pool_reclaim *reclaim)
{
	atomic_set_release(&reclaim->compacting, false);
}

/* In each class, as many of the sparsest runs as the others have room for. */
static bool pick_to_move(struct pool_heap *heap)
{
	struct pool_bin *bin;
	unsigned int level;

	for_each_pool_bin(bin, heap) {
		for (level = POOL_FULLNESS_LEVELS; level; level--) {
			while (pool_pick_run(bin, level, true))
				cond_resched();
		}
	}
	return atomic_long_read(&heap->picked);
}

/*
 * Would compaction gain @pages? Objects that the client would not move last time will not move
 * now, so the gain that was left then does not count.
 */
bool pool_compact_would_gain(struct pool_reclaim *reclaim, unsigned long pages)
{
	unsigned long gain = pool_pick_gain(reclaim->heap);
	unsigned long left = min(READ_ONCE(reclaim->gain_left), gain);

	WRITE_ONCE(reclaim->gain_left, left);
	return gain - left >= max(pages, 1UL);
}

/* A compaction that might have gained @expected pages has just ended. */
static void note_gain_left(struct pool_reclaim *reclaim, unsigned long expected, bool picked)
{
	unsigned long left = pool_pick_gain(reclaim->heap);

	if (picked && left > expected / 2 && ++reclaim->misses < MAX_MISSES)
		return;
	reclaim->misses = 0;
	WRITE_ONCE(reclaim->gain_left, left);
}

/* Has the next compaction try the objects that would not move, too. */
void pool_compact_forget(struct pool_reclaim *reclaim)
{
	WRITE_ONCE(reclaim->gain_left, 0);
}

/* The same for a new limit, which also puts the runs picked for the old one back in use. */
void pool_compact_start_afresh(struct pool_reclaim *reclaim)
{
	pool_compact_forget(reclaim);
	if (!begin(reclaim))
		return;
	pool_pick_undo_all(reclaim->heap);
	end(reclaim);
}

/* Has the callbacks for @job move objects, if that would gain @pages. Returns whether they ran. */
bool pool_compact(struct pool_reclaim *reclaim, enum pool_job job, unsigned long pages,
		  enum pool_reach reach, gfp_t gfp)
{
	struct pool_turn turn = { .job = job, .gfp = gfp | __GFP_NOWARN | __GFP_NORETRY };
	struct pool_heap *heap = reclaim->heap;
	bool picked, ran = false;
	unsigned long expected;

	if (!pool_callback_can(&reclaim->callbacks, job) ||
	    !pool_compact_would_gain(reclaim, pages) ||
	    !begin(reclaim))
		return false;

	/* Before picking, to see how full the runs are; after, so that none of theirs is cached. */
	pool_release_uncache(reclaim->mags, reach);
	pool_pick_undo_all(heap);
	expected = pool_pick_gain(heap);
	picked = pick_to_move(heap);
	if (picked) {
		pool_release_uncache(reclaim->mags, reach);
		for (; pool_callback_call(reclaim, &turn); turn.serial++)
			ran = true;
		pool_release_uncache(reclaim->mags, reach);
		/* Objects that were moved may be waiting for RCU. */
		if (ran && pool_defer_bytes(heap->base)) {
			pool_defer_settle(heap->base, jiffies + HZ);
			pool_release_uncache(reclaim->mags, reach);
		}
		pool_pick_undo_all(heap);
	}
	note_gain_left(reclaim, expected, picked);
	end(reclaim);
	return ran;
}

/* The gain that is worth a call when nobody is waiting for pages. */
unsigned long pool_compact_idle_gain(struct pool_heap *heap)
{
	return pool_heap_held(heap) / IDLE_GAIN_SHARE;
}

/* Picks the sparsest runs until @pages are picked, and leaves them to empty by themselves. */
void pool_compact_slowly(struct pool_reclaim *reclaim, unsigned long pages)
{
	struct pool_heap *heap = reclaim->heap;
	int level = POOL_FULLNESS_LEVELS;
	struct pool_bin *bin;
	bool picked;

	if (atomic_long_read(&heap->picked) >= pages || !begin(reclaim))
		return;
	while (level >= 0 && atomic_long_read(&heap->picked) < pages) {
		picked = false;
		for_each_pool_bin(bin, heap) {
			/* A class would soon miss a large part of itself. */
			if (READ_ONCE(bin->picked_blocks) * bin->size <
			    READ_ONCE(bin->nr_pages) / 3 * PAGE_SIZE &&
			    atomic_long_read(&heap->picked) < pages)
				picked |= pool_pick_run(bin, level, false);
		}
		level -= !picked;
		cond_resched();
	}
	if (atomic_long_read(&heap->picked))
		pool_release_uncache(reclaim->mags, POOL_QUIETLY);
	end(reclaim);
}

/* Is a task compacting, or evicting in order to? */
static bool is_under_way(struct pool_reclaim *reclaim)
{
	return atomic_read(&reclaim->making_room) || pool_compact_is_running(reclaim);
}

/* Waits a while for another task's compaction to end. Returns whether one did. */
bool pool_compact_wait(struct pool_reclaim *reclaim)
{
	unsigned long deadline = jiffies + HZ;

	if (!is_under_way(reclaim) || pool_callback_is_running_here(&reclaim->callbacks))
		return false;
	while (is_under_way(reclaim) && time_before(jiffies, deadline))
		schedule_timeout_uninterruptible(1);
	return !is_under_way(reclaim);
}
