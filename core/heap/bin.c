// SPDX-License-Identifier: GPL-2.0
/*
 * The SGI free lists, for one class in one arena.
 *
 * Each run has its own LIFO list, threaded through the free blocks themselves, so that a run
 * that empties is seen at once and goes back to the arena. Blocks are taken from the fullest
 * runs, which gives the sparse ones time to empty.
 */

#include "heap.h"

#include <linux/random.h>
#include <linux/swab.h>

/* Bounds the time that a leak report keeps interrupts off. */
#define CHECKED_RUNS	1024

/* The SGI "union obj": a free block's first word is the link; a live block is all data. */
union pool_block {
	unsigned long link;
	char data[POOL_GRAIN];
};

/* Makes the zeroed @bin the arena's bin for @class. Returns false if another was first. */
bool pool_bin_install(struct pool_bin *bin, struct pool_arena *arena, struct pool_class *class)
{
	spin_lock_init(&bin->lock);
	bin->arena = arena;
	bin->class = class;
	bin->size = class->size;
	return !cmpxchg(&class->bins[arena->id], NULL, bin);
}

/* A class starts with short runs, since a long one that is mostly unused wastes more. */
unsigned int pool_bin_run_pages(struct pool_bin *bin)
{
	return pool_size_run_pages(bin->size, READ_ONCE(bin->nr_pages) / 4 + 1);
}

/* @change is 1 for a run that has been picked, and -1 for one that is no longer. */
void pool_bin_count_picked(struct pool_bin *bin, struct pool_run *run, long change)
{
	lockdep_assert_held(&bin->lock);
	WRITE_ONCE(bin->picked_blocks,
		   bin->picked_blocks + change * pool_bin_run_capacity(bin, run));
	bin->picked_free += change * run->nr_free;
	atomic_long_add(change * pool_run_pages(run), &bin->arena->heap->picked);
}

static void count_out(struct pool_bin *bin, long blocks)
{
	atomic_long_add(blocks * bin->size, &bin->arena->heap->out);
}

static void set_nr_free(struct pool_bin *bin, struct pool_run *run, unsigned int nr_free,
			unsigned int capacity)
{
	unsigned int level = pool_bin_level(nr_free, capacity);

	if (unlikely(pool_page_is_picked(&run->page))) {
		bin->picked_free += nr_free - run->nr_free;
	} else if (level != pool_bin_level(run->nr_free, capacity)) {
		__hlist_del(&run->link);
		hlist_add_head(&run->link, &bin->runs[level]);
	}
	run->nr_free = nr_free;
}

/* What a link is XORed with. It is an offset within the run, so a forged one cannot lead out. */
static unsigned long link_mask(struct pool_bin *bin, const union pool_block *block)
{
	if (!IS_ENABLED(CONFIG_SLAB_FREELIST_HARDENED))
		return 0;
	return bin->arena->heap->secret ^ swab((unsigned long)block);
}

/* A run from the first list that has one, among the levels from @level to @last. */
static struct pool_run *first_run(struct pool_bin *bin, unsigned int level, unsigned int last)
{
	for (; level <= last; level++) {
		if (!hlist_empty(&bin->runs[level]))
			return hlist_entry(bin->runs[level].first, struct pool_run, link);
	}
	return NULL;
}

static struct pool_run *fullest_run(struct pool_bin *bin)
{
	return first_run(bin, 1, POOL_FULLNESS_LEVELS);
}

/* Fills the @n places below @end, downward, so that the list's head is popped first. */
static unsigned int unlink_blocks(struct pool_bin *bin, struct pool_run *run, void **end,
				  unsigned int n)
{
	unsigned int capacity = pool_bin_run_capacity(bin, run), left = run->nr_free, got = 0;
	unsigned long offset = run->first_free * POOL_GRAIN, last = (capacity - 1) * bin->size;
	void *start = pool_run_blocks(run, bin->size);

	while (got < n && left) {
		union pool_block *block = start + offset;

		offset = block->link ^ link_mask(bin, block);
		block->link = 0;
		*--end = block;
		got++;
		if (--left && unlikely(offset > last || (u32)offset % bin->size)) {
			pool_report(bin->arena->heap->base, "corrupted free list",
				    "a free %u-byte block at %p was written to; %u more are lost",
				    bin->size, block, left);
			bin->nr_free -= left;
			left = 0;
		}
	}
	run->first_free = offset / POOL_GRAIN;
	set_nr_free(bin, run, left, capacity);
	return got;
}

/* Hands out blocks that have never been used, without touching them. */
static unsigned int carve_blocks(struct pool_bin *bin, void **end, unsigned int n)
{
	const struct pool_order *order = &bin->class->order;
	unsigned int got = min(n, bin->carve_left), size = bin->size, count = order->count;
	unsigned int next = bin->carve_next, capacity = pool_bin_run_capacity(bin, bin->carving);
	void *start = pool_run_blocks(bin->carving, size), **last = end - got;
	const u16 *blocks = order->blocks;

	while (end != last) {
		if (blocks[next] < capacity)
			*--end = start + blocks[next] * size;
		if (++next == count)
			next = 0;
	}
	bin->carve_next = next;
	bin->carve_left -= got;
	if (!bin->carve_left)
		bin->carving = NULL;
	return got;
}

