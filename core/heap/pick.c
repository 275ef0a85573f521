// SPDX-License-Identifier: GPL-2.0
/*
 * Picking runs to be emptied. A picked run gives no block, and its mark sends each free past the
 * magazines and straight back to it. Once its last object is freed or moved, it is idle.
 *
 * Large classes are not picked, because their blocks' marks change with no lock.
 */

#include "heap.h"

static void set_picked(struct pool_bin *bin, struct pool_run *run, bool picked)
{
	unsigned int mark = pool_page_mark(&run->page) & ~POOL_MARK_PICKED;
	unsigned int capacity = pool_bin_run_capacity(bin, run);
	unsigned int level = picked ? POOL_PICKED_LEVEL : pool_bin_level(run->nr_free, capacity);

	__hlist_del(&run->link);
	hlist_add_head(&run->link, &bin->runs[level]);
	pool_run_label(run, page_private(&run->page), picked ? mark | POOL_MARK_PICKED : mark);
	pool_bin_count_picked(bin, run, picked ? 1 : -1);
}

static struct pool_run *run_at(struct pool_bin *bin, unsigned int level)
{
	struct pool_run *run;

	hlist_for_each_entry(run, &bin->runs[level], link) {
		if (run != bin->carving)
			return run;
	}
	return NULL;
}

/*
 * Picks one run at this @level of fullness. If its objects are to be @moved, the bin's other runs
 * must have room for them. Returns the run's pages, or 0.
 */
unsigned int pool_pick_run(struct pool_bin *bin, unsigned int level, bool moved)
{
	unsigned int pages = 0;
	struct pool_run *run;
	unsigned long flags;

	if (pool_class_is_large(bin->class) || bin->arena->id == POOL_ARENA_RESERVE ||
	    hlist_empty(&bin->runs[level]))
		return 0;

	pool_bin_lock(bin, &flags);
	run = run_at(bin, level);
	if (run &&
	    (!moved || bin->picked_blocks + pool_bin_run_capacity(bin, run) <= bin->nr_free)) {
		set_picked(bin, run, true);
		pages = pool_run_pages(run);
	}
	pool_bin_unlock(bin, &flags);
	return pages;
}

/* Puts one picked run back in use. Returns false if there was none. */
bool pool_pick_undo(struct pool_bin *bin)
{
	struct pool_run *run;
	unsigned long flags;

	if (hlist_empty(&bin->runs[POOL_PICKED_LEVEL]))
		return false;
	pool_bin_lock(bin, &flags);
	run = run_at(bin, POOL_PICKED_LEVEL);
	if (run)
		set_picked(bin, run, false);
	pool_bin_unlock(bin, &flags);
	return run;
}

/* The same for the whole pool. May sleep. */
void pool_pick_undo_all(struct pool_heap *heap)
{
	struct pool_bin *bin;

	if (!atomic_long_read(&heap->picked))
		return;
	for_each_pool_bin(bin, heap) {
		while (pool_pick_undo(bin))
			cond_resched();
	}
}

/* About how many pages moving objects could empty. */
unsigned long pool_pick_gain(struct pool_heap *heap)
{
	unsigned long pages = 0;
	struct pool_bin *bin;

	for_each_pool_bin(bin, heap) {
		/* An estimate needs no lock. */
		unsigned long free = data_race(bin->nr_free) * bin->size >> PAGE_SHIFT;

		if (!pool_class_is_large(bin->class))
			pages += round_down(free, pool_bin_run_pages(bin));
	}
	return pages;
}