/* As in slab, all runs of a class share one shuffled order, and each enters it at random. */
static unsigned int first_to_carve(struct pool_bin *bin)
{
	unsigned int count = bin->class->order.count;

	if (!IS_ENABLED(CONFIG_SLAB_FREELIST_RANDOM) || count == 1)
		return 0;
	return reciprocal_scale(get_random_u32(), count);
}

static bool add_run(struct pool_bin *bin, enum pool_fit fit)
{
	unsigned int pages = pool_bin_run_pages(bin);
	unsigned int least = fit == POOL_ANY_RUN ? pool_size_min_pages(bin->size) : pages;
	struct pool_run *run = pool_arena_get_run(bin->arena, bin->class, least, pages);

	if (!run)
		return false;
	hlist_add_head(&run->link, &bin->runs[0]);
	if (POOL_SANITIZED || unlikely(bin->arena->heap->tracker))
		pool_track_begin_run(bin, run);
	bin->carving = run;
	bin->carve_next = first_to_carve(bin);
	bin->carve_left = pool_bin_run_capacity(bin, run);
	bin->nr_free += bin->carve_left;
	WRITE_ONCE(bin->nr_pages, bin->nr_pages + pool_run_pages(run));
	bin->nr_runs++;
	return true;
}

static void unlink_run(struct pool_bin *bin, struct pool_run *run)
{
	__hlist_del(&run->link);
	if (pool_page_is_picked(&run->page))
		pool_bin_count_picked(bin, run, -1);
	if (run == bin->carving) {
		bin->carving = NULL;
		bin->carve_left = 0;
	}
	WRITE_ONCE(bin->nr_pages, bin->nr_pages - pool_run_pages(run));
	bin->nr_runs--;
}

/* Moves @run to a list for pool_arena_put_runs(). */
static void remove_run(struct pool_bin *bin, struct pool_run *run, struct hlist_head *removed)
{
	unlink_run(bin, run);
	if (unlikely(bin->arena->heap->tracker))
		pool_track_end_run(bin, run);
	hlist_add_head(&run->link, removed);
}

/* Once a refill has a block to give, it is not worth any of the headroom. */
static bool wants_more(struct pool_bin *bin, unsigned int got, unsigned int needed)
{
	return got < needed && !pool_heap_is_near_limit(bin->arena->heap, 1);
}

/*
 * The SGI refill: up to @n blocks, or fewer if that is all there is. They go into the
 * places below @end. A new run is made, as @fit allows, only while there are under @needed.
 */
unsigned int pool_bin_take(struct pool_bin *bin, void **end, unsigned int n, unsigned int needed,
			   enum pool_fit fit)
{
	struct pool_run *run;
	unsigned int got = 0;

	lockdep_assert_held(&bin->lock);
	while (got < n) {
		run = bin->nr_free - got > bin->carve_left ? fullest_run(bin) : NULL;
		if (run)
			got += unlink_blocks(bin, run, end - got, n - got);
		else if (bin->carving)
			got += carve_blocks(bin, end - got, n - got);
		else if (fit == POOL_NO_RUN || (got && !wants_more(bin, got, needed)) ||
			 !add_run(bin, fit))
			break;
	}
	bin->nr_free -= got;
	bin->nr_out += got;
	count_out(bin, got);
	return got;
}

static bool heads_list(struct pool_run *run, unsigned int size, const void *block)
{
	return run->nr_free && block == pool_run_blocks(run, size) + run->first_free * POOL_GRAIN;
}

static unsigned int refuse_double_free(struct pool_bin *bin, void *block)
{
	pool_report(bin->arena->heap->base, "double free", "%u-byte object at %p", bin->size,
		    block);
	return 1;
}

/* With init_on_free, a free block is all zeros but for a link, and an idle page has no links. */
static void clear_links(struct pool_bin *bin, void *block, unsigned int count)
{
	if (!want_init_on_free() || bin->arena->heap->tracker)
		return;
	for (; count--; block += bin->size)
		((union pool_block *)block)->link = 0;
}

/*
 * Frees the first of @blocks, and those that follow it in the same run. Returns how many. If that
 * empties the run, it goes on the list @emptied.
 */
static unsigned int give_to_run(struct pool_bin *bin, void **blocks, unsigned int n,
				struct hlist_head *emptied)
{
	struct page *page = pool_page_of(blocks[0]);
	unsigned int capacity, nr_free, out, count, i;
	unsigned long offset, bytes;
	struct pool_run *run;
	void *start;

	if (unlikely(page_private(page) != pool_class_label(bin->class)))
		return refuse_double_free(bin, blocks[0]);
	run = pool_run_of(page);
	if (unlikely(heads_list(run, bin->size, blocks[0])))
		return refuse_double_free(bin, blocks[0]);

	start = pool_run_blocks(run, bin->size);
	offset = run->first_free * POOL_GRAIN;
	nr_free = run->nr_free;
	capacity = pool_bin_run_capacity(bin, run);
	bytes = capacity * bin->size;
	out = capacity - nr_free - (run == bin->carving ? bin->carve_left : 0);
	if (unlikely(!out))
		return refuse_double_free(bin, blocks[0]);
	n = min(n, out);
	for (count = 1; count < n && (unsigned long)(blocks[count] - start) < bytes; count++)
		;
	bin->nr_out -= count;
	bin->nr_free += count;
	if (count == out) {
		bin->nr_free -= capacity;
		if (nr_free)
			clear_links(bin, start, capacity);
		remove_run(bin, run, emptied);
		run->nr_free = capacity;
		return count;
	}

	for (i = 0; i < count; i++) {
		union pool_block *block = blocks[i];

		block->link = offset ^ link_mask(bin, block);
		offset = (void *)block - start;
	}
	run->first_free = offset / POOL_GRAIN;
	set_nr_free(bin, run, nr_free + count, capacity);
	return count;
}

/* Puts blocks back in their runs. */
void pool_bin_give(struct pool_bin *bin, void **blocks, unsigned int n)
{
	unsigned long was_out = bin->nr_out;
	unsigned int done = 0;
	HLIST_HEAD(emptied);

	lockdep_assert_held(&bin->lock);
	while (done < n)
		done += give_to_run(bin, blocks + done, n - done, &emptied);
	if (!hlist_empty(&emptied))
		pool_arena_put_runs(bin->arena, &emptied);
	count_out(bin, bin->nr_out - was_out);
}

/* One block, for a caller that cannot use a magazine. */
void *pool_bin_alloc(struct pool_bin *bin, enum pool_fit fit)
{
	void *block = NULL;
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	bin->allocs += pool_bin_take(bin, &block + 1, 1, 1, fit);
	pool_bin_unlock(bin, &flags);
	return block;
}

/* Is @block the last that was put on its run's free list? */
bool pool_bin_has_newest(const struct pool_place *place, const void *block)
{
	struct pool_run *run = pool_run_of(place->page);
	struct pool_bin *bin;
	unsigned long flags;
	bool newest;

	/* Without the lock, a list that is changing can seem to start at @block. Look again. */
	if (likely(!data_race(heads_list(run, pool_place_size(place), block))))
		return false;
	bin = pool_place_bin(place);
	pool_bin_lock(bin, &flags);
	newest = heads_list(run, pool_place_size(place), block);
	pool_bin_unlock(bin, &flags);
	return newest;
}

void pool_bin_free(const struct pool_place *place, void *block)
{
	struct pool_bin *bin = pool_place_bin(place);
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	pool_bin_give(bin, &block, 1);
	pool_bin_unlock(bin, &flags);
}

/* Makes up to @most runs idle. */
static void reset_runs(struct pool_bin *bin, unsigned int most)
{
	struct pool_run *run;
	HLIST_HEAD(emptied);

	for (; most && (run = first_run(bin, 0, POOL_PICKED_LEVEL)); most--) {
		remove_run(bin, run, &emptied);
		if (want_init_on_free())
			memset(pool_run_start(run), 0, pool_run_bytes(run));
	}
	pool_arena_put_runs(bin->arena, &emptied);
}

/* Frees every block, by making each run idle. No magazine may hold any. May sleep. */
void pool_bin_reset(struct pool_bin *bin)
{
	bool runs_are_slow = want_init_on_free() || bin->arena->heap->tracker ||
			     pool_class_is_large(bin->class);
	unsigned long flags, left;

	do {
		pool_bin_lock(bin, &flags);
		reset_runs(bin, runs_are_slow ? 1 : 64);
		count_out(bin, -bin->nr_out);
		bin->nr_out = 0;
		bin->nr_free = 0;
		left = bin->nr_runs;
		pool_bin_unlock(bin, &flags);
		cond_resched();
	} while (left);
	pool_arena_keep_idle(bin->arena);
}

/* Tells the leaks that were passed to kfree() from the others. The pool is being destroyed. */
void pool_bin_check_refs(struct pool_bin *bin)
{
	unsigned int level, left = CHECKED_RUNS;
	struct pool_run *run;
	unsigned long flags;

	pool_bin_lock(bin, &flags);
	for (level = 0; level <= POOL_PICKED_LEVEL; level++) {
		hlist_for_each_entry(run, &bin->runs[level], link) {
			if (!left)
				break;
			left--;
			pool_page_check_refs(bin->arena->heap, run);
		}
	}
	pool_bin_unlock(bin, &flags);
}

/* Leaves the runs allocated for good. The module is unloading, so nothing else runs. */
void pool_bin_disown(struct pool_bin *bin)
{
	struct pool_run *run;

	while ((run = first_run(bin, 0, POOL_PICKED_LEVEL))) {
		unlink_run(bin, run);
		pool_page_disown(bin->arena->heap, run);
		cond_resched();
	}
}
